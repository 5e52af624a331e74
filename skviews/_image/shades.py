"""A compiled loop that lays a crop out for loops over neighbouring pixels."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel

F = np.float32

#: The planes have this rim of zeros, which blurs and slopes reach into.
RIM = 4


@kernel
def flat_planes(image: NDArray, mask: NDArray) -> tuple[NDArray, NDArray, np.float32]:
    """Give a crop's coverage, its paint relative to the mean shade, and that shade."""
    side, _, channels = image.shape
    stride = side + 2 * RIM
    cover, paint = np.zeros(stride * stride, F), np.zeros(stride * stride, F)
    green, blue = channels // 2, channels - 1
    area, light = F(1e-3), F(1e-3)
    for y in range(side):
        start = (y + RIM) * stride + RIM
        covers, paints, pixels = cover[start:], paint[start:], image[y]
        for x in range(side):
            covers[x] = F(mask[y, x]) * F(1 / 255)
            total = F(pixels[x, 0]) + F(pixels[x, green]) + F(pixels[x, blue])
            paints[x] = total * F(1 / 765) + covers[x] * F(0.02)
            area += covers[x]
            light += paints[x]
    light /= area
    for i in range(len(paint)):
        paint[i] /= light
    return cover, paint, light
