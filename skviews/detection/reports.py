"""A hypothesis in the user's terms: the mesh's frame, the picture's pixels, degrees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._rendering.depth import render_depth_and_faces
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.matching import EDGES, Search
from skviews.detection.templates import Sampling
from skviews.detection.windows import pinhole, resized
from skviews.geometry import (
    Camera,
    rotation_from_viewpoint,
    transform_points,
    viewpoint_from_rotation,
)

#: Another pose of the same object counts as possible within this log likelihood.
POSSIBLE = 3.0
#: Twice this covers the sphere, in degrees.
MAX_STD = 90.0


class PoseReport(NamedTuple):
    """How an object lies in one picture."""

    #: Of the mesh before the user's camera. Without one, the translation is NaN.
    pose: NDArray
    #: A whole pose and a camera that lay the mesh on the picture, in either case.
    drawn_pose: NDArray
    drawn_camera: Camera
    azimuth: float
    elevation: float
    roll: float
    viewpoint_std: float


def report_pose(
    search: Search, best: Hypothesis, sampling: Sampling, *, canonical: bool = True
) -> PoseReport:
    """Report `best`, or of the poses that look like it the one nearest to upright."""
    window, model, picture = best.window, best.model, best.window.picture
    seen = best.pose.copy()
    if canonical:
        front = rotation_from_viewpoint([0, 0]) @ sampling.upright
        seen[:3, :3] = sampling.usable(model.symmetries).canonical(seen[:3, :3], front)
    # As in `render_views`, a viewpoint is the direction from the middle of the box.
    vertices = model.shape.vertices
    (middle,) = transform_points(
        seen, [(vertices.min(axis=0) + vertices.max(axis=0)) / 2]
    )
    viewpoint, roll = viewpoint_from_rotation(seen[:3, :3] @ sampling.upright.T, middle)
    pose = model.mesh_pose(window.pose_in_picture(seen))
    if picture.is_calibrated:
        drawn = pose, resized(picture.camera, picture.zoom)
    else:
        drawn, pose[:3, 3] = (model.mesh_pose(seen), _fitted_camera(best)), np.nan
    std = _viewpoint_std(search, best, sampling)
    return PoseReport(pose, *drawn, viewpoint[0], viewpoint[1], float(roll), std)


def silhouette(hypothesis: Hypothesis, shape: tuple) -> NDArray:
    """Give the mask of a calibrated hypothesis, in the user's pixels."""
    window, mesh = hypothesis.window, hypothesis.model.shape
    camera = resized(window.picture.camera, window.picture.zoom)
    points = transform_points(window.pose_in_picture(hypothesis.pose), mesh.vertices)
    return render_depth_and_faces(points, mesh.faces, camera, shape)[1] >= 0


def tilt_std(hypothesis: Hypothesis) -> float:
    """Give the line of sight's deviation in degrees, for edges a pixel off."""
    free = 6 if hypothesis.window.picture.is_calibrated else 7
    covariance = np.linalg.inv(hypothesis.information[:free, :free] + np.eye(free))
    return float(np.degrees(np.sqrt(covariance[0, 0] + covariance[1, 1])))


def _fitted_camera(hypothesis: Hypothesis) -> Camera:
    """Give a camera through which the window's pose lands on the user's picture."""
    window = hypothesis.window
    fx, fy, cx, cy = hypothesis.intrinsics
    corner = window.box_in_picture(np.array([cx, cy, cx + 1, cy + 1]))
    scale, middle = corner[2:] - corner[:2], (corner[2:] + corner[:2] - 1) / 2
    return resized(pinhole([*(scale * (fx, fy)), *middle]), window.picture.zoom)


def _viewpoint_std(search: Search, best: Hypothesis, sampling: Sampling) -> float:
    """Give the fit's error, plus half the angle to the farthest look-alike view."""
    error = np.exp(search.weights.edge_error @ [1, best.measures[EDGES]])
    possible = [
        each.pose[2, :3]
        for each in search.hypotheses
        if each.code == best.code and each.logit > best.logit - POSSIBLE
    ]
    directions = np.array(possible) @ sampling.usable(best.model.symmetries).rotations
    farthest = np.arccos((directions @ best.pose[2, :3]).min().clip(-1, 1))
    return float(min(error * tilt_std(best) + np.degrees(farthest) / 2, MAX_STD))
