"""Lens distortion for renderers that draw straight lines: draw finer, then resample."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews.geometry import Camera

#: The pinhole picture has this many pixels to each of the camera's, along a side...
OVERSAMPLING = 3
#: ...but no side much longer than this.
LONGEST_SIDE = 6000
#: A pixel whose ray projects farther from it than this is outside the lens's model.
TOLERANCE = 0.01


@dataclass(frozen=True)
class PinholeFrame:
    """A picture with no distortion or skew that shows all that some camera sees."""

    camera: Camera
    shape: tuple[int, int]
    #: ``(2, h, w)``: the x and y in this picture of each pixel of that camera, and
    #: negative where it sees nothing. None if the two are the same.
    places: NDArray | None = None
    #: The side, in pixels here, of the box that one of that camera's pixels averages.
    box: int = 1

    def sample(self, values: NDArray, background: float) -> NDArray:
        """Give the real camera's picture of 2-D values that must not be blended."""
        if self.places is None:
            return values
        columns, rows = np.rint(self.places).astype(np.intp)
        inside = rows >= 0
        picture = np.full(inside.shape, background, values.dtype)
        picture[inside] = values[rows[inside], columns[inside]]
        return picture

    def average(self, picture: NDArray, background: NDArray) -> NDArray:
        """Give the real camera's antialiased picture, from an ``(h, w, c)`` one."""
        if self.places is None:
            return picture
        blurred = cv2.blur(np.ascontiguousarray(picture), (self.box, self.box))
        x, y = self.places
        warped = cv2.remap(
            blurred, x, y, cv2.INTER_LINEAR, borderValue=background.tolist()
        )
        return np.atleast_3d(warped)

    def majority(self, mask: NDArray) -> NDArray:
        """Give the real camera's pixels of which a mask covers at least half."""
        if self.places is None:
            return mask
        return self.average(mask * np.uint8(255), np.zeros(1))[..., 0] > 127


def pinhole_frame(camera: Camera, shape: tuple[int, int]) -> PinholeFrame:
    """Give the picture to draw, for one of `shape` through `camera`."""
    height, width = map(int, shape)
    if camera.is_pinhole:
        return PinholeFrame(camera, (height, width))
    return _undistorted_frame(camera, height, width)


@functools.lru_cache(maxsize=2)
def _undistorted_frame(camera: Camera, height: int, width: int) -> PinholeFrame:
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height)))
    rays = camera.normalize(pixels)
    is_valid = np.array(
        [  # Row by row, as OpenCV also works out a large Jacobian.
            abs(camera.project(np.c_[row, np.ones(width)]) - truth).max(1) < TOLERANCE
            for row, truth in zip(rays, pixels, strict=True)
        ]
    )
    if not is_valid.any():
        raise ValueError(
            f"The camera's distortion cannot be undone anywhere in a picture of "
            f"{width} x {height} pixels; is it calibrated for that size? Got {camera}."
        )
    low, high = rays[is_valid].min(axis=0), rays[is_valid].max(axis=0)
    focal = np.diag(camera.matrix)[:2]
    longest = max(((high - low) * focal).max(), 1)
    zoom = min(OVERSAMPLING, LONGEST_SIDE / longest)
    fx, fy = focal = zoom * focal
    cx, cy = centre = OVERSAMPLING - low * focal
    columns, rows = np.ceil(high * focal + centre + OVERSAMPLING + 1).astype(int)
    places = np.where(is_valid, np.moveaxis(rays * focal + centre, -1, 0), -2)
    pinhole = Camera([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    box = OVERSAMPLING if zoom > 2 else 1
    return PinholeFrame(pinhole, (rows, columns), places.astype("f4", order="C"), box)
