"""Dense correspondence between two views, by semi-global matching along epipolar lines.

Each stage warps the views by the flow so far and finds what remains, so that a steep or
curved surface costs only as far as it departs from the last estimate.
"""

import math

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._correspondence.baseline import Baseline
from skviews.lcv._correspondence.epipolar import Rectification
from skviews.lcv._correspondence.flow import Flow
from skviews.lcv._correspondence.scanlines import add_path_costs, matching_costs
from skviews.lcv._images.grid import Grid, blur
from skviews.lcv._images.pyramid import Views

#: Cells along the object's longer side in the first stage, which reaches any depth.
COARSE_CELLS = 32
#: The cells and the reach, in half cells, of the later stages. Only views further apart
#: than `WIDE_BASELINE` degrees need the last.
STAGES, WIDE_BASELINE = ((64, 6), (96, 10)), 32.0
#: The weights of a cell's colour and of its slopes along and across the epipolar lines.
COLOUR, ALONG, ACROSS = 0.5, 3.6, 1.8
#: Slopes saturate here, so that faint texture counts beside a strong edge.
STRONG_SLOPE = 0.17
#: What a path pays to change its disparity by one, by two and by more. Along a row it
#: cannot jump, so it passes every pixel of both views and can drop no thin part.
ALONG_ROWS = np.array([0.13, 0.45, np.inf], np.float32)
ACROSS_ROWS = np.array([0.056, 0.185, 1.8], np.float32)
#: The weight of the rows above and below, and the blur of the result, in cells.
SUPPORT, SMOOTHING = 0.4, 1.2
#: The window of an adjustment, in cells, and its stiffness along and across rows.
WINDOW, STIFFNESS = 2.5, (0.001, 0.003)


def find_flow(views: Views, baseline: Baseline) -> Flow:
    """Choose the epipolar lines that match best, match along them, and adjust."""
    _, flow, costs = best_start(views, baseline)
    flow = _follow_cheapest_paths(flow, flow.grid, costs)
    is_wide = 2 * math.degrees(baseline.half_angle) > WIDE_BASELINE
    for cells, reach in STAGES[: 2 if is_wide else 1]:
        grid = flow.rectification.grid(views, cells)
        flow = _adjust(_follow_cheapest_paths(flow, grid, _costs(flow, grid, reach)))
    return flow


def best_start(views: Views, baseline: Baseline) -> tuple[float, Flow, NDArray]:
    """Give the mismatch, first flow and coarse costs of the baseline's best guess."""
    share = min(1.2 * math.sin(baseline.half_angle) + 0.04, 0.55)
    starts = []
    for guess in baseline.guesses():
        rectification = Rectification.from_silhouettes(views, guess.angles)
        flow = Flow.of(
            views, rectification, rectification.grid(views, COARSE_CELLS), 0.0
        )
        flow = flow.bulged(guess.bulge * baseline.half_angle)
        costs = _costs(flow, flow.grid, math.ceil(share * COARSE_CELLS))
        starts.append((_mismatch(flow, costs) + guess.handicap, flow, costs))
    return min(starts, key=lambda start: start[0])


def _costs(flow: Flow, grid: Grid, reach: int) -> NDArray:
    """Give the ``(columns, disparities, rows)`` costs of matching, in half cells."""
    height, width = grid.shape
    half_columns = np.arange(-reach - 1, 2 * width + reach, dtype=np.float32) / 2
    rows = 1j * np.arange(height, dtype=np.float32)
    warped = flow.warp(grid.step, grid.at(half_columns[:, None] + rows))
    colour, channels = warped[:, :-1], warped.shape[1] - 1
    colour *= 0.5 * math.sqrt(
        channels * warped[:, -1].sum() / (np.square(colour).sum() + 1e-6)
    )
    grey = colour.mean(axis=1)

    features = np.zeros((2, channels + 2, len(half_columns) - 2, height), np.float32)
    features[:, 0] = grey[:, 2:] - grey[:, :-2]
    features[:, 1, :, 1:-1] = grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2]
    slopes = features[:, :2]
    slopes /= np.sqrt(1 + np.square(slopes / STRONG_SLOPE))
    slopes *= np.array([ALONG, ACROSS], np.float32)[:, None, None]
    features[:, 2:] = colour[:, :, 1:-1] * (COLOUR / channels)
    return matching_costs(features[0], features[1], reach)


def _mismatch(flow: Flow, costs: NDArray) -> float:
    """Give the cost of the rows' cheapest paths, for each unit of the object's area."""
    rows = add_path_costs(costs, ALONG_ROWS / 6, False, np.zeros_like(costs))
    first, second = flow.views
    return float(rows.sum()) * flow.grid.step**2 / (6 * first.radius * second.radius)


def _follow_cheapest_paths(flow: Flow, grid: Grid, costs: NDArray) -> Flow:
    """Gather support from above and below, then take each row's cheapest path."""
    costs = costs + SUPPORT * _both_ways(np.ascontiguousarray(costs.T), ACROSS_ROWS).T
    costs += _both_ways(costs, ALONG_ROWS)
    half_cells = costs.argmin(axis=1).T.astype(np.float32) - costs.shape[1] // 2
    return flow.shifted(grid, blur(half_cells, SMOOTHING) * (grid.step / 2))


def _both_ways(costs: NDArray, penalties: NDArray) -> NDArray:
    total = np.zeros_like(costs)
    for backwards in (False, True):
        add_path_costs(costs, penalties, backwards, total)
    return total


def _adjust(flow: Flow) -> Flow:
    """Take a Lucas-Kanade step, which may leave the lines as perspective does."""
    first, second = flow.warp(flow.grid.step)[:, :-1].mean(axis=1)
    dy, dx = np.gradient(first + second)
    error = second - first
    error -= blur(error, 2.0)  # Shading changes slowly.
    xx, xy, yy, ex, ey = blur(
        np.array([dx * dx, dx * dy, dy * dy, dx * error, dy * error]), WINDOW
    )
    xx += STIFFNESS[0]
    yy += STIFFNESS[1]
    step = ((xy * ey - yy * ex) + 1j * (xy * ex - xx * ey)) / (xx * yy - xy * xy)
    return flow.shifted(flow.grid, flow.grid.step * step)
