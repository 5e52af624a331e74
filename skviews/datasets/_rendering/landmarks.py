"""Points on a surface, and where they appear in its pictures."""

import numpy as np
import trimesh
from numpy.typing import NDArray

from skviews.datasets._rendering.framing import centred_camera
from skviews.datasets._rendering.occlusion import mark_hidden
from skviews.datasets._rendering.surface import Surface
from skviews.datasets._sphere import view_sphere
from skviews.geometry import (
    Camera,
    make_poses,
    rotation_from_viewpoint,
    transform_points,
)

#: Points are chosen from this many times as many, and never from fewer than this.
CANDIDATES_PER_POINT, MIN_CANDIDATES = 20, 500
#: A point is on the outside if it shows in this many of so many views from all round.
MIN_SHOWN, N_TRIAL_VIEWS = 2, 16
TRIAL_SHAPE, TRIAL_FIELD_OF_VIEW, TRIAL_DISTANCE = (256, 256), 30, 4


def spread_points(surface: Surface, k: int) -> NDArray:
    """Choose ``(k, 3)`` points far apart on the outside of a surface.

    They depend on nothing else, so separate calls to render a mesh agree on them.
    """
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    count = max(CANDIDATES_PER_POINT * k, MIN_CANDIDATES)
    candidates = trimesh.sample.sample_surface(mesh, count, seed=0)[0]
    rotations = rotation_from_viewpoint(view_sphere(N_TRIAL_VIEWS, hemisphere="full"))
    poses = make_poses(rotations, [0, 0, TRIAL_DISTANCE])
    camera = centred_camera(TRIAL_SHAPE, TRIAL_FIELD_OF_VIEW)
    trials = locate_points(camera, TRIAL_SHAPE, surface, candidates, poses)
    views = np.isfinite(trials[..., 0]).sum(axis=0)
    # Inner faces and crevices go. Of a mesh that is nearly all inside, the best stay.
    enough = min(MIN_SHOWN, np.sort(views)[-k])
    return _farthest_points(candidates[views >= enough], k)


def locate_points(
    camera: Camera,
    shape: tuple[int, int],
    surface: Surface,
    points: NDArray,
    poses: NDArray,
) -> NDArray:
    """Give ``(n, k, 2)`` pixel coordinates, NaN where hidden or out of the frame."""
    placed = transform_points(poses, points)
    pixels, half = camera.project(placed), np.array(shape[::-1]) / 2
    outside = ~(abs(pixels + 0.5 - half) <= half).all(axis=2)
    if not camera.is_pinhole:
        # Far off its axis, a lens's model may fold points back into the frame.
        rays = camera.normalize(pixels[~outside])
        truth = placed[~outside, :2] / placed[~outside, 2:]
        outside[~outside] = ~np.isclose(rays, truth, atol=1e-5).all(axis=1)
    pixels[outside] = np.nan
    for index, pose in enumerate(poses):
        inside = np.flatnonzero(~outside[index])
        across = placed[index, inside, 0] / placed[index, inside, 2]
        order, hidden = inside[np.argsort(across)], np.zeros(len(inside), bool)
        corners = transform_points(pose, surface.vertices)
        with np.errstate(divide="ignore", invalid="ignore"):
            ranks = np.searchsorted(np.sort(across), corners[:, 0] / corners[:, 2])
        mark_hidden(corners, surface.faces, placed[index, order], ranks, hidden)
        pixels[index, order[hidden]] = np.nan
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
