"""Points on a surface, and where they appear in its pictures."""

import numpy as np
import trimesh
from numpy.typing import NDArray

from skviews._core.camera import Camera
from skviews._core.viewpoints import camera_axes
from skviews.datasets._rendering.occlusion import mark_hidden
from skviews.datasets._rendering.surface import Surface
from skviews.datasets._sphere import view_sphere

#: Points are chosen from this many times as many, and never from fewer than this.
CANDIDATES_PER_POINT, MIN_CANDIDATES = 20, 500
#: A point is on the outside if it shows in this many of so many views from all round.
MIN_SHOWN, N_TRIAL_VIEWS = 2, 16
TRIAL_CAMERA = Camera(size=256, field_of_view=30, distance=4)


def spread_points(surface: Surface, k: int) -> NDArray:
    """Choose ``(k, 3)`` points far apart on the outside of a surface.

    They depend on nothing else, so separate calls to render a mesh agree on them.
    """
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    count = max(CANDIDATES_PER_POINT * k, MIN_CANDIDATES)
    candidates = trimesh.sample.sample_surface(mesh, count, seed=0)[0]
    poses = camera_axes(view_sphere(N_TRIAL_VIEWS, hemisphere="full"))
    trials = locate_points(TRIAL_CAMERA, surface, candidates, poses)
    views = np.isfinite(trials[..., 0]).sum(axis=0)
    # Inner faces and crevices go. Of a mesh that is nearly all inside, the best stay.
    enough = min(MIN_SHOWN, np.sort(views)[-k])
    return _farthest_points(candidates[views >= enough], k)


def locate_points(
    camera: Camera, surface: Surface, points: NDArray, poses: NDArray
) -> NDArray:
    """Give ``(n, k, 2)`` pixel coordinates, NaN where hidden or out of the frame."""
    pixels = np.empty((len(poses), len(points), 2))
    for axes, found in zip(poses, pixels, strict=True):
        order = np.argsort(camera.project(points, axes)[0])
        projected = camera.project(points[order], axes)
        corners = camera.project(surface.vertices, axes)
        ranks = np.searchsorted(projected[0], corners[0])
        from_middle = abs(projected[:2] + 0.5 - camera.size / 2)
        hidden = (from_middle > camera.size / 2).any(axis=0)
        mark_hidden(corners, surface.faces, projected, ranks, hidden)
        found[order] = np.where(hidden, np.nan, projected[:2]).T
    return pixels


def _farthest_points(candidates: NDArray, k: int) -> NDArray:
    """Take the outermost point, then always the one farthest from those taken."""
    chosen = [np.linalg.norm(candidates, axis=1).argmax()]
    gaps = np.full(len(candidates), np.inf)
    while len(chosen) < k:
        from_last = np.linalg.norm(candidates - candidates[chosen[-1]], axis=1)
        gaps = np.minimum(gaps, from_last)
        chosen.append(gaps.argmax())
    return candidates[chosen]
