"""An object cut out of its picture, at every scale that matching needs."""

import math
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skviews._image.segmentation.planes import Window, enlarge_window
from skviews.lcv._images.grid import Raster
from skviews.lcv._images.picture import Picture, block_level


class Pyramid:
    """The object's own pixels, as a pyramid whose level k has cells 2**k pixels wide.

    Each level holds the object's colour times its coverage, and then a plane of the
    coverage itself, in a window round the object. Levels are made on demand. A large
    object starts from a coarse one, so its time and memory are those of a small one.
    """

    def __init__(self, picture: Picture) -> None:
        self.picture = replace(picture)  # It sheds what it has cached at full size.
        self.ground, self._extent = picture.ground, picture.extent
        self._base = block_level(picture.grid.within(self._extent).shape)
        base = self._from_pixels(picture, self._base)
        self._levels = {self._base: base}
        self._finer_levels: dict[int, Raster] = {}
        self.centre, self.radius = _centre_and_radius(base)
        #: The ends of each row of the silhouette, which include its convex hull.
        self.rim = _row_ends(base)

    @property
    def nbytes(self) -> int:
        """The memory that it takes, but for the levels finer than its first."""
        return self._levels[self._base].planes.nbytes * 4 // 3

    def lent(self) -> Self:
        """Give a pyramid that shares these levels, and keeps finer ones to itself."""
        loan = copy(self)
        loan._finer_levels = {}
        return loan

    def level(self, k: int) -> Raster:
        """Give level `k`, which has an empty margin of one cell."""
        if k < self._base:
            if k not in self._finer_levels:
                self._finer_levels[k] = self._from_pixels(replace(self.picture), k)
            return self._finer_levels[k]
        if k not in self._levels:
            grid = self.picture.grid.coarser(2**k).within(self._window(k)).padded()
            level = self.level(k - 1).on(grid)
            level.planes[:, :: grid.shape[0] - 1] = 0
            level.planes[:, :, :: grid.shape[1] - 1] = 0
            self._levels[k] = level
        return self._levels[k]

    def level_for(self, spacing: float) -> Raster:
        """Give the level that suits samples about `spacing` pixels apart."""
        return self.level(max(0, int(math.log2(1.3 * spacing))))

    def _window(self, k: int) -> Window:
        """Give the cells of level `k` that hold the object, or that it blurs into."""
        spill = int(k > self._base)
        rows, columns = (
            slice(span.start // 2**k - spill, math.ceil(span.stop / 2**k) + spill)
            for span in self._extent
        )
        return rows, columns

    def _from_pixels(self, picture: Picture, k: int) -> Raster:
        window = enlarge_window(self._window(k), 2**k)
        contrast = picture.contrast(window, 2**k)
        coverage = picture.coverage(window, 2**k)
        grid = contrast.grid.padded()
        planes = np.zeros((len(self.ground) + 1, *grid.shape), np.float32)
        planes[:-1, 1:-1, 1:-1] = (
            contrast.planes * (coverage > 0) + self.ground[:, None, None] * coverage
        )
        planes[-1, 1:-1, 1:-1] = coverage
        return Raster(planes, grid)


Views = tuple[Pyramid, Pyramid]


def bounding_box(points: NDArray) -> tuple[complex, complex]:
    """Give the centre and the diagonal of the box around the pixels at `points`."""
    low = complex(points.real.min(), points.imag.min())
    high = complex(points.real.max(), points.imag.max())
    return (low + high) / 2, high - low + (1 + 1j)


def _centre_and_radius(level: Raster) -> tuple[complex, float]:
    """Give the centroid and the root mean square distance from it."""
    means, variance = [], 1 / 6  # That of one cell.
    for axis in (0, 1):
        profile = level.planes[-1].sum(axis=axis).astype(np.float64)
        profile /= profile.sum()
        position = np.arange(len(profile))
        means.append(profile @ position)
        variance += profile @ (position - means[-1]) ** 2
    origin, step = level.grid.origin, level.grid.step
    return origin + step * complex(*means), step * math.sqrt(variance)


def _row_ends(level: Raster) -> NDArray:
    inside = level.planes[-1] >= level.planes[-1].max() / 2
    rows = np.flatnonzero(inside.any(axis=1))
    left = inside.argmax(axis=1)[rows]
    right = inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)[rows]
    return level.grid.at(np.concatenate([left + 1j * rows, right + 1j * rows]))
