"""What is known of the camera's way from one basis view to the other."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import camera_axes, to_directions, to_viewpoints

#: The angle taken to lie between two views of unknown viewpoint, in degrees.
ASSUMED_ANGLE = 35.0
#: The elevations from which a turntable may have been seen, signed by its direction.
TURNTABLE_ELEVATIONS = (0.0, 12.0, -12.0, 24.0, -24.0, 38.0, -38.0)


@dataclass(frozen=True, eq=False)
class Baseline:
    """The ``(2, 2)`` viewpoints of a pair, or None if they are unknown.

    On a `turntable` only differences of azimuth are trusted: not the elevation, nor
    the direction in which the table turned.
    """

    viewpoints: NDArray | None = None
    turntable: bool = False

    @cached_property
    def half_angle(self) -> float:
        """Half the angle between the views, in radians; assumed if there is none."""
        if self.viewpoints is not None:
            first, second = to_directions(self.viewpoints)
            if (chord := math.dist(first, second)) > 1e-6:
                return math.asin(min(chord / 2, 0.999))
        return math.radians(ASSUMED_ANGLE) / 2

    @property
    def on_sphere(self) -> bool:
        """Whether the viewpoints fix the epipolar lines, and the sign of depth."""
        return self.viewpoints is not None and not self.turntable

    def epipolar_angles(self) -> NDArray:
        """List ``(n, 2)`` guesses at the lines' angles in the views, likeliest first."""
        if self.on_sphere:
            return np.array([[self._angle_in(view) for view in self._views]])
        slopes = math.tan(self.half_angle) * np.sin(np.radians(TURNTABLE_ELEVATIONS))
        angles = np.arctan(slopes)[:, None] * (-1, 1)
        if self.viewpoints is None:
            turns = np.radians([0, 45, -45, 90])
            return (turns[:, None, None] + angles).reshape(-1, 2)
        return angles

    def viewpoint(self, turn: float, tilt: float) -> NDArray:
        """Go `turn` radians from halfway towards the second view, then `tilt` up."""
        if self.viewpoints is None:
            return np.full(2, np.nan)
        if self.turntable:
            (start, elevation), (end, _) = self.viewpoints
            sweep = (end - start + 180) % 360 - 180
            azimuth = start + sweep * (0.5 + turn / self.half_angle / 2)
            return np.array([azimuth % 360 % 360, elevation])
        direction = to_directions(np.degrees([turn, tilt])) @ self._frame
        return to_viewpoints(direction)

    def upright_angle(self, turn: float, tilt: float) -> float:
        """Give the angle of the rectified u axis in an upright view on the sphere."""
        return self._angle_in(self.viewpoint(turn, tilt))

    @property
    def _views(self) -> NDArray:
        assert self.viewpoints is not None
        return self.viewpoints

    @cached_property
    def _frame(self) -> NDArray:
        """Rows: along the baseline, the axis of the turn, and towards halfway."""
        first, second = to_directions(self._views)
        along = (second - first) / math.dist(second, first)
        halfway = (second + first) / math.dist(second, -first)
        return np.stack([along, np.cross(halfway, along), halfway])

    def _angle_in(self, viewpoint: NDArray) -> float:
        right, up, _ = camera_axes(viewpoint) @ self._frame[1]
        return math.atan2(right, up)
