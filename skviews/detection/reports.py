"""A hypothesis in the user's terms: the mesh's frame, the picture's pixels, degrees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.detection.hypotheses import Hypothesis
from skviews.detection.matching import EDGES, Search
from skviews.detection.placement import Placement, tilt_std
from skviews.detection.templates import Sampling
from skviews.detection.windows import pinhole, resized
from skviews.geometry import Camera

#: Another pose of the same object counts as possible within this log likelihood.
POSSIBLE = 3.0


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


def report_pose(search: Search, best: Hypothesis, sampling: Sampling) -> PoseReport:
    """Report the pose nearest to upright, of those that look like `best`."""
    window, model, picture = best.window, best.model, best.window.picture
    found = Placement(model, picture, window.rotation, best.pose)
    error = np.exp(search.weights.edge_error @ [1, best.measures[EDGES]])
    error *= tilt_std(best.information, picture.is_calibrated)
    possible = [
        each.pose[:3, :3]
        for each in search.hypotheses
        if each.code == best.code and each.logit > best.logit - POSSIBLE
    ]
    std = found.viewpoint_std(error, possible, sampling)
    found = found.canonical(sampling)
    pose = found.mesh_pose()
    if picture.is_calibrated:
        drawn = pose, resized(picture.camera, picture.zoom)
    else:
        drawn = model.mesh_pose(found.pose), _fitted_camera(best)
    return PoseReport(pose, *drawn, *found.angles(sampling), std)


def _fitted_camera(hypothesis: Hypothesis) -> Camera:
    """Give a camera through which the window's pose lands on the user's picture."""
    window = hypothesis.window
    fx, fy, cx, cy = hypothesis.intrinsics
    corner = window.box_in_picture(np.array([cx, cy, cx + 1, cy + 1]))
    scale, middle = corner[2:] - corner[:2], (corner[2:] + corner[:2] - 1) / 2
    return resized(pinhole([*(scale * (fx, fy)), *middle]), window.picture.zoom)
