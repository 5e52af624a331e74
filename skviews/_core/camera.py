"""A pinhole camera that looks at an object inside the unit sphere."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

#: The share of the frame that the unit sphere spans at the default distance.
FILL = 0.96


@dataclass(frozen=True)
class Camera:
    """A square frame of `size` pixels, `distance` radii from the object's centre."""

    size: int
    field_of_view: float
    distance: float

    @property
    def focal_length(self) -> float:
        """The distance from the pinhole to the frame, in pixels."""
        return self.size / 2 / _half_width(self.field_of_view)

    def project(self, points: NDArray, axes: NDArray) -> NDArray:
        """Give ``(n, 3)`` points' pixel x, pixel y and nearness, as ``(3, n)``.

        `axes` is one rotation from `camera_axes`. Pixels count from the centre of the
        top-left one. Nearness runs from 0 at the back of the unit sphere to 1 at its
        front and, unlike depth, is linear across the picture of a triangle.
        """
        right, up, back = axes @ points.T
        shrink = 1 / (self.distance - back)
        middle, scale = (self.size - 1) / 2, self.focal_length * shrink
        nearness = (back + 1) * shrink * ((self.distance - 1) / 2)
        return np.stack([middle + right * scale, middle - up * scale, nearness])


def framing_distance(field_of_view: float) -> float:
    """Give the distance from which the unit sphere just fits in the frame."""
    return math.hypot(1, 1 / (FILL * _half_width(field_of_view)))


def _half_width(field_of_view: float) -> float:
    return math.tan(math.radians(field_of_view) / 2)
