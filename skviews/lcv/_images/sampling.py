"""Compiled bilinear sampling of ``(c, h, w)`` planes."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel


@kernel
def bilinear(
    planes: NDArray, origin: complex, step: float, x: NDArray, y: NDArray
) -> NDArray:
    """Give the ``(c, n)`` values at n float32 points; the edge cells extend for ever.

    The planes, at least 2 x 2, lie on a grid with this `origin` and `step`.
    """
    channels, height, width = planes.shape
    zero, one, scale = np.float32(0), np.float32(1), np.float32(1 / step)
    left, top = np.float32(origin.real), np.float32(origin.imag)
    right, bottom = np.float32(width - 1), np.float32(height - 1)
    n = len(x)
    cell = np.empty(n, np.uint32)
    across, down = np.empty(n, np.float32), np.empty(n, np.float32)
    for i in range(n):
        u, v = (x[i] - left) * scale, (y[i] - top) * scale
        u, v = u if u > 0 else zero, v if v > 0 else zero  # NaN too becomes zero.
        u, v = u if u < right else right, v if v < bottom else bottom
        column = np.floor(u) if u < right else right - one
        row = np.floor(v) if v < bottom else bottom - one
        across[i], down[i] = u - column, v - row
        cell[i] = np.int32(row) * np.int32(width) + np.int32(column)

    # Unsigned indices spare the test for counting from the end, and so this vectorises.
    values = np.empty((channels, n), np.float32)
    east, south = np.uint64(1), np.uint64(width)
    for c in range(channels):
        plane = planes[c].ravel()
        for i in range(n):
            above = np.uint64(cell[i])
            below = above + south
            upper = plane[above] + across[i] * (plane[above + east] - plane[above])
            lower = plane[below] + across[i] * (plane[below + east] - plane[below])
            values[c, i] = upper + down[i] * (lower - upper)
    return values
