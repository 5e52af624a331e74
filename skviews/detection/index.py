"""The index of templates: each is compared with a query at every roll."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews.detection.descriptor import N_HARMONICS

F = np.float32

#: Templates are compared in blocks that fit the cache.
BLOCK = 128
#: A template is tried at this many rolls for each of its harmonics.
ROLLS_A_HARMONIC = 3


def roll_angles(n_harmonics: int) -> NDArray:
    """Give the clockwise angles, in radians, by which templates are turned."""
    return np.linspace(0, 2 * np.pi, ROLLS_A_HARMONIC * n_harmonics, endpoint=False)


#: Those of the templates that `descriptor` makes.
ROLLS = roll_angles(N_HARMONICS)


def roll_phases(n_harmonics: int) -> NDArray:
    """Give the matrix from a product's real and imaginary harmonics to its rolls."""
    angles = np.outer(roll_angles(n_harmonics), range(n_harmonics))
    return np.hstack([np.cos(angles), np.sin(angles)]).astype(F)


def quantize(descriptors: NDArray) -> NDArray:
    """Round ``(n, harmonics, terms)`` complex descriptors to pairs of int8."""
    parts = descriptors.astype(np.complex64).view(F)
    largest = abs(parts).max(axis=(1, 2), keepdims=True, initial=1e-9)
    return np.rint(parts * (127 / largest)).astype(np.int8)


class TemplateIndex:
    """Templates from `quantize`, numbered through the sets in their order."""

    def __init__(self, sets: Sequence[NDArray]) -> None:
        self.templates = np.concatenate(sets)
        self._phases = roll_phases(self.templates.shape[1])
        #: The set that each template comes from.
        self.owners = np.repeat(np.arange(len(sets)), [len(each) for each in sets])
        squares = np.einsum("ijk,ijk->i", self.templates, self.templates, dtype=F)
        self._scales = 1 / np.sqrt(squares + 1)
        padding = ((0, -len(self.templates) % BLOCK), (0, 0), (0, 0))
        blocks = np.pad(self.templates, padding).reshape(-1, BLOCK, *sets[0].shape[1:])
        self._blocks = np.ascontiguousarray(blocks.transpose(0, 2, 3, 1))

    def best_similarities(self, query: NDArray) -> NDArray:
        """Give each template's cosine with a unit descriptor, at its best roll."""
        products = _best_products(self._blocks, query.view(F), self._phases)
        return products[: len(self._scales)] * self._scales

    def similarities(self, query: NDArray, chosen: NDArray) -> NDArray:
        """Give some templates' cosines at each of `roll_angles`."""
        templates = self.templates[chosen].astype(F).view(np.complex64)
        spectra = np.vecdot(query, templates) * self._scales[chosen, None]
        return np.hstack([spectra.real, spectra.imag]) @ self._phases.T


@kernel
def _best_products(blocks: NDArray, query: NDArray, phases: NDArray) -> NDArray:
    best = np.full((len(blocks), BLOCK), -np.inf, F)
    spectra = np.empty((2 * len(query), BLOCK), F)
    products = np.empty((len(phases), BLOCK), F)
    for block in range(len(blocks)):
        spectra.fill(0)
        for k in range(len(query)):
            real, imaginary = spectra[k], spectra[len(query) + k]
            for term in range(0, query.shape[1], 2):
                a, b = query[k, term], query[k, term + 1]
                first, second = blocks[block, k, term], blocks[block, k, term + 1]
                for i in range(len(real)):
                    real[i] += a * F(first[i]) + b * F(second[i])
                    imaginary[i] += a * F(second[i]) - b * F(first[i])
        np.dot(phases, spectra, products)
        highest = best[block]
        for roll in range(len(products)):
            row = products[roll]
            for i in range(len(row)):
                highest[i] = row[i] if row[i] > highest[i] else highest[i]
    return best.ravel()
