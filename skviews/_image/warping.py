"""Linear warps of a crop about its middle."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel

F = np.float32
NONE = np.uint32(0)


def rolling(degrees: float) -> NDArray:
    """Give the matrix that rolls (x, y), y down, counter-clockwise."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def warp(planes: NDArray, matrix: NDArray) -> NDArray:
    """Move each point of square float32 planes by `matrix`; beyond them lies zero."""
    (a, b), (c, d) = matrix / (
        matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]
    )
    out = np.empty_like(planes)
    _pull(planes, d, -b, -c, a, out)
    return out


@kernel
def _pull(
    planes: NDArray, a: float, b: float, c: float, d: float, out: NDArray
) -> None:
    channels, side, _ = planes.shape
    middle = (side - 1) / 2
    for row in range(side):
        for column in range(side):
            x = middle + a * (column - middle) + b * (row - middle)
            y = middle + c * (column - middle) + d * (row - middle)
            inside = 0 <= x < side - 1 and 0 <= y < side - 1
            left, top = (np.uint32(x), np.uint32(y)) if inside else (NONE, NONE)
            right, bottom = np.uint32(left + 1), np.uint32(top + 1)
            across, down = F(x - left), F(y - top)
            for k in range(channels):
                if inside:
                    upper, lower = planes[k, top, left], planes[k, bottom, left]
                    upper += across * (planes[k, top, right] - upper)
                    lower += across * (planes[k, bottom, right] - lower)
                    out[k, row, column] = upper + down * (lower - upper)
                else:
                    out[k, row, column] = 0
