"""Compiled loops that change the size of pictures held as ``(c, h, w)`` planes."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel, read_only


def shrink(image: NDArray, factor: int) -> NDArray:
    """Average an ``(h, w)`` or ``(h, w, c)`` image in blocks `factor` wide."""
    if factor == 1:
        return image
    small = cv2.resize(image, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
    return small.reshape(small.shape[:2] + image.shape[2:])


def resize(image: NDArray, shape: Sequence[int]) -> NDArray:
    """Stretch an image to `shape` (h, w), halving it first to avoid aliasing."""
    result, (height, width) = image, shape
    while len(result) >= 1.5 * height and result.shape[1] >= 1.5 * width:
        result = cv2.resize(result, (-(-result.shape[1] // 2), -(-len(result) // 2)))
    return cv2.resize(result, (width, height)).reshape(*shape, *image.shape[2:])


def sample_grid(
    image: NDArray, origin: Sequence[float], step: float, shape: Sequence[int]
) -> NDArray:
    """Sample an image on a grid of `shape` (h, w) whose first point is `origin` (x, y).

    It is blurred first if the grid is coarser than its own. Beyond it lies zero.
    """
    result, (x, y) = image, origin
    if step > 1:
        # With the interpolation, this has the variance of a tent two steps wide.
        sigma = math.sqrt((step**2 - 1) / 6)
        rim = math.ceil(2 * sigma)
        result = cv2.copyMakeBorder(image, rim, rim, rim, rim, cv2.BORDER_CONSTANT)
        result = cv2.GaussianBlur(result, (2 * rim + 1,) * 2, sigma)
        x, y = x + rim, y + rim
    matrix = np.array([[step, 0, x], [0, step, y]], float)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    result = cv2.warpAffine(result, matrix, (shape[1], shape[0]), flags=flags)
    return result.reshape(*shape, *image.shape[2:])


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


def block_means(pixels: NDArray, factor: int) -> NDArray:
    """Average ``(h, w, c)`` pixels in blocks `factor` wide, as float32 planes.

    A block that the frame cuts short is the mean of what it holds.
    """
    if factor == 1:
        return pixels.transpose(2, 0, 1).astype(np.float32, order="C")
    height, width, channels = pixels.shape
    dtype = pixels.dtype if pixels.dtype in (np.uint8, np.float64) else np.float32
    rows = read_only(pixels.astype(dtype, copy=False)).reshape(height, -1)
    out = np.empty((channels, -(-height // factor), -(-width // factor)), np.float32)
    _block_means(rows, factor, out)
    return out


@kernel
def _block_means(rows: NDArray, factor: int, out: NDArray) -> None:
    """Add whole rows, and then shifted copies of their sum, so that both vectorise."""
    channels, _, width = out.shape
    length, stride = rows.shape[1], factor * channels
    for y in range(out.shape[1]):
        block = rows[y * factor : (y + 1) * factor]
        down, both = np.zeros(length, np.float32), np.zeros(length, np.float32)
        for row in range(len(block)):
            for i in range(length):
                down[i] += np.float32(block[row, i])
        for shift in range(0, stride, channels):
            shifted = down[shift:]
            for i in range(len(shifted)):
                both[i] += shifted[i]
        share = np.float32(1 / (factor * len(block)))
        for c in range(channels):
            for x in range(width):
                out[c, y, x] = share * both[np.uint64(x * stride + c)]
            out[c, y, width - 1] *= stride / (length - (width - 1) * stride)
