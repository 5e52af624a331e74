"""How well one object's stored views explain a crop's histograms.

Nothing here depends on the other objects. Residuals are measured block by block, a
block being one histogram under one pooling, in units of that block's *noise*: the mean
squared change that augmentation makes to the object's views.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.cache import Cache
from skviews._core.compiled import kernel, read_only
from skviews.features._pooling import N_COLUMNS, column_blocks, flipped_columns
from skviews.recognizer._photos.combination import combine

F = np.float32

#: The blocks that tell a flip. No light changes them, as a mirror does not move it.
SHAPE = [("grid", "internal edge"), ("grid", "outline")]
#: Each block's pooling and histogram, in the order in which `pack` lays them out.
BLOCKS = SHAPE + [block for block in column_blocks() if block not in SHAPE]
IS_COLOUR = np.array([name in ("hue", "colour") for _, name in BLOCKS])
#: Packed histograms count in steps of one over this.
STEPS = 4096
#: The nearest views that are combined, and the views that are left out in turn.
N_NEAREST, N_TRIALS = 6, 16
#: The noise of a block that augmentation leaves unchanged: a few steps, squared.
LEAST_NOISE = 1e3

_COLUMNS = [column_blocks()[block] for block in BLOCKS]
_ORDER = np.concatenate(_COLUMNS)
_BOUNDS = np.cumsum([0, *map(len, _COLUMNS)])
_HUE = BLOCKS.index(("rings", "hue"))


def pack(histograms: NDArray) -> NDArray:
    """Give rows of `ViewDescriptor`'s histograms as uint16, block after block."""
    return (histograms[:, _ORDER] * F(STEPS) + F(0.5)).clip(0, 65535).astype(np.uint16)


def block_distances(first: NDArray, second: NDArray) -> NDArray:
    """Give the ``(n, blocks)`` squared distances between pairs of packed rows."""
    return np.add.reduceat(np.square(first.astype(F) - second), _BOUNDS[:-1], axis=1)


class Profile(NamedTuple):
    """What an object's own views say a new view of it will be like."""

    #: ``(blocks,)``: the mean residual of a view that is left out; 0 for a lone view.
    left_out: NDArray
    #: ``(7,)``: the `flip_gain` that symmetry gives nine views in ten at most.
    symmetry: NDArray


class Verifier:
    """The stored views' packed `histograms` and their `noise`, object by object."""

    def __init__(
        self, histograms: NDArray, noise: NDArray, views_of: list[NDArray]
    ) -> None:
        self.histograms, self.views_of = read_only(histograms), views_of
        hues = histograms[:, _BOUNDS[_HUE] : _BOUNDS[_HUE + 1]].max(axis=1)
        #: The objects that were learnt without colour, which match any.
        self.is_grey = np.array([not hues[views].any() for views in views_of])
        noise = np.array([noise[views].mean(axis=0) for views in views_of])
        #: ``(objects, blocks)``: one over the noise.
        self.scales = 1 / (noise + F(LEAST_NOISE))
        self.scales[self.is_grey[:, None] & IS_COLOUR] = 0
        self._profiles = Cache(None)

    def profile(self, code: int) -> Profile:
        """Give an object's profile, which is worked out on first use."""
        return self._profiles.get(code, partial(self._make_profile, code))

    def residuals(
        self, queries: NDArray, codes: NDArray, without: NDArray | None = None
    ) -> tuple[NDArray, NDArray]:
        """Combine the views of object ``codes[i]``, less ``without[i]``, for query i.

        Returns the ``(n, blocks)`` residuals and each query's nearest view. Queries may
        hold the first few blocks only.
        """
        n_blocks = int(_BOUNDS.searchsorted(queries.shape[1]))
        n, bounds = len(queries), _BOUNDS[: n_blocks + 1]
        grams = np.zeros((n, n_blocks, N_NEAREST, N_NEAREST), F)
        nearest = np.full((n, N_NEAREST), -1)
        table, queries = read_only(self.histograms), read_only(queries)
        for i, code in enumerate(codes):
            views = self.views_of[code]
            if without is not None:
                views = views[views != without[i]]
            scales = self.scales[code]
            _nearest(table, views, queries[i], bounds, scales, nearest[i], grams[i])
        weights = combine(grams.mean(axis=1), nearest >= 0)[1].astype(F)[:, None]
        return np.vecdot(np.vecdot(grams, weights[:, :, None]), weights), nearest[:, 0]

    def flip_gain(
        self, queries: NDArray, codes: NDArray, mirrored: NDArray | None = None
    ) -> NDArray:
        """Give the log of how much better each query fits when it is flipped.

        A flip is a mirror or a quarter turn; the best counts, less what the object's
        symmetry explains. If the queries may lie at any roll, only a mirror counts:
        `mirrored` then holds their mirror images, each at its best roll.
        """
        profiles = [self.profile(code) for code in codes]
        symmetry = np.array([profile.symmetry for profile in profiles])
        flipped = queries[:, _flips()]
        if mirrored is not None:
            flipped = np.stack([flipped[:, 0], mirrored[:, _flips()[0]]], axis=1)
            symmetry = symmetry[:, 3:].max(axis=1, keepdims=True)
        residuals = self._shape_residuals(flipped, codes)
        # A new view is at most half as far from the stored ones as one that is left
        # out. So a quarter of that residual is no evidence.
        gaps = np.array([profile.left_out[: len(SHAPE)].mean() for profile in profiles])
        gains = np.log(residuals[:, :1] / (residuals[:, 1:] + gaps[:, None] / 4))
        return (gains - symmetry).max(axis=1)

    def trials(self, code: int) -> NDArray:
        """Pick up to `N_TRIALS` of an object's views."""
        views = self.views_of[code]
        return np.random.default_rng(0).permutation(views)[:N_TRIALS]

    def _make_profile(self, code: int) -> Profile:
        trials = self.trials(code)
        if len(trials) == 1:
            return Profile(np.zeros(len(BLOCKS), F), np.zeros(len(_flips()) - 1))
        queries, codes = self.histograms[trials], np.full(len(trials), code)
        residuals = self._shape_residuals(queries[:, _flips()], codes, trials)
        gains = np.log(residuals[:, :1] / residuals[:, 1:])
        left_out = self.residuals(queries, codes, trials)[0].mean(axis=0)
        return Profile(left_out, np.quantile(gains, 0.9, axis=0).clip(0))

    def _shape_residuals(
        self, flipped: NDArray, codes: NDArray, without: NDArray | None = None
    ) -> NDArray:
        """Give ``(n, flips)`` residuals for ``(n, flips, columns)`` queries."""
        n, n_flips, _ = flipped.shape
        without = None if without is None else without.repeat(n_flips)
        queries = flipped.reshape(n * n_flips, -1)
        residuals = self.residuals(queries, codes.repeat(n_flips), without)[0]
        return residuals.mean(axis=1).reshape(n, n_flips) + 1e-3


@cache
def _flips() -> NDArray:
    """Give `flipped_columns` for the packed columns of the `SHAPE` blocks."""
    places = np.empty(N_COLUMNS, np.intp)
    places[_ORDER] = np.arange(N_COLUMNS)
    return places[flipped_columns()[:, _ORDER[: _BOUNDS[len(SHAPE)]]]]


@kernel
def _nearest(
    table: NDArray,
    views: NDArray,
    query: NDArray,
    bounds: NDArray,
    scales: NDArray,
    nearest: NDArray,
    grams: NDArray,
) -> None:
    """Fill in the `nearest` of `views`, and each block's products of differences."""
    distances = np.zeros(len(views), F)
    for i in range(len(views)):
        for block in range(len(grams)):
            own = table[views[i], bounds[block] : bounds[block + 1]]
            other, total = query[bounds[block] :], F(0)
            for c in range(len(own)):
                difference = F(own[c]) - F(other[c])
                total += difference * difference
            distances[i] += scales[block] * total
    differences = np.empty((len(nearest), len(query)), F)
    for j in range(min(len(nearest), len(views))):
        best = 0
        for i in range(len(views)):
            best = i if distances[i] < distances[best] else best
        nearest[j], distances[best] = views[best], np.inf
        own = table[views[best]]
        for c in range(len(query)):
            differences[j, c] = F(own[c]) - F(query[c])
        for block in range(len(grams)):
            first = differences[j, bounds[block] : bounds[block + 1]]
            for k in range(j + 1):
                second, total = differences[k, bounds[block] :], F(0)
                for c in range(len(first)):
                    total += first[c] * second[c]
                grams[block, j, k] = grams[block, k, j] = scales[block] * total
