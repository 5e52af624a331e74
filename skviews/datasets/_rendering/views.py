"""Render each mesh from each viewpoint."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skviews._core.camera import Camera, framing_distance
from skviews._core.viewpoints import camera_axes, check_viewpoints
from skviews.datasets._rendering import software
from skviews.datasets._rendering.studio import Studio
from skviews.datasets._rendering.surface import make_surface


def render_views(
    meshes: Any, viewpoints: Any, size: int = 256, renderer: str = "auto"
) -> Bunch:
    """Render each mesh from each viewpoint."""
    viewpoints = check_viewpoints(viewpoints)
    light = np.array([-1.0, 2.0, 2.0]) / 3
    studio = Studio(Camera(size, 30, framing_distance(30)), light, np.ones(1))
    n = len(viewpoints)
    images = np.empty((len(meshes) * n, size, size), np.uint8)
    masks = np.empty(images.shape, bool)
    for i, mesh in enumerate(meshes.values()):
        surface = make_surface(mesh, np.float32([0.75]))
        rows = slice(i * n, (i + 1) * n)
        images[rows, ..., None], masks[rows] = software.draw(
            studio, surface, camera_axes(viewpoints)
        )
    return Bunch(
        images=images,
        masks=masks,
        target=np.repeat(list(meshes), n),
        viewpoints=np.tile(viewpoints, (len(meshes), 1)),
    )
