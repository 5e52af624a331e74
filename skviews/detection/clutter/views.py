"""Synthetic views: the one form in which meshes and stored photos meet a scene.

A view is ``(h, w, N_CHANNELS)`` float32, and every channel is multiplied by alpha.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.shapes import BACKGROUND, Buffers, Shape, render
from skviews.detection.unet import local_contrast

F = np.float32

#: The channels: RGB and a flag that it is known, which a mesh with no colours lacks;
#: alpha; and the normal and the depth in radii from the centre, which a photo lacks.
RED, HAS_COLOR, ALPHA, NORMAL, DEPTH = 0, 3, 4, 5, 8
N_CHANNELS = 9
COLOR = slice(RED, HAS_COLOR)
#: A colour in 0..1 becomes its difference from the first number, times the second.
MID_GREY, COLOR_GAIN = F(0.45), F(3)
#: Samples to a side of a pixel, and pixels to a side of a cell.
SUPERSAMPLING, CELL = 2, 4


def photo_channels(pixels: NDArray) -> NDArray:
    """Give RGB uint8 pixels as the networks take them: colour, and local contrast."""
    color = pixels.astype(F) / F(255)
    return cv2.merge([(color - MID_GREY) * COLOR_GAIN, local_contrast(color)])


def mesh_view(
    shape: Shape, has_colors: bool, pose: NDArray, intrinsics: NDArray, size: int
) -> tuple[NDArray, NDArray]:
    """Render a view, and the mean point that each cell shows, in the camera's frame."""
    fine = intrinsics * SUPERSAMPLING
    fine[2:] += (SUPERSAMPLING - 1) / 2
    buffers = render(shape, pose, fine, SUPERSAMPLING * size, SUPERSAMPLING * size)
    return _resolve(buffers, shape.colors, F(has_colors), fine, F(pose[2, 3]))


def photo_view(image: NDArray, alpha: NDArray) -> NDArray:
    """Give the view of a uint8 ``(h, w, 1 or 3)`` object on black, with uint8 alpha."""
    view = np.zeros((*alpha.shape, N_CHANNELS), F)
    view[..., HAS_COLOR] = view[..., ALPHA] = alpha / F(255)
    view[..., COLOR] = (image / F(255) - MID_GREY * view[..., ALPHA, None]) * COLOR_GAIN
    return view


def cell_means(plane: NDArray) -> NDArray:
    """Average an ``(h, w)`` float32 plane over each cell."""
    return cv2.resize(plane, None, None, 1 / CELL, 1 / CELL, cv2.INTER_AREA)


@kernel
def _resolve(
    buffers: Buffers, colors: NDArray, has_color: F, intrinsics: NDArray, distance: F
) -> tuple[NDArray, NDArray]:
    faces, inverse_depth, planes = buffers
    size, block = len(faces) // SUPERSAMPLING, SUPERSAMPLING * CELL
    view = np.zeros((size, size, N_CHANNELS), F)
    sums = np.zeros((size // CELL, size // CELL, 4), np.float64)
    share = F(1 / SUPERSAMPLING**2)
    for y in range(len(faces)):
        for x in range(len(faces)):
            face = faces[y, x]
            if face == BACKGROUND:
                continue
            pixel = view[y // SUPERSAMPLING, x // SUPERSAMPLING]
            depth = F(1) / inverse_depth[y, x]
            for k in range(3):
                color = (colors[face, k] - MID_GREY) * COLOR_GAIN
                pixel[RED + k] += share * has_color * color
                pixel[NORMAL + k] += share * planes[face, k]
            pixel[HAS_COLOR] += share * has_color
            pixel[ALPHA] += share
            pixel[DEPTH] += share * (depth - distance)
            cell = sums[y // block, x // block]
            cell[0] += depth * (x - intrinsics[2]) / intrinsics[0]
            cell[1] += depth * (y - intrinsics[3]) / intrinsics[1]
            cell[2] += depth
            cell[3] += 1
    points = np.empty((len(sums), len(sums), 3))
    for y in range(len(sums)):
        for x in range(len(sums)):
            for k in range(3):
                points[y, x, k] = sums[y, x, k] / max(sums[y, x, 3], 1)
    return view, points
