"""An object cut out of its picture, at every scale that matching needs."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._images.grid import Grid, Raster
from skviews.lcv._images.picture import Picture


class Pyramid:
    """The object's own pixels, as a pyramid whose level k has cells 2**k pixels wide.

    Each level holds the object's colour times its coverage, and then a plane of the
    coverage itself. Levels are made on demand.
    """

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.ground = picture.ground
        contrast, coverage = picture.contrast(), picture.coverage()
        planes = np.zeros((len(contrast) + 1, *picture.grid.padded().shape), np.float32)
        contrast *= coverage > 0
        planes[:-1, 1:-1, 1:-1] = contrast + self.ground[:, None, None] * coverage
        planes[-1, 1:-1, 1:-1] = coverage
        self._levels = {0: Raster(planes, picture.grid.padded())}
        self.centre, self.radius = _centre_and_radius(coverage, picture.grid)

    @property
    def nbytes(self) -> int:
        """The memory that the whole pyramid takes."""
        return self._levels[0].planes.nbytes * 4 // 3

    def level(self, k: int) -> Raster:
        """Give level `k`, which has an empty margin of one cell around the frame."""
        if k not in self._levels:
            grid = self.picture.grid.coarser(2**k).padded()
            level = self.level(k - 1).on(grid)
            level.planes[:, :: grid.shape[0] - 1] = 0
            level.planes[:, :, :: grid.shape[1] - 1] = 0
            self._levels[k] = level
        return self._levels[k]

    def level_for(self, spacing: float) -> Raster:
        """Give the level that suits samples about `spacing` pixels apart."""
        return self.level(max(0, int(math.log2(1.3 * spacing))))

    @cached_property
    def rim(self) -> NDArray:
        """The ends of each row of the silhouette, which include its convex hull."""
        level = self.level(0)
        inside = level.planes[-1] >= 0.5
        rows = np.flatnonzero(inside.any(axis=1))
        left = inside.argmax(axis=1)[rows]
        right = inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)[rows]
        return level.grid.at(np.concatenate([left + 1j * rows, right + 1j * rows]))


Views = tuple[Pyramid, Pyramid]


def bounding_box(points: NDArray) -> tuple[complex, complex]:
    """Give the centre and the diagonal of the box around the pixels at `points`."""
    low = complex(points.real.min(), points.imag.min())
    high = complex(points.real.max(), points.imag.max())
    return (low + high) / 2, high - low + (1 + 1j)


def _centre_and_radius(coverage: NDArray, grid: Grid) -> tuple[complex, float]:
    """Give the centroid and the root mean square distance from it."""
    means, variance = [], 1 / 6  # That of one pixel.
    for axis in (0, 1):
        profile = coverage.sum(axis=axis).astype(np.float64)
        profile /= profile.sum()
        position = np.arange(len(profile))
        means.append(profile @ position)
        variance += profile @ (position - means[-1]) ** 2
    return grid.origin + complex(*means), float(np.sqrt(variance))
