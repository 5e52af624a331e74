"""Compiled loops that change the size of pictures held as ``(c, h, w)`` planes."""

import math

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel


def resample(
    planes: NDArray, origin: tuple[float, float], step: float, shape: tuple[int, int]
) -> NDArray:
    """Sample float32 planes on a grid of `shape` whose first point is `origin` (x, y).

    The filter is a tent as wide as the coarser of the two grids, so it antialiases
    when shrinking and is bilinear when enlarging. Beyond the frame lies zero.
    """
    channels, _, width = planes.shape
    turned = np.empty((channels, width, shape[0]), np.float32)
    _resample_and_turn(planes, float(origin[1]), float(step), turned)
    result = np.empty((channels, *shape), np.float32)
    _resample_and_turn(turned, float(origin[0]), float(step), result)
    return result


@kernel
def _resample_and_turn(
    planes: NDArray, start: float, step: float, out: NDArray
) -> None:
    """Mix whole rows, which vectorises, and store each result as a column."""
    channels, height, width = planes.shape
    reach = max(step, 1.0)
    mixed = np.empty(width, np.float32)
    for c in range(channels):
        for i in range(out.shape[2]):
            centre, total = start + i * step, np.float32(0)
            for x in range(width):
                mixed[x] = 0
            for y in range(math.ceil(centre - reach), math.ceil(centre + reach)):
                weight = np.float32(reach - abs(y - centre))
                total += weight
                if 0 <= y < height:
                    for x in range(width):
                        mixed[x] += weight * planes[c, y, x]
            gain = np.float32(1 / total)
            for x in range(width):
                out[c, x, i] = gain * mixed[x]
