"""Grids of pixels laid over a picture, and the points on them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._image.resampling import resample
from skviews._image.segmentation.planes import Window
from skviews.lcv._images.sampling import bilinear


def to_points(pixels: ArrayLike, shape: tuple[int, ...]) -> NDArray:
    """Turn ``(..., 2)`` pixel (x, y) into complex points from the picture's centre."""
    return np.asarray(pixels, dtype=np.float64) @ (1, 1j) + Grid.of(shape).origin


def to_pixels(points: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Turn complex points from the picture's centre into ``(..., 2)`` pixel (x, y)."""
    return to_xy(points - Grid.of(shape).origin)


def to_xy(points: NDArray) -> NDArray:
    """Split complex points into ``(..., 2)`` real and imaginary parts."""
    return np.ascontiguousarray(points, np.complex128)[..., None].view(np.float64)


@dataclass(frozen=True)
class Grid:
    """`shape` cells, `step` pixels wide, the first of them centred on `origin`."""

    origin: complex
    step: float
    shape: tuple[int, int]

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> Self:
        """Give the grid of a picture's own pixels."""
        height, width = shape[:2]
        return cls(complex(1 - width, 1 - height) / 2, 1.0, (height, width))

    @classmethod
    def covering(cls, corner: complex, size: complex, step: float) -> Self:
        """Cover the rectangle whose top-left `corner` and diagonal `size` are given."""
        shape = math.ceil(size.imag / step - 1e-9), math.ceil(size.real / step - 1e-9)
        return cls(corner + step * (0.5 + 0.5j), step, shape)

    def coarser(self, factor: float) -> Self:
        """Cover the same rectangle with cells `factor` times as wide."""
        corner = self.origin - self.step * (0.5 + 0.5j)
        size = self.step * complex(*self.shape[::-1])
        return self.covering(corner, size, self.step * factor)

    def clip(self, window: Window) -> Window:
        """Give the part of a window that lies on the grid, with plain bounds."""
        rows, columns = (
            slice(max(span.start or 0, 0), span.indices(side)[1])
            for span, side in zip(window, self.shape, strict=True)
        )
        return rows, columns

    def within(self, window: Window) -> Self:
        """Keep the cells in a window."""
        rows, columns = self.clip(window)
        origin = self.origin + self.step * complex(columns.start, rows.start)
        shape = rows.stop - rows.start, columns.stop - columns.start
        return type(self)(origin, self.step, shape)

    def padded(self) -> Self:
        """Add one cell on every side."""
        shape = self.shape[0] + 2, self.shape[1] + 2
        return type(self)(self.origin - self.step * (1 + 1j), self.step, shape)

    def points(self) -> NDArray:
        """Give the centre of every cell."""
        rows, columns = (np.arange(side, dtype=np.float32) for side in self.shape)
        return self.at(columns + 1j * rows[:, None])

    def at(self, cells: NDArray) -> NDArray:
        """Give the points at the fractional `cells`, column + i row."""
        return self.origin + self.step * cells

    def cells(self, points: NDArray) -> NDArray:
        """Give the fractional cells, column + i row, in which `points` lie."""
        return (points - self.origin) / self.step


@dataclass(frozen=True)
class Raster:
    """Float32 ``(c, h, w)`` planes on a grid."""

    planes: NDArray
    grid: Grid

    def on(self, grid: Grid) -> Self:
        """Resample onto another grid, with antialiasing; zero lies beyond this one."""
        if grid == self.grid:
            return self
        start = (grid.origin - self.grid.origin) / self.grid.step
        step = grid.step / self.grid.step
        planes = resample(self.planes, (start.real, start.imag), step, grid.shape)
        return type(self)(planes, grid)

    def sample(self, x: NDArray, y: NDArray) -> NDArray:
        """Interpolate ``(c, n)`` values at n float32 coordinates."""
        return bilinear(self.planes, self.grid.origin, self.grid.step, x, y)

    def at(self, points: NDArray) -> NDArray:
        """Interpolate ``(c, ...)`` values at complex `points` of any shape."""
        flat = points.ravel()
        values = self.sample(flat.real.astype(np.float32), flat.imag.astype(np.float32))
        return values.reshape(len(values), *points.shape)


def blur(planes: NDArray, sigma: float) -> NDArray:
    """Smooth small float32 ``(..., h, w)`` planes by a Gaussian of `sigma` cells."""
    height, width = planes.shape[-2:]
    return _gaussian(height, sigma) @ planes @ _gaussian(width, sigma).T


@lru_cache(maxsize=128)
def _gaussian(size: int, sigma: float) -> NDArray:
    """Give the filter as a matrix: on so few cells a product beats a convolution."""
    distances = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) / sigma
    weights = np.exp(-0.5 * distances.clip(max=5) ** 2) * (distances < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
