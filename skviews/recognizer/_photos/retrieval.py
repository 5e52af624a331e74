"""The stored views in a `TemplateIndex`, which finds the nearest at any roll."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import dft
from sklearn.utils import gen_batches

from skviews._core.labels import members
from skviews._core.parallel import map_items
from skviews._core.pca import principal_axes
from skviews.detection.descriptor import N_HARMONICS, RADII, describe
from skviews.detection.gradients import gradient_map
from skviews.detection.index import ROLLS, TemplateIndex, quantize
from skviews.recognizer._views import StoredViews

F = np.float32

#: The weights of a geometry map's channels.
CHANNEL_WEIGHTS = 2.0, 6.0, 6.0, 1.0, 0.1, 0.1
#: The blur across and along the rings, in RMS radii, which lets views bridge gaps.
RADIAL_BLUR, ANGULAR_BLUR = 0.17, 0.15
#: The principal components kept of each harmonic, and the views that choose them.
N_TERMS, N_SAMPLES = 12, 2000
BATCH = 256
_ORDERS = np.arange(N_HARMONICS, dtype=F)[:, None]


class Neighbours(NamedTuple):
    """Stored views, each at the roll that brings it nearest to a query."""

    views: NDArray
    #: Counter-clockwise degrees from the view to the query.
    rolls: NDArray
    squared_distances: NDArray


class ViewRetriever:
    """The descriptors of stored views, whose objects are numbered by `codes`."""

    def __init__(
        self, views: StoredViews, codes: NDArray, max_roll: float, **work: Any
    ) -> None:
        self.views, self.max_roll = views, max_roll
        sample = slice(None, None, 1 + len(codes) // N_SAMPLES)
        self.axes = _projections(self._harmonics(sample))
        batches = list(gen_batches(len(codes), BATCH))
        sets = map_items(self._templates, batches, **work)
        self._set_index(list(sets), codes)

    def edited(self, kept: NDArray, codes: NDArray, views: StoredViews) -> Self:
        """Give a retriever of `views`, which start with the `kept` ones of this."""
        new, sets = copy(self), [self.index.templates[kept]]
        new.views = views
        if len(sets[0]) < len(codes):
            sets.append(new._templates(slice(len(sets[0]), None)))
        new._set_index(sets, codes)
        return new

    def _set_index(self, sets: list[NDArray], codes: NDArray) -> None:
        self.codes, self.views_of = codes, members(codes)
        self.index = TemplateIndex(sets)
        #: The views object by object, and where each object's begin.
        self._grouped = np.concatenate(self.views_of)
        self._starts = np.searchsorted(codes[self._grouped], range(len(self.views_of)))

    def describe(self, geometry: NDArray) -> NDArray:
        """Give the unit descriptor of a geometry map."""
        return self._project(describe(geometry)[0][None])[0]

    def shortlist(self, query: NDArray, n_objects: int, n_views: int) -> NDArray:
        """Give the nearest objects' nearest views, as rows that are padded with -1."""
        similarities = self.index.best_similarities(query)
        best = np.maximum.reduceat(similarities[self._grouped], self._starts)
        owned = [self.views_of[code] for code in np.argsort(-best)[:n_objects]]
        rows = np.full((len(owned), min(n_views, max(map(len, owned)))), -1)
        for row, own in zip(rows, owned, strict=True):
            nearest = own[np.argsort(-similarities[own])[:n_views]]
            row[: len(nearest)] = nearest
        return rows

    def neighbours(self, query: NDArray, views: NDArray) -> Neighbours:
        """Find each view's best roll within `max_roll`, between the index's steps."""
        similarities = self.index.similarities(query, views.ravel())
        rolls = (180 - np.degrees(ROLLS)) % 360 - 180
        step = np.degrees(ROLLS[1])
        is_allowed = abs(rolls) <= self.max_roll + step / 2
        peaks = np.where(is_allowed, similarities, -np.inf).argmax(axis=1)
        around = (peaks + np.array([[-1], [0], [1]])) % len(ROLLS)
        before, peak, after = similarities[np.arange(len(peaks)), around]
        slope, curvature = (after - before) / 2, (2 * peak - before - after).clip(1e-6)
        shifts = (slope / curvature).clip(-0.5, 0.5)
        best = peak + shifts * (slope - shifts * curvature / 2)
        found = (rolls[peaks] - step * shifts + 180) % 360 - 180
        return Neighbours(
            views,
            found.clip(-self.max_roll, self.max_roll).reshape(views.shape),
            (2 - 2 * best).clip(0).reshape(views.shape),
        )

    def differences(self, query: NDArray, neighbours: Neighbours) -> NDArray:
        """Give each rolled view's descriptor minus the query's, as a real vector.

        What a slight further roll would explain is left out.
        """
        shape = *neighbours.views.shape, -1
        terms = self.index.templates[neighbours.views].astype(F).view(np.complex64)
        angles = np.radians(neighbours.rolls, dtype=F)[..., None, None] * _ORDERS
        terms *= np.cos(angles) + 1j * np.sin(angles)
        differences = _unit(terms.reshape(shape).view(F)) - query.ravel().view(F)
        tangent = _unit((1j * _ORDERS * query).ravel().view(F))
        return differences - (differences @ tangent)[..., None] * tangent

    def _harmonics(self, batch: slice) -> NDArray:
        crops = zip(self.views.images[batch], self.views.masks[batch], strict=True)
        return np.array([describe(gradient_map(*crop))[0] for crop in crops])

    def _templates(self, batch: slice) -> NDArray:
        return quantize(self._project(self._harmonics(batch)))

    def _project(self, harmonics: NDArray) -> NDArray:
        terms = (harmonics.swapaxes(0, 1) @ self.axes).swapaxes(0, 1).copy()
        flat = _unit(terms.reshape(len(terms), -1).view(F))
        return flat.view(np.complex64).reshape(terms.shape)


def _projections(harmonics: NDArray) -> NDArray:
    """Give, for each harmonic, a matrix that weighs its terms and keeps `N_TERMS`."""
    across = np.exp(-0.5 * ((RADII[:, None] - RADII) / RADIAL_BLUR) ** 2)
    along = np.exp(-0.5 * (_ORDERS * ANGULAR_BLUR / (RADII + 0.3)) ** 2)
    # Outer rings hold less noise, and higher harmonics hold the small differences.
    gains = along * RADII**0.4 * (1 + _ORDERS) ** 0.3 / across.sum(axis=0)
    weights = np.kron(across * gains[:, None], np.diag(CHANNEL_WEIGHTS)).astype(F)
    norms = np.linalg.norm(harmonics, axis=(1, 2), keepdims=True) + F(1e-9)
    sample = (harmonics / norms).swapaxes(0, 1) @ weights
    axes = np.zeros((*weights.shape[:2], N_TERMS), np.complex64)
    for own, rows, prior in zip(axes, sample, weights, strict=True):
        # A trace of the weights themselves gives a few views enough axes.
        own[:] = principal_axes(np.vstack([rows, F(0.003) * prior]), N_TERMS)
    # A unitary mix evens out the terms' sizes, so that `quantize` loses little.
    return (weights @ axes @ dft(N_TERMS, "sqrtn")).astype(np.complex64)


def _unit(vectors: NDArray) -> NDArray:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + F(1e-9))
