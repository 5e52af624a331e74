"""Windows against groups of templates, then against the members of the best."""

import math

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from skviews._core.nearest import squared_norms
from skviews.recognizer._locating.proposing.members import best_members
from skviews.recognizer._locating.proposing.templates import Templates

#: How many windows measure the scene's clutter, and how many are scored at once.
N_SAMPLED, BAND = 4500, 4096
#: The weight of generic clutter beside the scene's own.
SHRINKAGE = 0.15
#: The share of the mean energy of a window that is added to each one's own.
FLOOR_SHARE = 0.3
#: On average a window opens this many groups, but leaves at least this share shut.
OPENED, SHUT = 1.5, 0.8


class Scorer:
    """Correlates windows with templates, after whitening the scene's own clutter."""

    def __init__(self, templates: Templates, levels: list[NDArray]) -> None:
        self.templates = templates
        self.n_windows = sum(math.prod(level.shape[:2]) for level in levels)
        share = min(N_SAMPLED / self.n_windows, 1)
        sample = np.vstack([_sample(level, share) for level in levels])
        sample = sample @ templates.projection
        self.white = _whitening(sample)
        self.projection = templates.projection @ self.white
        self.centres = normalize(templates.centres @ self.white)
        sample = sample @ self.white
        #: Keeps a nearly blank window from being scaled up to a strong one.
        self.floor = FLOOR_SHARE * squared_norms(sample).mean() + 1e-6
        scores = self._unit(sample[::3]) @ self.centres.T
        #: The score at which a window opens a group.
        self.least = np.quantile(scores, max(1 - OPENED / len(self.centres), SHUT))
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
