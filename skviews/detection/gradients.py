"""Geometry maps from gradients: of a masked crop, and of pixels with no mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.geometry_map import (
    EDGE,
    EDGE_COS,
    EDGE_SIN,
    MASK,
    N_CHANNELS,
    NORMAL_X,
    NORMAL_Y,
)

F = np.float32

#: The weakest internal edge, as a step in brightness against the object's mean, and
#: as a multiple of the gradient that noise gives the flattest twentieth of the object.
WEAKEST, ABOVE_NOISE = 0.025, 10.0
#: What an internal edge counts for, against the outline.
INTERNAL_WEIGHT = 0.65
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], F) / 4


def gradient_map(image: NDArray, mask: NDArray) -> NDArray:
    """Estimate a map from a uint8 ``(h, w, c)`` object on black, and its uint8 mask.

    The light decides an internal edge's contrast, so all that stand out count alike.
    Normals are known only along the outline, where they point outwards.
    """
    alpha = mask * F(1 / 255)
    grey = image[..., 0]
    if image.shape[2] == 3:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    brightness = grey + 5 * alpha
    brightness *= (alpha.sum() + F(1e-3)) / (brightness.sum() + F(1e-3))

    outline = _gradient(alpha)
    # The quotient rule takes the outline's own gradient out of the image's.
    around = cv2.filter2D(alpha, -1, _NEIGHBOURS) + F(1e-3)
    shade = cv2.filter2D(brightness, -1, _NEIGHBOURS) / around
    internal = _gradient(brightness) - shade * outline
    internal *= (alpha > 0.4) / around.clip(0.6)

    geometry = np.zeros((*mask.shape, N_CHANNELS), F)
    geometry[..., MASK] = alpha
    geometry[..., NORMAL_X], geometry[..., NORMAL_Y] = outline / -2
    magnitude = cv2.magnitude(*internal)
    inside = np.sort(magnitude[::2, ::2][mask[::2, ::2] == 255])
    noise = float(inside[len(inside) // 20]) if len(inside) else 0.0
    weakest = max(WEAKEST, ABOVE_NOISE * noise)
    _draw_edges(geometry, outline, 0.15, 0.6, 1.0)
    _draw_edges(geometry, internal, weakest, 1.5 * weakest, INTERNAL_WEIGHT)
    return geometry


def edge_map(pixels: NDArray, prior: NDArray | F) -> NDArray:
    """Give a map of only edges: RGB's gradients, against the contrast round them.

    The levels are about 0..255, and the root of `prior` weighs each pixel.
    """
    smooth = cv2.GaussianBlur(pixels, (3, 3), 0.6)
    gx, gy = (cv2.Scharr(smooth, -1, *d, scale=1 / 32) for d in ((1, 0), (0, 1)))
    xx, xy, yy = (each @ np.full(3, 1 / 3, F) for each in (gx**2, gx * gy, gy**2))
    contrast = 2 * cv2.GaussianBlur(xx + yy, (9, 9), 2) + 4
    gain = np.sqrt(prior / ((xx + yy + F(0.1)) * contrast))
    out = np.zeros((*xx.shape, N_CHANNELS), F)
    for channel, plane in enumerate([xx + yy, xx - yy, 2 * xy], EDGE):
        out[..., channel] = plane * gain
    return out


def _gradient(plane: NDArray) -> NDArray:
    """Give the ``(2, h, w)`` steps over two pixels, along x and along y."""
    border = cv2.BORDER_CONSTANT
    dx = cv2.Scharr(plane, -1, 1, 0, scale=1 / 16, borderType=border)
    dy = cv2.Scharr(plane, -1, 0, 1, scale=1 / 16, borderType=border)
    return np.array([dx, dy])


@kernel
def _draw_edges(
    geometry: NDArray, gradient: NDArray, weakest: float, full: float, weight: float
) -> None:
    """Add the gradient's ridges, each shared by the two pixels nearest to its crest.

    A step counts from `weakest`, and for all of `weight` from `full`. Canny's edges
    would not serve: their length changes with their direction.
    """
    _, height, width = gradient.shape
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            gx, gy = gradient[0, y, x], gradient[1, y, x]
            squared = gx * gx + gy * gy
            if squared < weakest * weakest:
                continue
            dy = int(abs(gy) > abs(gx))
            dx, plane = 1 - dy, gradient[dy]
            peak = plane[y, x]
            before = max(plane[y - dy, x - dx] / peak, 0.0)
            after = max(plane[y + dy, x + dx] / peak, 0.0)
            if before >= 1 or after > 1:
                continue
            # The steady gradient of a curved face is no edge.
            far = plane[y - 2 * dy, x - 2 * dx], plane[y + 2 * dy, x + 2 * dx]
            size = np.sqrt(squared)
            step = size * (1 - max(min(far[0] / peak, far[1] / peak), 0.0))
            if step < weakest:
                continue
            length = weight * min(step / full, 1.0) * size / abs(peak)
            crest = 0.5 * (after - before) / (2 - before - after)
            for k in range(-1, 2):
                part = length * max(1 - abs(crest - k), 0.0)
                pixel = geometry[y + k * dy, x + k * dx]
                pixel[EDGE] += part
                pixel[EDGE_COS] += part * (gx * gx - gy * gy) / squared
                pixel[EDGE_SIN] += part * 2 * gx * gy / squared
