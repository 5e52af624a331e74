"""A mesh before a window's virtual camera, in the terms of the user's picture."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._rendering.rasterizer import rasterize
from skviews.detection.templates import Sampling
from skviews.detection.windows import Picture
from skviews.geometry import (
    make_poses,
    rotation_from_viewpoint,
    transform_points,
    viewpoint_from_rotation,
)
from skviews.pose.meshes import MeshModel

#: Twice this covers the sphere, in degrees.
MAX_STD = 90.0


class Placement(NamedTuple):
    """How a mesh lies in a picture."""

    model: MeshModel
    picture: Picture
    #: From the virtual camera's axes to the real one's.
    rotation: NDArray
    #: Of the model's shape before the virtual camera, in radii.
    pose: NDArray

    def canonical(self, sampling: Sampling) -> "Placement":
        """Of the poses that look the same, give the one nearest to upright."""
        front = rotation_from_viewpoint([0, 0]) @ sampling.upright
        rotation = sampling.usable(self.model.symmetries).canonical(
            self.pose[:3, :3], front
        )
        return self._replace(pose=make_poses(rotation, self.pose[:3, 3]))

    def mesh_pose(self) -> NDArray:
        """Give the pose before the real camera; with none, the translation is NaN."""
        pose = self.model.mesh_pose(make_poses(self.rotation, np.zeros(3)) @ self.pose)
        if not self.picture.is_calibrated:
            pose[:3, 3] = np.nan
        return pose

    def angles(self, sampling: Sampling) -> tuple[float, float, float]:
        """Give the azimuth, elevation and roll, as `render_views` counts them."""
        vertices = self.model.shape.vertices
        (middle,) = transform_points(
            self.pose, [(vertices.min(axis=0) + vertices.max(axis=0)) / 2]
        )
        upright = self.pose[:3, :3] @ sampling.upright.T
        (azimuth, elevation), roll = viewpoint_from_rotation(upright, middle)
        return float(azimuth), float(elevation), float(roll)

    def viewpoint_std(
        self, error: float, possible: list[NDArray], sampling: Sampling
    ) -> float:
        """Add to the fit's `error` half the angle to the farthest look-alike view.

        `possible` holds the rotations that fit about as well, this one included.
        """
        directions = (
            np.array(possible)[:, 2] @ sampling.usable(self.model.symmetries).rotations
        )
        farthest = np.arccos((directions @ self.pose[2, :3]).min().clip(-1, 1))
        return float(min(error + np.degrees(farthest) / 2, MAX_STD))


def tilt_std(information: NDArray, is_calibrated: bool) -> float:
    """Give the line of sight's deviation in degrees, for edges a pixel off."""
    free = 6 if is_calibrated else 7
    covariance = np.linalg.inv(information[:free, :free] + np.eye(free))
    return float(np.degrees(np.sqrt(covariance[0, 0] + covariance[1, 1])))


def silhouette(pixels: NDArray, faces: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Give the mask of triangles whose corners lie at ``(v, 2)`` pixels."""
    mask, seen = np.zeros(shape, bool), pixels[np.isfinite(pixels).all(axis=1)]
    if not len(seen):
        return mask
    x0, y0 = seen.min(axis=0).clip(0, shape[::-1]).astype(int).tolist()
    x1, y1 = (seen.max(axis=0) + 1).clip(0, shape[::-1]).astype(int).tolist()
    points = np.c_[pixels, np.ones(len(pixels))].astype(np.float32)
    depths = np.empty((y1 - y0, x1 - x0), np.float32)
    found = np.empty(depths.shape, np.int32)
    rasterize(points, faces, 1.0, 1.0, float(-x0), float(-y0), depths, found)
    mask[y0:y1, x0:x1] = found >= 0
    return mask
