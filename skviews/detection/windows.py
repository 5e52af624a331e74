"""A picture with its camera, and windows into it.

A window is what a pinhole camera would see if it were turned to face the object and
zoomed in. So neither lens distortion nor an object's place in the frame matters later.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._image.background import flatten_alpha
from skviews._image.borders import fill_borders
from skviews._io.pictures import to_uint8
from skviews._io.sources import NamedPicture
from skviews._rendering.geometry_map import EDGE
from skviews.detection.gradients import edge_map
from skviews.detection.network import SIZE, estimate_geometry
from skviews.detection.unet import BLOCK
from skviews.geometry import Camera, make_poses
from skviews.geometry._poses import turn_to_face

F = np.float32

#: With no camera and no EXIF data, the focal length in longer sides: a 30 degree view.
ASSUMED_FOCAL_LENGTH = 1.866
#: A window has the network's area, unless a side would leave this range.
LEAST_SIDE, MOST_SIDE = 32, 160
#: The fine pixels of a window to a side of its ordinary ones.
FINE = 2


@dataclass(frozen=True, eq=False)
class Picture:
    """RGB uint8 pixels, and the camera that refers to them."""

    pixels: NDArray
    camera: Camera
    #: False if the camera is assumed, or read from EXIF data that a crop outdates.
    is_calibrated: bool
    #: The user's pixels to one of these, along x and y.
    zoom: NDArray

    @classmethod
    def from_named(cls, picture: NamedPicture, camera: Camera | None) -> Self:
        """Take a picture as read. `camera` refers to it as the user gave it."""
        pixels = to_uint8(flatten_alpha(fill_borders(picture.pixels[None]))[0])
        if pixels.shape[2] == 1:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        size = np.array(picture.shape[::-1])
        if camera is None:
            focal = picture.focal_length or ASSUMED_FOCAL_LENGTH * size.max()
            given = pinhole([focal, focal, *(size - 1) / 2])
        else:
            given = camera
        zoom = size / pixels.shape[1::-1]
        return cls(pixels, resized(given, 1 / zoom), camera is not None, zoom)

    @property
    def frame(self) -> NDArray:
        """The box of the whole picture."""
        return np.array([0, 0, *self.pixels.shape[1::-1]], float)


@dataclass(eq=False)
class Window:
    """A part of a picture, as a virtual camera sees it."""

    picture: Picture
    #: (x0, y0, x1, y1) in the picture.
    box: NDArray
    #: From the virtual camera's axes to the real one's.
    rotation: NDArray
    #: (fx, fy, cx, cy) of the virtual camera.
    intrinsics: NDArray
    #: `FINE` times as large as `pixels`.
    fine_pixels: NDArray
    cached_estimate: tuple[NDArray, NDArray] | None = None

    @classmethod
    def from_box(cls, picture: Picture, box: NDArray) -> Self:
        """Aim at a box, once it is clipped to the frame."""
        frame = picture.frame
        box = np.rint(np.clip(box, 0, np.tile(frame[2:], 2))).astype(int)
        box[:2] = np.minimum(box[:2], frame[2:] - 1)
        box[2:] = np.maximum(box[2:], box[:2] + 1)
        outline = np.vstack([_corners(box), (box[:2] + box[2:]) / 2]) - 0.5
        rays = np.c_[picture.camera.normalize(outline), np.ones(len(outline))]
        if not np.allclose(picture.camera.project(rays), outline, atol=2):
            raise ValueError(
                "The camera's distortion cannot be undone within this picture. Check "
                "that the calibration belongs to pictures of this size."
            )
        rotation = turn_to_face(rays[-1]).T
        seen = rays @ rotation
        seen = seen[:, :2] / seen[:, 2:].clip(0.1)
        low, extent = seen.min(axis=0), np.ptp(seen, axis=0)
        focal = min(SIZE / np.sqrt(extent.prod()), MOST_SIDE / extent.max())
        size = np.maximum(BLOCK * np.rint(focal * extent / BLOCK), LEAST_SIDE).astype(
            int
        )
        focal = (size / extent).min()
        centre = (size - 1) / 2 - focal * (low + extent / 2)
        intrinsics = np.array([focal, focal, *centre])
        fine = _resample(picture, box, rotation, zoomed(intrinsics, FINE), FINE * size)
        return cls(picture, box, rotation, intrinsics, fine)

    @cached_property
    def pixels(self) -> NDArray:
        """RGB uint8, at the scale that the network knows."""
        shrink = 1 / FINE
        return cv2.resize(self.fine_pixels, None, None, shrink, shrink, cv2.INTER_AREA)

    @property
    def estimate(self) -> tuple[NDArray, NDArray]:
        """The geometry map, and the expected error of its normals."""
        # Before Python 3.12, `cached_property` would make all threads queue here.
        if self.cached_estimate is None:
            self.cached_estimate = estimate_geometry(self.pixels)
        return self.cached_estimate

    @property
    def geometry(self) -> NDArray:
        """The geometry map."""
        return self.estimate[0]

    @cached_property
    def sharpness(self) -> float:
        """How sure the network is of its edges, from 0 to 1."""
        edge = self.geometry[..., EDGE]
        return float((edge * edge).sum() / (edge.sum() + 1))

    @cached_property
    def fine_edges(self) -> NDArray:
        """A map of the fine pixels' gradients, where the network suspects an edge."""
        prior = cv2.GaussianBlur(self.geometry[..., EDGE].copy(), (5, 5), 1.0)
        prior = cv2.resize(prior.clip(0.01, 0.25) * 4, self.fine_pixels.shape[1::-1])
        return edge_map(self.fine_pixels.astype(F), prior)

    def box_in_picture(self, box: NDArray) -> NDArray:
        """Give the picture's box round a box of this window."""
        rays = (_corners(box) - 0.5 - self.intrinsics[2:]) / self.intrinsics[:2]
        points = self.picture.camera.project(np.c_[rays, np.ones(4)] @ self.rotation.T)
        return np.r_[points.min(axis=0), points.max(axis=0)] + 0.5

    def pose_in_picture(self, pose: NDArray) -> NDArray:
        """Give a pose before the virtual camera as one before the real camera."""
        return make_poses(self.rotation, np.zeros(3)) @ pose


def pinhole(intrinsics: NDArray | list) -> Camera:
    """Give the camera of (fx, fy, cx, cy)."""
    fx, fy, cx, cy = intrinsics
    return Camera([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def zoomed(intrinsics: NDArray, factor: float) -> NDArray:
    """Give the intrinsics of the same view with `factor` times the pixels a side."""
    return intrinsics * factor + np.array([0, 0, 0.5, 0.5]) * (factor - 1)


def resized(camera: Camera, zoom: NDArray, origin: NDArray | float = 0) -> Camera:
    """Give the camera of a picture that is cropped at `origin`, and then enlarged."""
    change = np.diag([*zoom, 1.0])
    change[:2, 2] = (0.5 - origin) * zoom - 0.5
    return Camera(change @ camera.matrix, camera.distortion)


def _corners(box: NDArray) -> NDArray:
    return np.asarray(box)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def _resample(
    picture: Picture,
    box: NDArray,
    rotation: NDArray,
    intrinsics: NDArray,
    size: NDArray,
) -> NDArray:
    """Reduce the box by averaging, so that nothing aliases; then turn the camera."""
    room = (box[2:] - box[:2]).max() // 4 + 2
    (x0, y0), (x1, y1) = (box[:2] - room).clip(0), box[2:] + room
    source = picture.pixels[y0:y1, x0:x1]
    factor = max(int(1.5 * ((box[2:] - box[:2]) / size).max()), 1)
    zoom = 1 / np.minimum(factor, source.shape[1::-1])
    source = cv2.resize(source, None, None, *zoom, cv2.INTER_AREA)
    camera = resized(picture.camera, zoom, np.array([x0, y0]))
    matrix = pinhole(intrinsics).matrix
    rays = cv2.initUndistortRectifyMap(
        np.eye(3), camera.distortion, rotation.T, matrix, size.tolist(), cv2.CV_32FC2
    )[0]
    places = cv2.transform(rays, camera.matrix[:2])
    return cv2.remap(source, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
