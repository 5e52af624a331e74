"""The renderer that draws through pyrender."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._rendering.egl import borrow_renderer, pyrender
from skviews.datasets._rendering.settings import RenderSettings
from skviews.datasets._rendering.surface import Surface

#: Alpha tells how many of a pixel's four samples the object covers: 64 for each.
HALF_ALPHA = 96
#: OpenGL's camera has y up, and looks along -z.
TO_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])
#: What is nearer to the camera than this, in radii, is cut away.
NEAREST = 1e-3


def draw(
    settings: RenderSettings, surface: Surface, colours: NDArray, poses: NDArray
) -> Iterator[tuple[NDArray, NDArray]]:
    """Yield an ``(h, w, c)`` picture and its mask for each ``(4, 4)`` pose."""
    (fx, fy, cx, cy), channels = settings.camera.intrinsics, len(settings.background)
    scene = pyrender.Scene(bg_color=[*np.resize(settings.background / 255, 3), 0.0])
    scene.add(_flat_mesh(surface, colours))
    # OpenGL counts pixels from the corner of the first, and not from its centre.
    camera = pyrender.IntrinsicsCamera(fx, fy, cx + 0.5, cy + 0.5)
    node = scene.add(camera)
    with borrow_renderer(settings.shape, settings.light) as renderer:
        for pose in poses:
            camera.znear = max(0.99 * (pose[2, 3] - 1), NEAREST)
            camera.zfar = 1.01 * (max(pose[2, 3], 0) + 1)
            scene.set_pose(node, np.linalg.inv(TO_OPENGL @ pose))
            rgba = renderer.render(scene, pyrender.RenderFlags.SKIP_CULL_FACES)
            yield rgba[..., :channels], rgba[..., 3] > HALF_ALPHA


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
