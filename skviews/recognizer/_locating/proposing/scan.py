"""The scan: windows against groups, then against the members of the best."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from skviews._core.nearest import squared_norms
from skviews.recognizer._locating.hypotheses import Hypotheses, first_of_each, turning
from skviews.recognizer._locating.proposing.cells import (
    CELLS,
    edge_channels,
    pool,
    windows,
)
from skviews.recognizer._locating.proposing.members import best_members
from skviews.recognizer._locating.proposing.templates import Templates
from skviews.recognizer._locating.scene import Scene, octave_for

#: The log of the ratio between two sizes of window.
LEVEL = 0.12
#: A view is tried in windows this many times too small or too large: about a level.
LEEWAY = 1.13
#: A cell spans at least this many pixels, and at most this many of its octave.
MIN_CELL, MAX_CELL = 1.5, 10.5
#: A window may reach beyond the frame for as long as its middle is inside.
OVERHANG = CELLS // 2
#: How many windows measure the scene's clutter, and how many are scored at once.
N_SAMPLED, BAND = 4500, 4096
#: The weight of generic clutter beside the scene's own.
SHRINKAGE = 0.15
#: On average a window opens this many groups, and yields this many proposals.
OPENED, KEPT = 1.5, 0.07
#: Even a small scene yields this many.
MIN_KEPT = 200
#: A place is 3 x 3 cells of two levels, and yields at most this many proposals.
PER_PLACE = 2
#: The bits of a key that hold a place's row, its column, and a view.
PLACE_BITS, VIEW_BITS = 14, 22


class Level(NamedTuple):
    """All windows of one size."""

    cell: float
    windows: NDArray


def propose(
    scene: Scene, templates: Templates, scales: tuple[float, float]
) -> Hypotheses | None:
    """Give the likeliest views and places, or None if there is no room or no edge."""
    width = templates.stored.masks.shape[1] / CELLS
    # The cell at which each view has the size that it had in its training picture.
    natural = width / (templates.stored.scales * templates.zooms)
    levels = list(_levels(scene, _cell_sizes(natural, scales)))
    if not levels:
        return None
    scorer = Scorer(templates, levels)
    found, places = [], []
    for index, level in enumerate(levels):
        ratios = level.cell / natural
        fits = (ratios > scales[0] / LEEWAY) & (ratios < scales[1] * LEEWAY)
        y, x, chosen, scores = scorer.scan(level.windows, fits[templates.views])
        views = templates.views[chosen]
        centres = level.cell * (x + 1j * y)
        turns = turning(templates.rolls[chosen])
        poses = level.cell / width * templates.zooms[views] * turns
        found.append(Hypotheses(views, centres - (0.5 + 0.5j), poses, scores))
        places.append(_place_keys(index, y, x))
    pooled = Hypotheses.join(found)
    count = max(int(KEPT * scorer.n_windows), MIN_KEPT)
    best = pooled[_thinned(pooled, np.concatenate(places))[:count]]
    return best if len(best) else None


class Scorer:
    """Correlates windows with templates, after whitening the scene's own clutter."""

    def __init__(self, templates: Templates, levels: list[Level]) -> None:
        self.templates = templates
        self.n_windows = sum(math.prod(level.windows.shape[:2]) for level in levels)
        share = min(N_SAMPLED / self.n_windows, 1)
        sample = np.vstack([_sample(level.windows, share) for level in levels])
        sample = sample @ templates.projection
        self.white = _whitening(sample)
        self.projection = templates.projection @ self.white
        self.centres = normalize(templates.centres @ self.white)
        sample = sample @ self.white
        #: Keeps a nearly blank window from being scaled up to a strong one.
        self.floor = 0.3 * squared_norms(sample).mean() + 1e-6
        scores = self._unit(sample[::3]) @ self.centres.T
        #: The score at which a window opens a group.
        self.least = np.quantile(scores, max(1 - OPENED / len(self.centres), 0.8))
        #: Each template's whitened length, or 0 until it is needed.
        self.lengths = np.zeros(len(templates.rows), np.float32)

    def scan(self, windows: NDArray, allowed: NDArray) -> tuple[NDArray, ...]:
        """Give the row, column, template and score of each promising pair."""
        height, width = windows.shape[:2]
        parts = []
        for band in gen_batches(height, max(BAND // width, 1)):
            flat = windows[band].reshape(-1, len(self.projection))
            where, chosen, scores = self._score(flat, allowed)
            parts.append((band.start + where // width, where % width, chosen, scores))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _score(self, flat: NDArray, allowed: NDArray) -> tuple[NDArray, ...]:
        templates, vectors = self.templates, self._unit(flat @ self.projection)
        opened = np.flatnonzero(vectors @ self.centres.T > self.least)
        where, groups = np.divmod(opened, len(self.centres))
        used, inverse = np.unique(where, return_inverse=True)
        best, products = np.zeros(len(where), int), np.zeros(len(where), np.float32)
        best_members(
            vectors[used] @ self.white.T,
            np.column_stack([inverse, groups]),
            templates.rows,
            templates.members,
            templates.starts,
            allowed,
            best,
            products,
        )
        good = products > 0
        return where[good], best[good], products[good] / self._lengths(best[good])

    def _lengths(self, chosen: NDArray) -> NDArray:
        """Work out only the lengths asked for: a large catalogue has too many."""
        new = np.unique(chosen[self.lengths[chosen] == 0])
        self.lengths[new] = squared_norms(self.templates.rows[new] @ self.white) ** 0.5
        return self.lengths[chosen]

    def _unit(self, vectors: NDArray) -> NDArray:
        vectors /= np.sqrt(squared_norms(vectors) + self.floor)[:, None]
        return vectors


def _cell_sizes(natural: NDArray, scales: tuple[float, float]) -> NDArray:
    """Give sizes, a `LEVEL` apart, that span all but the smallest views' range."""
    low = math.log(max(scales[0] * np.percentile(natural, 2), MIN_CELL))
    high = math.log(scales[1] * natural.max())
    count = max(math.ceil((high - low) / LEVEL), 1)
    return np.exp((low + high) / 2 + LEVEL * (np.arange(count) - (count - 1) / 2))


def _levels(scene: Scene, cells: NDArray) -> Iterator[Level]:
    cells = cells[cells <= min(scene.shape)]
    octaves = octave_for(cells, MAX_CELL)
    for octave in np.unique(octaves).tolist():
        channels = edge_channels(*scene.edges(octave))
        for cell in cells[octaves == octave].tolist():
            grid = pool(channels, cell / 2**octave)
            padded = np.pad(grid, [(OVERHANG, OVERHANG)] * 2 + [(0, 0)])
            yield Level(cell, windows(padded))


def _sample(windows: NDArray, share: float) -> NDArray:
    height, width = windows.shape[:2]
    count = math.ceil(share * height * width)
    picks = np.random.default_rng(0).choice(height * width, count, replace=False)
    return windows[np.divmod(picks, width)].reshape(count, -1)


def _whitening(sample: NDArray) -> NDArray:
    moments = sample.T @ sample
    moments /= moments.diagonal().mean() + 1e-6
    moments[np.diag_indices_from(moments)] += SHRINKAGE
    return np.linalg.inv(np.linalg.cholesky(moments)).T


def _place_keys(level: int, y: NDArray, x: NDArray) -> NDArray:
    """Give windows one number for each place."""
    return (level // 2 << 2 * PLACE_BITS) + (y // 3 << PLACE_BITS) + x // 3


def _thinned(found: Hypotheses, places: NDArray) -> NDArray:
    """Index the best few different views of each place, the best first."""
    order = np.argsort(-found.scores, kind="stable")
    keys = (places << VIEW_BITS) + found.views
    order = order[first_of_each(keys[order])]
    by_place = np.argsort(places[order], kind="stable")
    sorted_places = places[order[by_place]]
    ranks = np.arange(len(order)) - sorted_places.searchsorted(sorted_places)
    return order[np.sort(by_place[ranks < PER_PLACE])]
