"""Local measurements of a cropped object: gradients, curvatures and colour."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel

F = np.float32

#: The rows of what `measure` returns, one column for each sampled pixel.
(
    X,
    Y,
    ALPHA,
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
#: The planes have this border of zeros, which blurs and gradients reach into.
RIM = 4
#: The weights 1, 2, 1 at steps of one, two and four pixels: an a trous pyramid.
_BLURS = [
    np.kron([1, 2, 1], np.eye(n)[0])[: 2 * n + 1].astype(F) / 4 for n in (1, 2, 4)
]


def measure(image: NDArray, mask: NDArray) -> NDArray:
    """Measure every other pixel, as on a chessboard, on or beside the object.

    `image` is ``(side, side, 1 or 3)`` on black and `mask` its alpha, both uint8.
    Shades are relative to the object's mean, so that exposure cancels.
    """
    side = len(mask) + 2 * RIM
    # At each level of blur: the alpha, the shade times the alpha, and the shade.
    levels = np.zeros((4, 3, side, side), F)
    light = _fill_planes(image, mask, levels[0])
    for level, (weights, n) in enumerate(zip(_BLURS, (2, 2, 1), strict=True)):
        source, target = (levels[k, :n].reshape(-1, side) for k in (level, level + 1))
        cv2.sepFilter2D(
            source, -1, weights, weights, target, borderType=cv2.BORDER_CONSTANT
        )
    np.divide(levels[:3, 1], np.maximum(levels[:3, 0], F(0.15)), out=levels[:3, 2])
    planes = levels.reshape(-1, side)[2 * side : 6 * side]
    dx = cv2.Sobel(planes, -1, 1, 0, ksize=1).reshape(4, -1)
    dy = cv2.Sobel(planes, -1, 0, 1, ksize=1).reshape(4, -1)
    return _sample(image, levels.reshape(4, 3, -1), dx, dy, F(light))


@kernel
def _fill_planes(image: NDArray, mask: NDArray, planes: NDArray) -> float:
    """Write the alpha and the brightness over its mean, and give that mean."""
    side, _, channels = image.shape
    green, blue = channels // 2, channels - 1
    area, light = F(1e-3), F(1e-3)
    for y in range(side):
        alpha, grey, pixels = (
            planes[0, y + RIM, RIM:],
            planes[1, y + RIM, RIM:],
            image[y],
        )
        for x in range(side):
            alpha[x] = F(mask[y, x]) * F(1 / 255)
            total = F(pixels[x, 0]) + F(pixels[x, green]) + F(pixels[x, blue])
            grey[x] = total * F(1 / 765) + alpha[x] * F(0.02)
            area += alpha[x]
            light += grey[x]
    for y in range(side):
        for x in range(side):
            planes[1, y + RIM, x + RIM] *= area / light
    return float(light / area)


@kernel
def _sample(
    image: NDArray, levels: NDArray, dx: NDArray, dy: NDArray, light: np.float32
) -> NDArray:
    """Read flat planes. The gradients are of the shade, then of level 1's planes."""
    side, _, channels = image.shape
    stride, green, blue = side + 2 * RIM, channels // 2, channels - 1
    alpha, alpha2, alpha4 = levels[0, 0], levels[2, 0], levels[3, 0]
    shade, shade1, shade2 = levels[0, 2], levels[1, 2], levels[2, 2]
    out = np.empty((side * side // 2 + side, N_MEASURES), F)
    n = 0
    for y in range(side):
        for x in range(y % 2, side, 2):
            i = (y + RIM) * stride + RIM + x
            if alpha2[i] < 0.02:
                continue
            row = out[n]
            n += 1
            row[X], row[Y] = x - (side - 1) / 2, y - (side - 1) / 2
            row[ALPHA], row[THICKNESS] = alpha[i], alpha4[i]
            least = min(
                alpha[i - 1], alpha[i + 1], alpha[i - stride], alpha[i + stride]
            )
            row[INSIDE] = max(F(0), F(1.5) * least - F(0.5))
            row[SHADE], row[LIGHT] = shade[i], shade[i] * light
            row[SPOT], row[BLOB] = shade[i] - shade1[i], shade1[i] - shade2[i]
            row[FINE_X], row[FINE_Y] = dx[0, i], dy[0, i]
            row[OUTLINE_X], row[OUTLINE_Y] = dx[1, i], dy[1, i]
            row[EDGE_X], row[EDGE_Y] = dx[2, i], dy[2, i]
            row[COARSE_X] = dx[3, i - 1] + dx[3, i + 1]
            row[COARSE_Y] = dy[3, i - stride] + dy[3, i + stride]
            r, g, b = F(image[y, x, 0]), F(image[y, x, green]), F(image[y, x, blue])
            per_light = F(1) / (r + g + b + F(25) * light + F(1))
            row[RED_GREEN] = (r - g) * per_light
            row[YELLOW_BLUE] = (r + g - b - b) * per_light * F(3**-0.5)
    measures = np.empty((N_MEASURES, n), F)
    for i in range(n):
        for k in range(N_MEASURES):
            measures[k, i] = out[i, k]
    return measures
