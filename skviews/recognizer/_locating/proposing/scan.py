"""The scan: windows of every size at every place, and the best few of their views."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer._locating.hypotheses import Hypotheses, first_of_each, turning
from skviews.recognizer._locating.proposing.cells import (
    CELLS,
    edge_channels,
    pool,
    windows,
)
from skviews.recognizer._locating.proposing.scoring import Scorer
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
#: The proposals that are kept, as a share of the windows.
KEPT = 0.07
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
    scorer = Scorer(templates, [level.windows for level in levels])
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
