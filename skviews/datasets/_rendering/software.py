"""The renderer that needs no OpenGL: a z-buffer with four samples a pixel."""

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._rendering import zbuffer
from skviews.datasets._rendering.studio import AMBIENT, HEADLIGHT, KEY_LIGHT, Studio
from skviews.datasets._rendering.surface import Surface


def draw(studio: Studio, surface: Surface, poses: NDArray) -> tuple[NDArray, NDArray]:
    """Give ``(n, h, w, c)`` pictures and ``(n, h, w)`` masks for ``(n, 3, 3)`` axes."""
    size, grounds = studio.camera.size, np.rint(255 * studio.background).astype(int)
    pictures = np.empty((len(poses), len(grounds), size, size), np.uint8)
    masks = np.empty((len(poses), size, size), bool)
    samples = np.empty((zbuffer.ROWS * size, size), np.int32)
    planes, faces = surface.planes(), np.array(surface.faces)
    for axes, picture, mask in zip(poses, pictures, masks, strict=True):
        points = studio.camera.project(surface.vertices, axes)
        light = _illumination(studio, planes, axes)
        for channel, ground in enumerate(grounds):
            levels = (255 * light * surface.colours[:, channel] + 0.5).astype(np.uint8)
            samples.fill(0)
            zbuffer.draw_faces(points, faces, levels, samples)
            zbuffer.resolve(samples, ground, picture[channel], mask)
    return np.moveaxis(pictures, 1, -1), masks


def _illumination(studio: Studio, planes: NDArray, axes: NDArray) -> NDArray:
    """Give the light, in 0..1, on that side of each face which the camera sees."""
    towards = np.array([axes[2], studio.light @ axes], dtype=np.float32)
    head, key = towards @ planes[:3]
    side = np.sign(studio.camera.distance * head - planes[3])
    return AMBIENT + HEADLIGHT * abs(head) + KEY_LIGHT * np.maximum(side * key, 0)
