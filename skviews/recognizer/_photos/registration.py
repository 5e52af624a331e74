"""Affine registration of geometry maps, fine enough to compare holes and teeth."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._image.warping import rolling
from skviews._rendering.geometry_map import EDGE, MASK, NORMAL_X, NORMAL_Y
from skviews.detection.descriptor import find_frame

F = np.float32

#: The side of the grid on which maps are compared, and its reach in RMS radii.
SIDE, REACH = 56, 2.0
#: The blur of the maps, in their own pixels.
BLUR = 1.5
#: The weights of the mask and of the outline, against all edges.
MASK_WEIGHT, OUTLINE_WEIGHT = 0.2, 0.7
#: The Gauss-Newton steps, and the share of the mean curvature that holds each back.
N_STEPS, DAMPING = 2, 0.01


class Registration:
    """A query's map, to which others are fitted by inverse compositional Gauss-Newton.

    One Jacobian, the query's, serves every view.
    """

    def __init__(self, geometry: NDArray) -> None:
        planes, to_map = _prepare(geometry)
        target = _sample(planes, to_map)
        places = np.linspace(-REACH, REACH, SIDE, dtype=F)
        scale = 0.5 / float(places[1] - places[0])
        dx, dy = (
            cv2.Sobel(target, -1, *order, ksize=1, scale=scale)
            for order in ((1, 0), (0, 1))
        )
        x, y = places[:, None], places[:, None, None]
        self.target = target.ravel()
        self.jacobian = np.reshape([dx * x, dx * y, dx, dy * x, dy * y, dy], (6, -1))
        normal = self.jacobian @ self.jacobian.T
        normal += (DAMPING * normal.trace() / 6 + 1) * np.eye(6, dtype=F)
        self.solver = np.linalg.inv(normal) @ self.jacobian
        self.norm = np.linalg.norm(target) + F(1)

    def difference(self, geometry: NDArray, roll: float) -> NDArray:
        """Give what parts a map from the query's, once it is rolled and fitted."""
        planes, to_map = _prepare(geometry)
        to_map[:, :2] = to_map[:, :2] @ rolling(-roll)
        difference = _sample(planes, to_map).ravel() - self.target
        for _ in range(N_STEPS):
            to_map -= to_map[:, :2] @ (self.solver @ difference).reshape(2, 3)
            difference = _sample(planes, to_map).ravel() - self.target
        # The last step is small enough to be taken on the tangent.
        return (difference - self.solver @ difference @ self.jacobian) / self.norm


def _prepare(geometry: NDArray) -> tuple[NDArray, NDArray]:
    """Give a map's scalar planes, smoothed, and the matrix from radii to pixels."""
    channels = cv2.split(geometry)
    mask, outline = (
        channels[MASK],
        cv2.magnitude(channels[NORMAL_X], channels[NORMAL_Y]),
    )
    planes = cv2.merge([channels[EDGE], MASK_WEIGHT * mask, OUTLINE_WEIGHT * outline])
    frame = find_frame(mask)
    to_map = np.column_stack([np.linalg.inv(frame.to_rings), frame.centroid])
    return cv2.GaussianBlur(planes, (0, 0), BLUR), to_map


def _sample(planes: NDArray, to_map: NDArray) -> NDArray:
    """Read `planes` on the grid."""
    step = 2 * REACH / (SIDE - 1)
    matrix = to_map @ [[step, 0, -REACH], [0, step, -REACH], [0, 0, 1]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(planes, matrix, (SIDE, SIDE), flags=flags)
