"""Dense correspondence along epipolar lines, by semi-global matching."""

import math

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._baseline import Baseline
from skviews.lcv._cutout import Cutout
from skviews.lcv._epipolar import Rectification
from skviews.lcv._grid import Grid, Raster
from skviews.lcv._scanlines import add_path_costs, matching_costs

Views = tuple[Cutout, Cutout]

P = dict(
    rows=64,
    search=32,
    wa=0.3,
    wi=1.0,
    wg=2.0,
    cap=0.6,
    h1=0.08,
    h2=0.25,
    v1=0.1,
    v2=0.3,
    vj=1.0,
    reach=1.3,
    flat=0.002,
    wv=1.0,
)


def halfway_grid(views: Views, rectification: Rectification, cells: int) -> Grid:
    """Cover both rectified silhouettes, with `cells` cells along the longer side."""
    rims = np.concatenate(
        [
            (view.rim - origin) / axis
            for view, axis, origin in zip(
                views, rectification.axes, rectification.origins, strict=True
            )
        ]
    )
    corner = complex(rims.real.min(), rims.imag.min())
    size = complex(rims.real.max(), rims.imag.max()) - corner + (1 + 1j)
    step = max(size.real, size.imag) / (cells - 6)
    height, width = (
        8 * math.ceil((side / step + 6) / 8 - 1e-9) for side in (size.imag, size.real)
    )
    middle = corner + (size - (1 + 1j)) / 2
    return Grid(
        middle - step * complex(width - 1, height - 1) / 2, step, (height, width)
    )


def find_rectification(views: Views, baseline: Baseline) -> Rectification:
    """Choose, among the baseline's guesses, the epipolar lines that match best."""
    guesses = [
        Rectification.from_silhouettes(views, angles)
        for angles in baseline.epipolar_angles()
    ]
    if len(guesses) == 1:
        return guesses[0]
    mismatch = []
    for guess in guesses:
        grid = halfway_grid(views, guess, P["search"])
        costs = _costs(views, guess, grid, baseline)
        rows = add_path_costs(
            costs, np.float32([P["h1"], P["h2"], np.inf]), False, np.zeros_like(costs)
        )
        mismatch.append(rows.sum() * grid.step**2)
    return guesses[np.argmin(mismatch)]


def match_rows(
    views: Views, rectification: Rectification, baseline: Baseline
) -> Raster:
    grid = halfway_grid(views, rectification, P["rows"])
    costs = _costs(views, rectification, grid, baseline)
    by_row = np.ascontiguousarray(costs.T)
    support = _both_ways(by_row, np.float32([P["v1"], P["v2"], P["vj"]]))
    costs += P["wv"] * support.T
    costs += _both_ways(
        costs, np.float32([P["h1"], P["h2"], np.inf]) * (1 + 2 * P["wv"])
    )
    best = costs.argmin(axis=1).T - costs.shape[1] // 2
    return Raster(np.ascontiguousarray(best[None] * grid.step / 2, np.float32), grid)


def _both_ways(costs: NDArray, penalties: NDArray) -> NDArray:
    total = np.zeros_like(costs)
    for backwards in (False, True):
        add_path_costs(costs, penalties, backwards, total)
    return total


def _costs(
    views: Views, rectification: Rectification, grid: Grid, baseline: Baseline
) -> NDArray:
    height, width = grid.shape
    reach = math.ceil(
        max(grid.shape) * min(P["reach"] * math.sin(baseline.half_angle) + 0.04, 0.55)
    )
    half_columns = np.arange(-reach - 1, 2 * width + reach) / 2
    halfway = grid.at(half_columns[:, None] + 1j * np.arange(height))
    features = []
    for view, points, axis in zip(
        views, rectification.to_views(halfway), rectification.axes, strict=True
    ):
        planes = view.contrast_at(points, abs(axis) * grid.step)
        features.append(planes)
    both = np.stack(features)
    colour, cover = both[:, :-1], both[:, -1:]
    scale = np.sqrt(cover.sum() / (np.square(colour).sum() + 1e-6)) * 0.5
    slope = (colour[:, :, 2:] - colour[:, :, :-2]).mean(
        axis=1, keepdims=True
    ) * np.float32(P["wg"] * scale * math.sqrt(colour.shape[1]))
    f = np.concatenate(
        [
            colour[:, :, 1:-1]
            * np.float32(P["wi"] * scale / math.sqrt(colour.shape[1])),
            slope,
            P["wa"] * cover[:, :, 1:-1],
        ],
        axis=1,
    )
    costs = matching_costs(f[0], f[1], reach, P["cap"])
    costs += (
        P["flat"] / reach * np.abs(np.arange(-reach, reach + 1, dtype=np.float32))
    )[:, None]
    return costs
