"""How colours differ from the background, and from their neighbours.

A grey plane stands for three equal ones, and lengths of colours are root mean
squares, so grey pictures and colour pictures share one scale.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel

THIRD = np.float32(1 / 3)
ZERO, ONE = np.float32(0), np.float32(1)


class Contrast(NamedTuple):
    """How each cell's colour departs from the background's, as ``(h, w)`` planes."""

    #: The whole difference.
    distance: NDArray
    #: The part that more or less light could explain; negative where darker.
    lighter: NDArray
    #: The part that it could not.
    tint: NDArray
    #: The background's brightness, its distance from grey, and its brightest channel.
    background_level: NDArray
    background_chroma: NDArray
    background_peak: NDArray


def compare(cells: NDArray, background: NDArray) -> Contrast:
    """Compare two sets of planes of one shape."""
    flat = _compare(
        cells.reshape(len(cells), -1), background.reshape(len(background), -1)
    )
    return Contrast(*flat.reshape(len(flat), *cells.shape[1:]))


@kernel
def _compare(cells: NDArray, background: NDArray) -> NDArray:
    channels, n = cells.shape
    green, blue = channels // 2, channels - 1
    out = np.empty((6, n), np.float32)
    for i in range(n):
        r, g, b = background[0, i], background[green, i], background[blue, i]
        dr, dg, db = cells[0, i] - r, cells[green, i] - g, cells[blue, i] - b
        r, g, b = r + ONE, g + ONE, b + ONE  # Black then counts as a grey.
        level = np.sqrt((r * r + g * g + b * b) * THIRD)
        lighter = (dr * r + dg * g + db * b) * THIRD / level
        square = (dr * dr + dg * dg + db * db) * THIRD
        out[0, i] = np.sqrt(square)
        out[1, i] = lighter
        out[2, i] = np.sqrt(max(square - lighter * lighter, ZERO))
        out[3, i] = level
        out[4, i] = (
            np.sqrt((r - g) * (r - g) + (g - b) * (g - b) + (b - r) * (b - r)) * THIRD
        )
        out[5, i] = max(r, g, b)
    return out


def edges(cells: NDArray, blurred: NDArray) -> tuple[NDArray, NDArray]:
    """Give the sharpness and the slope from each cell to the one below, and right.

    Sharpness is the part of a step that blurring takes away, which is next to nothing
    for the fringe of a shadow. Slope is the part that stays. Both are ``(2, h, w)``.
    """
    channels, height, width = cells.shape
    out = np.zeros((2, 2, height * width), np.float32)
    for axis, stride in enumerate((width, 1)):
        _edges(
            cells.reshape(channels, -1),
            blurred.reshape(channels, -1),
            stride,
            out[0, axis],
            out[1, axis],
        )
    out = out.reshape(2, 2, height, width)
    out[:, 1, :, -1] = 0
    return out[0], out[1]


@kernel
def _edges(
    cells: NDArray, blurred: NDArray, stride: int, sharpness: NDArray, slope: NDArray
) -> None:
    channels, n = cells.shape
    for c in range(channels):  # The outputs first gather two dot products.
        next_cells, next_blurred = cells[c, stride:], blurred[c, stride:]
        for i in range(n - stride):
            step = next_cells[i] - cells[c, i]
            sharpness[i] += step * step
            slope[i] += step * (next_blurred[i] - blurred[c, i])
    for i in range(n - stride):
        length = np.sqrt(sharpness[i] * np.float32(channels) + np.float32(1e-3))
        sharpness[i] = max(sharpness[i] - slope[i], ZERO) / length
        slope[i] = abs(slope[i]) / length


@kernel
def distance(planes: NDArray, background: NDArray) -> NDArray:
    """Give `Contrast.distance` alone."""
    channels, height, width = planes.shape
    out = np.zeros((height, width), np.float32)
    for y in range(height):
        for c in range(channels):
            for x in range(width):
                difference = planes[c, y, x] - background[c, y, x]
                out[y, x] += difference * difference
        for x in range(width):
            out[y, x] = np.sqrt(out[y, x] / np.float32(channels))
    return out
