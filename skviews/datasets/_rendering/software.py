"""The renderer that needs no OpenGL: a z-buffer with four samples a pixel."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._rendering import zbuffer
from skviews.datasets._rendering.studio import AMBIENT, HEADLIGHT, KEY_LIGHT, Studio
from skviews.datasets._rendering.surface import Surface


def draw(
    studio: Studio, surface: Surface, colours: NDArray, poses: NDArray
) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield an ``(h, w, c)`` picture and its mask for each ``(3, 3)`` pose."""
    size, grounds = studio.camera.size, studio.background.tolist()
    samples = np.empty((zbuffer.ROWS * size, size), np.int32)
    offsets = np.vecdot(surface.normals, surface.vertices[surface.faces[:, 0]])
    planes = np.array([*surface.normals.T, offsets], np.float32)
    paints = np.array(255 * colours.T, np.float32, order="C")
    for axes in poses:
        points = studio.camera.project(surface.vertices, axes)
        levels = (paints * _illumination(studio, planes, axes) + 0.5).astype(np.uint8)
        channels = np.empty((len(grounds), size, size), np.uint8)
        mask = np.empty((size, size), bool)
        for channel, level, ground in zip(channels, levels, grounds, strict=True):
            samples.fill(0)
            zbuffer.draw_faces(points, surface.faces, level, samples)
            zbuffer.resolve(samples, ground, channel, mask)
        yield channels.transpose(1, 2, 0), mask


def _illumination(studio: Studio, planes: NDArray, axes: NDArray) -> NDArray:
    """Give the light, in 0..1, on that side of each face which the camera sees.

    A column of `planes` is a face's unit normal, and its offset from the origin.
    """
    head, key = np.array([axes[2], studio.light @ axes], np.float32) @ planes[:3]
    side = np.sign(studio.camera.distance * head - planes[3])
    return AMBIENT + HEADLIGHT * abs(head) + KEY_LIGHT * np.maximum(side * key, 0)
