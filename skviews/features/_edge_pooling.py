"""Compiled preprocessing of Blanz et al.: from a picture to the images r0..r4."""

import math

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel

N_IMAGES = 5
ZERO, ONE = np.float32(0), np.float32(1)
#: Compressed edges ignore differences below NOISE, the foreground's own threshold of 10
#: grey levels, and are half saturated at twice that.
NOISE = np.float32(0.04)


@kernel
def foreground_contrast(
    pixels: NDArray, ground: NDArray, unit: float, threshold: float, padded: NDArray
) -> tuple[NDArray, NDArray]:
    """Fill `padded` with distances from the background, or 0 up to `threshold`.

    `pixels` is ``(h, w * c)``, times `unit` in 0..1, and `padded` has a rim of one
    pixel. Returns the number of foreground pixels in each row and in each column.
    """
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    in_row, in_column = np.zeros(height, np.float32), np.zeros(width, np.float32)
    scale, least = np.float32(unit), np.float32(threshold)
    for y in range(height):
        row, contrast = pixels[y], padded[y + 1, 1:]
        if len(ground) == 1:
            grey = ground[0]
            for x in range(width):
                contrast[x] = abs(np.float32(row[x]) * scale - grey)
        else:
            red, green, blue = ground[0], ground[1], ground[2]
            for x in range(width):
                r = np.float32(row[3 * x]) * scale - red
                g = np.float32(row[3 * x + 1]) * scale - green
                b = np.float32(row[3 * x + 2]) * scale - blue
                contrast[x] = np.sqrt((r * r + g * g + b * b) * np.float32(1 / 3))
        count = ZERO
        for x in range(width):
            is_object = ONE if contrast[x] > least else ZERO
            contrast[x] *= is_object
            in_column[x] += is_object
            count += is_object
        in_row[y] = count
    return in_row, in_column


@kernel
def centring_weights(counts: NDArray, resolution: int) -> tuple[NDArray, int]:
    """Weigh the pixels of one axis into cells, centred on the mass of `counts`.

    Returns tent-shaped ``(cells, pixels)`` weights for the stretch that holds the
    object and its edges, and the pixel where that stretch starts.
    """
    size = len(counts)
    mass, moment, start, stop = 0.0, 0.0, size, 0
    for i in range(size):
        if counts[i] > 0:
            mass += counts[i]
            moment += i * counts[i]
            start, stop = min(start, max(i - 1, 0)), min(i + 2, size)
    weights = np.zeros((resolution, max(stop - start, 0)), np.float32)
    step = size / resolution
    reach = max(step, 1.0)
    for cell in range(resolution if mass else 0):
        middle = moment / mass + (cell - (resolution - 1) / 2) * step
        first, last = math.ceil(middle - reach), math.ceil(middle + reach)
        for i in range(max(first, start), min(last, stop)):
            weights[cell, i - start] = (1 - abs(i - middle) / reach) / reach
    return weights, start


@kernel
def pool_rows(
    padded: NDArray, weights: NDArray, top: int, left: int, width: int, compress: bool
) -> NDArray:
    """Pool a window of the picture, and of its edge moduli, down the columns.

    Returns ``(cells, 5 * width)``: the picture, then its differences along x, y, the
    falling diagonal and the rising one.
    """
    pooled = np.zeros((len(weights), N_IMAGES * width), np.float32)
    line = np.empty(N_IMAGES * width, np.float32)
    for y in range(weights.shape[1]):
        here, below = padded[top + y + 1, left:], padded[top + y + 2, left:]
        across, down = line[width:], line[2 * width :]
        falling, rising = line[3 * width :], line[4 * width :]
        for x in range(width):
            line[x] = here[x + 1]
            across[x] = abs(here[x + 2] - here[x + 1])
            down[x] = abs(below[x + 1] - here[x + 1])
            falling[x] = abs(below[x + 2] - here[x + 1])
            rising[x] = abs(below[x + 1] - here[x + 2])
        if compress:
            for x in range(4 * width):
                excess = max(across[x] - NOISE, ZERO)
                across[x] = excess / (excess + NOISE)
        for cell in range(len(weights)):
            weight, total = weights[cell, y], pooled[cell]
            if weight > 0:
                for x in range(len(line)):
                    total[x] += weight * line[x]
    return pooled


@kernel
def low_resolution_images(
    pixels: NDArray,
    unit: float,
    grounds: NDArray,
    thresholds: NDArray,
    compress: bool,
    out: NDArray,
) -> None:
    """Fill ``(n, cells, 5, cells)`` `out` from ``(n, h, w * c)`` `pixels`."""
    n, height, length = pixels.shape
    cells = out.shape[1]
    padded = np.zeros((height + 2, length // grounds.shape[1] + 2), np.float32)
    for i in range(n):
        rows, columns = foreground_contrast(
            pixels[i], grounds[i], unit, thresholds[i], padded
        )
        down, top = centring_weights(rows, cells)
        across, left = centring_weights(columns, cells)
        width = across.shape[1]
        pooled = pool_rows(padded, down, top, left, width, compress)
        lines = pooled.reshape(cells * N_IMAGES, width)
        np.dot(lines, across.T, out[i].reshape(cells * N_IMAGES, cells))
