"""The renderer that draws through pyrender."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._rendering.egl import borrow_renderer, pyrender
from skviews.datasets._rendering.studio import Studio
from skviews.datasets._rendering.surface import Surface

#: Alpha tells how many of a pixel's four samples the object covers: 64 for each.
HALF_COVERED = 96


def draw(
    studio: Studio, surface: Surface, colours: NDArray, poses: NDArray
) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield an ``(h, w, c)`` picture and its mask for each ``(3, 3)`` pose."""
    distance, channels = studio.camera.distance, len(studio.background)
    scene = pyrender.Scene(bg_color=[*np.resize(studio.background / 255, 3), 0.0])
    scene.add(_flat_mesh(surface, colours))
    camera = scene.add(
        pyrender.PerspectiveCamera(
            np.radians(studio.camera.field_of_view),
            znear=0.99 * (distance - 1),
            zfar=1.01 * (distance + 1),
        )
    )
    with borrow_renderer(studio.camera.size, studio.light) as renderer:
        for axes in poses:
            camera_to_world = np.eye(4)
            camera_to_world[:3] = np.column_stack([axes.T, distance * axes[2]])
            scene.set_pose(camera, camera_to_world)
            rgba = renderer.render(scene, pyrender.RenderFlags.SKIP_CULL_FACES)
            yield rgba[..., :channels], rgba[..., 3] > HALF_COVERED


def _flat_mesh(surface: Surface, colours: NDArray) -> pyrender.Mesh:
    """Give each face three corners of its own, to carry its normal and colour."""
    rgba = np.ones((len(surface.faces), 4), np.float32)
    rgba[:, :3] = colours
    corners = pyrender.Primitive(
        positions=surface.vertices.astype(np.float32)[surface.faces.ravel()],
        normals=surface.normals.astype(np.float32).repeat(3, axis=0),
        color_0=rgba.repeat(3, axis=0),
    )
    return pyrender.Mesh([corners])
