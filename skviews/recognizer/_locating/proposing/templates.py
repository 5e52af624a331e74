"""Each stored view at each roll as a short whitened vector, in groups of like ones."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from skviews._core.labels import members
from skviews._core.nearest import ViewIndex
from skviews._image.resampling import resample
from skviews._image.segmentation.filters import dilate
from skviews.recognizer._locating.gradients import measure_edges
from skviews.recognizer._locating.hypotheses import first_of_each, turning
from skviews.recognizer._locating.proposing.cells import CELLS, HARMONICS, edge_channels
from skviews.recognizer._locating.proposing.clutter import whitening
from skviews.recognizer._views import StoredViews

#: The degrees between two rolls of a view.
ROLL_STEP = 10
#: The length of a template, and the most templates that choose its axes.
RANK, N_SAMPLED = 256, 8000
#: The number of groups, over the root of the number of templates.
GROUPS = 7
#: The rounds of k-means on a sample, and that sample's templates for each group.
N_ROUNDS, SAMPLED_A_GROUP = 5, 15
#: The contrast, in levels, that an outline is supposed to have at least.
OUTLINE = 40
#: The size of the median view against its window, before the limits that follow it.
USUAL_ZOOM, ZOOMS = 1.1, (0.6, 1)
#: A view is rolled on a grid of this many points across.
FINE = 3 * CELLS


class Templates:
    """The templates of `stored` views, each rolled as far as its `max_rolls` entry."""

    def __init__(self, stored: StoredViews, max_rolls: NDArray) -> None:
        self.stored = stored
        #: A view that was small in its picture is drawn small in its window, which
        #: spares the scan its finest and dearest levels.
        self.zooms = (USUAL_ZOOM * np.median(stored.scales) / stored.scales).clip(
            *ZOOMS
        )
        rolls = np.arange(-180, 180, ROLL_STEP)
        wanted = abs(rolls) < np.maximum(max_rolls + ROLL_STEP / 2, 1)[:, None]
        #: Each template's view and roll.
        self.views, self.rolls = wanted.nonzero()[0], rolls[wanted.nonzero()[1]]
        #: The matrix that takes a flattened window to the templates' space.
        self.projection = self._principal_axes()
        self.rows = np.empty((len(self.views), RANK), np.float32)
        for batch in gen_batches(len(self.views), 1024):
            self.rows[batch] = normalize(self._describe(batch) @ self.projection)
        self.centres, groups = _group(self.rows)
        #: Group g is ``members[starts[g]:starts[g + 1]]``.
        self.members = np.concatenate(groups)
        self.starts = np.cumsum([0, *map(len, groups)])

    def neighbours(
        self, view: int, among: NDArray, count: int
    ) -> tuple[NDArray, NDArray]:
        """Give the views `among` these that are most like `view`, and their rolls."""
        own = self._templates_of(np.array([view]))
        upright = self.rows[own[self.rolls[own] == 0][0]]
        others = self._templates_of(among)
        others = others[np.argsort(-(self.rows[others] @ upright), kind="stable")]
        others = others[self.views[others] != view]
        best = others[first_of_each(self.views[others])]
        return self.views[best[:count]], self.rolls[best[:count]]

    def _templates_of(self, views: NDArray) -> NDArray:
        spans = self.views.searchsorted([views, views + 1]).T
        return np.concatenate([np.arange(*span) for span in spans])

    def _principal_axes(self) -> NDArray:
        """Whiten, and keep the axes along which random views at all rolls differ."""
        random = np.random.default_rng(0)
        ranks = random.permutation(len(self.zooms))[self.views]
        sample = np.argsort(ranks, kind="stable")[:N_SAMPLED]
        white = normalize(self._describe(sample) @ whitening())
        return whitening() @ np.linalg.eigh(white.T @ white)[1][:, -RANK:]

    def _describe(self, chosen: slice | NDArray) -> NDArray:
        """Give the flattened windows of some templates."""
        views, inverse = np.unique(self.views[chosen], return_inverse=True)
        fine, rolls = np.array([self._fine(view) for view in views]), self.rolls[chosen]
        cells = np.empty((len(rolls), CELLS**2, fine.shape[1]), np.float32)
        for roll in np.unique(rolls).tolist():
            cells[rolls == roll] = _rolled(fine[inverse[rolls == roll]], roll)
        return cells.reshape(len(cells), -1)

    def _fine(self, view: int) -> NDArray:
        """Give the edge channels that a view is expected to have on any ground."""
        cover = self.stored.masks[view] / np.float32(255)
        # Mid-grey stands in for the ground, and the outline is added so that it shows.
        paint = self.stored.images[view].transpose(2, 0, 1) + 128 * (1 - cover)
        both = measure_edges(paint), measure_edges(OUTLINE * cover[None])
        channels = edge_channels(*map(np.add, *both))
        channels[0] *= dilate(cover)
        step = len(cover) / FINE / self.zooms[view]
        start = (len(cover) - 1 - step * (FINE - 1)) / 2
        return resample(channels, (start, start), step, (FINE, FINE))


def _rolled(fine: NDArray, roll: float) -> NDArray:
    """Turn ``(n, c, FINE, FINE)`` channels, and pool them to ``(n, cells, c)``."""
    cells = fine.reshape(-1, FINE**2) @ _pooling(roll)
    cells = cells.reshape(len(fine), -1, CELLS**2).transpose(0, 2, 1).copy()
    cells[..., 1:].view(np.complex64)[:] *= turning(roll * HARMONICS)
    return cells


@cache
def _pooling(roll: float) -> NDArray:
    """Give the share that each fine point, once rolled, has in each cell."""
    fine, coarse = ((np.arange(n) - (n - 1) / 2) * CELLS / n for n in (FINE, CELLS))
    points = (fine + 1j * fine[:, None]) * turning(roll)
    apart = points.reshape(-1, 1) - (coarse + 1j * coarse[:, None]).ravel()
    tent = (1 - abs(apart.real)).clip(0) * (1 - abs(apart.imag)).clip(0)
    return tent.astype(np.float32)


def _group(rows: NDArray) -> tuple[NDArray, list[NDArray]]:
    """Cluster unit vectors by k-means on the sphere; give centres and their members."""
    count = int(GROUPS * math.sqrt(len(rows)))
    sample = rows[
        np.random.default_rng(0).permutation(len(rows))[: SAMPLED_A_GROUP * count]
    ]
    centres = sample[:count]
    for points in [sample] * N_ROUNDS + [rows]:
        nearest = ViewIndex(centres).nearest(points, 1)[:, 0]
        groups = members(np.unique(nearest, return_inverse=True)[1])
        centres = normalize(np.array([points[group].mean(axis=0) for group in groups]))
    return centres, groups
