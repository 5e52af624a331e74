"""A mesh described from all round."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._rendering.edges import find_edges
from skviews._rendering.geometry_map import draw_map
from skviews._rendering.shapes import Shape, render
from skviews.datasets import view_sphere
from skviews.detection.descriptor import describe, project
from skviews.detection.index import quantize
from skviews.geometry import make_poses, rotation_from_viewpoint
from skviews.pose.refinement import NEARNESS

#: The side of a template's map, and the distance of its camera in radii.
SIZE, DISTANCE = 88, 1 / NEARNESS


class Templates(NamedTuple):
    """One entry for each view of a mesh."""

    descriptors: NDArray
    #: ``(n, 3, 3)``.
    rotations: NDArray
    #: ``(n, 3)``: the x and y of the mask's centroid, and its RMS radius, in radii.
    frames: NDArray


def template_rotations(
    n_views: int, hemisphere: str, upright: NDArray, symmetries: NDArray
) -> NDArray:
    """Spread views evenly, and drop those that a symmetry makes alike.

    `upright` turns the mesh's upward axis to +Y.
    """
    sphere = view_sphere(n_views, hemisphere=hemisphere)
    rotations = rotation_from_viewpoint(sphere) @ upright
    directions, is_covered = rotations[:, 2], np.zeros(n_views, bool)
    near = np.cos(0.7 * view_spacing(n_views, hemisphere))
    kept = []
    for view in range(n_views):
        if not is_covered[view]:
            kept.append(view)
            is_covered |= (symmetries @ directions[view] @ directions.T > near).any(0)
    return rotations[kept]


def view_spacing(n_views: int, hemisphere: str) -> float:
    """Give the angle between neighbouring views, in radians."""
    return float(np.sqrt((4 if hemisphere == "full" else 2) * np.pi / n_views))


def make_templates(shape: Shape, rotations: NDArray) -> Templates:
    """Render and describe a shape in each rotation."""
    descriptors, frames = [], []
    for rotation in rotations:
        geometry, intrinsics = render_view(shape, rotation)
        harmonics, frame = describe(geometry)
        descriptors.append(project(harmonics))
        place = [*(frame.centroid - intrinsics[2:]), frame.radius]
        frames.append(np.multiply(place, DISTANCE / intrinsics[0]))
    return Templates(quantize(np.array(descriptors)), rotations, np.array(frames))


def render_view(shape: Shape, rotation: NDArray) -> tuple[NDArray, NDArray]:
    """Give the geometry map of a shape that fills the frame, and the intrinsics."""
    x, y, z = rotation.astype(np.float32) @ shape.vertices.T
    rays = np.stack([x, y]) / (z + DISTANCE)
    low, high = rays.min(axis=1), rays.max(axis=1)
    focal = (SIZE - 5) / ((high - low).max() + 1e-6)
    centre = (SIZE - 1) / 2 - focal * (low + high) / 2
    intrinsics = np.array([focal, focal, *centre], np.float64)
    pose = make_poses(rotation, [0, 0, DISTANCE])
    buffers = render(shape, pose, intrinsics, SIZE, SIZE)
    return draw_map(
        buffers, find_edges(buffers, shape.colors, intrinsics), 1
    ), intrinsics
