"""The renderer that needs no OpenGL: the rasteriser, with four samples a pixel."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.rasterizer import rasterize
from skviews.datasets._rendering.settings import (
    AMBIENT,
    HEADLIGHT,
    KEY_LIGHT,
    RenderSettings,
)
from skviews.datasets._rendering.surface import Surface
from skviews.geometry import transform_points

#: How far the samples lie from a pixel's centre, in x and y: OpenGL's rotated grid.
SAMPLES = ((0.125, -0.375), (-0.375, -0.125), (0.375, 0.125), (-0.125, 0.375))


def draw(
    settings: RenderSettings, surface: Surface, colours: NDArray, poses: NDArray
) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield an ``(h, w, c)`` picture and its mask for each ``(4, 4)`` pose."""
    fx, fy, cx, cy = settings.camera.intrinsics
    inverse_depth = np.empty(settings.shape, np.float32)
    samples = np.empty((len(SAMPLES), *settings.shape), np.int32)
    offsets = np.vecdot(surface.normals, surface.vertices[surface.faces[:, 0]])
    planes = np.array([*surface.normals.T, offsets], np.float32)
    albedo = np.array(255 * colours.T, np.float32, order="C")
    levels = np.empty((len(albedo), 1 + len(surface.faces)), np.int32)
    levels[:, 0] = settings.background
    for pose in poses:
        points = transform_points(pose, surface.vertices).astype(np.float32)
        for (x, y), found in zip(SAMPLES, samples, strict=True):
            rasterize(
                points, surface.faces, fx, fy, cx - x, cy - y, inverse_depth, found
            )
        levels[:, 1:] = albedo * _illumination(settings, planes, pose) + 0.5
        channels = np.empty((len(levels), *settings.shape), np.uint8)
        mask = np.empty(settings.shape, bool)
        _resolve(samples, levels, channels, mask)
        yield channels.transpose(1, 2, 0), mask


def _illumination(settings: RenderSettings, planes: NDArray, pose: NDArray) -> NDArray:
    """Give the light, in 0..1, on that side of each face which the camera sees.

    A column of `planes` is a face's unit normal, and its offset from the origin.
    """
    towards = np.array([[0, 0, -1], settings.light * [1, -1, -1], -pose[:3, 3]])
    head, key, to_camera = (towards @ pose[:3, :3]).astype(np.float32) @ planes[:3]
    side = np.sign(to_camera - planes[3])
    return AMBIENT + HEADLIGHT * abs(head) + KEY_LIGHT * np.maximum(side * key, 0)


@kernel
def _resolve(
    samples: NDArray, levels: NDArray, channels: NDArray, mask: NDArray
) -> None:
    """Average each pixel's four samples. The mask marks those at least half covered.

    A row of `levels` holds a channel's level for the background, then for each face.
    """
    for y in range(mask.shape[0]):
        a, b, c, d = samples[0, y], samples[1, y], samples[2, y], samples[3, y]
        first, last = len(a), 0
        for x in range(len(a)):
            count = (a[x] >= 0) + (b[x] >= 0) + (c[x] >= 0) + (d[x] >= 0)
            mask[y, x] = count >= 2
            first = min(first, x if count else len(a))
            last = max(last, x + 1 if count else 0)
        for channel in range(len(levels)):
            level, row = levels[channel], channels[channel, y]
            row[:] = level[0]
            # Unsigned indices spare numba its test for negative ones.
            for at in range(np.uintp(first), np.uintp(last)):
                total = level[np.uintp(a[at] + 1)] + level[np.uintp(b[at] + 1)]
                total += level[np.uintp(c[at] + 1)] + level[np.uintp(d[at] + 1)]
                row[at] = (total + 2) >> 2
