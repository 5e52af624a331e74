"""Small fixed filters on ``(c, h, w)`` planes, whose edge pixels repeat outwards.

Each mixes whole rows and then works along the mixed row, so both steps vectorise.
SciPy's general filters take twenty times as long at this size.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel


@kernel
def blur(planes: NDArray) -> NDArray:
    """Smooth with the taps 1, 2, 1 in both directions."""
    channels, height, width = planes.shape
    out = np.empty((channels, height, width), np.float32)
    row = np.empty(width + 2, np.float32)
    for c in range(channels):
        for y in range(height):
            above, below = planes[c, max(y - 1, 0)], planes[c, min(y + 1, height - 1)]
            for x in range(width):
                row[x + 1] = above[x] + planes[c, y, x] + planes[c, y, x] + below[x]
            row[0], row[width + 1] = row[1], row[width]
            for x in range(width):
                total = row[x] + row[x + 1] + row[x + 1] + row[x + 2]
                out[c, y, x] = total * np.float32(1 / 16)
    return out


@kernel
def dilate(plane: NDArray) -> NDArray:
    """Give the greatest value in each 3 x 3 window of one ``(h, w)`` plane."""
    height, width = plane.shape
    out = np.empty((height, width), np.float32)
    row = np.empty(width + 2, np.float32)
    for y in range(height):
        above, below = plane[max(y - 1, 0)], plane[min(y + 1, height - 1)]
        for x in range(width):
            row[x + 1] = max(above[x], plane[y, x], below[x])
        row[0], row[width + 1] = row[1], row[width]
        for x in range(width):
            out[y, x] = max(row[x], row[x + 1], row[x + 2])
    return out


@kernel
def halve(planes: NDArray) -> NDArray:
    """Average blocks of 2 x 2; an odd side is rounded up."""
    channels, height, width = planes.shape
    out = np.empty((channels, (height + 1) // 2, (width + 1) // 2), np.float32)
    row = np.empty(width + 1, np.float32)
    for c in range(channels):
        for y in range(out.shape[1]):
            upper, lower = planes[c, 2 * y], planes[c, min(2 * y + 1, height - 1)]
            for x in range(width):
                row[x] = upper[x] + lower[x]
            row[width] = row[width - 1]
            for x in range(out.shape[2]):
                out[c, y, x] = (row[2 * x] + row[2 * x + 1]) * np.float32(0.25)
    return out


@kernel
def double(planes: NDArray, height: int, width: int) -> NDArray:
    """Enlarge bilinearly to the size that `halve` was given."""
    channels, rows, columns = planes.shape
    out = np.empty((channels, height, width), np.float32)
    row = np.empty(columns + 2, np.float32)
    near, far = np.float32(0.75), np.float32(0.25)
    for c in range(channels):
        for y in range(height):
            own = planes[c, y // 2]
            other = planes[c, min(max(y // 2 + 2 * (y % 2) - 1, 0), rows - 1)]
            for x in range(columns):
                row[x + 1] = near * own[x] + far * other[x]
            row[0], row[columns + 1] = row[1], row[columns]
            for x in range(width // 2):
                out[c, y, 2 * x] = near * row[x + 1] + far * row[x]
                out[c, y, 2 * x + 1] = near * row[x + 1] + far * row[x + 2]
            if width % 2:
                out[c, y, width - 1] = near * row[columns] + far * row[columns - 1]
    return out
