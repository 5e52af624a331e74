"""Compiled local measurements of a cropped object: slopes, curvatures and colour."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._image.shades import RIM, flat_planes

F = np.float32

#: The rows of what `measure` returns, one column for each sampled pixel.
(
    X,
    Y,
    COVER,
    INSIDE,
    THICKNESS,
    SHADE,
    SPOT,
    BLOB,
    FINE_X,
    FINE_Y,
    COARSE_X,
    COARSE_Y,
    EDGE_X,
    EDGE_Y,
    OUTLINE_X,
    OUTLINE_Y,
    RED_GREEN,
    YELLOW_BLUE,
    LIGHT,
) = range(19)
N_MEASURES = 19


@kernel
def _blur(plane: NDArray, stride: int, reach: int) -> NDArray:
    """Weigh each pixel of a flat plane and those `reach` away as 1, 2, 1, both ways."""
    for step in (reach, reach * stride):
        before, here, after = plane, plane[step:], plane[2 * step :]
        plane = np.zeros(len(plane), F)
        out = plane[step:]
        for i in range(len(after)):
            out[i] = F(0.25) * (before[i] + after[i]) + F(0.5) * here[i]
    return plane


@kernel
def _unmix(paint: NDArray, cover: NDArray) -> NDArray:
    """Give the object's own shade where it covers only part of a pixel."""
    shade = np.empty(len(paint), F)
    for i in range(len(paint)):
        shade[i] = paint[i] / max(cover[i], F(0.15))
    return shade


@inline
def _slopes(plane: NDArray, i: int, right: int, down: int) -> tuple[float, float]:
    return plane[i + right] - plane[i - right], plane[i + down] - plane[i - down]


@kernel
def measure(image: NDArray, mask: NDArray) -> NDArray:
    """Measure every other pixel, as on a chessboard, on or beside the object.

    `image` is ``(side, side, 1 or 3)`` on black and `mask` its coverage, both uint8.
    Shades are relative to the object's mean, so that exposure cancels.
    """
    side, _, channels = image.shape
    stride, green, blue = side + 2 * RIM, channels // 2, channels - 1
    cover, paint, light = flat_planes(image, mask)

    cover1, paint1 = _blur(cover, stride, 1), _blur(paint, stride, 1)
    cover2, paint2 = _blur(cover1, stride, 2), _blur(paint1, stride, 2)
    cover4 = _blur(cover2, stride, 4)
    shade, shade1 = _unmix(paint, cover), _unmix(paint1, cover1)
    shade2 = _unmix(paint2, cover2)

    out = np.empty((side * side // 2 + side, N_MEASURES), F)
    n = 0
    for y in range(side):
        for x in range(y % 2, side, 2):
            i = (y + RIM) * stride + RIM + x
            if cover2[i] < 0.02:
                continue
            row = out[n]
            n += 1
            row[X], row[Y] = x - (side - 1) / 2, y - (side - 1) / 2
            row[COVER], row[THICKNESS] = cover[i], cover4[i]
            least = min(
                cover[i - 1], cover[i + 1], cover[i - stride], cover[i + stride]
            )
            row[INSIDE] = max(F(0), F(1.5) * least - F(0.5))
            row[SHADE], row[LIGHT] = shade[i], shade[i] * light
            row[SPOT], row[BLOB] = shade[i] - shade1[i], shade1[i] - shade2[i]
            row[FINE_X], row[FINE_Y] = _slopes(shade, i, 1, stride)
            row[COARSE_X], row[COARSE_Y] = _slopes(shade1, i, 2, 2 * stride)
            row[EDGE_X], row[EDGE_Y] = _slopes(paint1, i, 1, stride)
            row[OUTLINE_X], row[OUTLINE_Y] = _slopes(cover1, i, 1, stride)
            r, g, b = F(image[y, x, 0]), F(image[y, x, green]), F(image[y, x, blue])
            per_light = F(1) / (r + g + b + F(25) * light + F(1))
            row[RED_GREEN] = (r - g) * per_light
            row[YELLOW_BLUE] = (r + g - b - b) * per_light * F(3**-0.5)
    measures = np.empty((N_MEASURES, n), F)
    for i in range(n):
        for k in range(N_MEASURES):
            measures[k, i] = out[i, k]
    return measures
