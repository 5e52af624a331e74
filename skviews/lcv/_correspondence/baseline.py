"""What is known of the camera's way from one basis view to the other."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import camera_axes, to_directions, to_viewpoints

#: The angle taken to lie between two views of unknown viewpoint, in degrees.
ASSUMED_ANGLE = 40.0
#: Views closer or further apart than this, in degrees, form no pair.
MIN_BASELINE, MAX_BASELINE = 0.5, 100.0
#: The elevations from which a turntable may have been seen, each with its handicap.
#: Rims, shadows and highlights that stand still speak falsely for a level camera.
TURNTABLE_ELEVATIONS: dict[float, float] = {
    0: 0.06,
    11: 0.03,
    22: 0.0,
    35: 0.02,
    55: 0.02,
}
#: The handicap of turning against the way that the other pairs speak for.
CONTRARY_HANDICAP = 0.06
#: Without viewpoints: the other ways that the lines may run, and their handicap.
OTHER_DIRECTIONS, OTHER_HANDICAP = (30, -30, 60, -60, 90), 0.06


class Guess(NamedTuple):
    """A guess at how the camera moved."""

    #: ``(2,)``: the angles, in radians, at which the camera moves in each view.
    angles: NDArray
    #: The depth to expect, against a round solid's.
    bulge: float
    #: How much better than the others this guess must match to be taken.
    handicap: float


@dataclass(frozen=True, eq=False)
class Baseline:
    """The ``(2, 2)`` viewpoints of a pair, or None if they are unknown.

    On a `turntable` only differences of azimuth are trusted, not the elevation.
    `mirrored` says whether the azimuths count the other way round from ours, if known.
    """

    viewpoints: NDArray | None = None
    turntable: bool = False
    mirrored: bool | None = None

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

    def guess_angles(self) -> NDArray:
        """Give the epipolar lines' angles in the views: known, or else horizontal."""
        if self.viewpoints is None or self.turntable:
            return np.zeros(2)
        return self.upright_angles(self.viewpoints)

    def guesses(self) -> list[Guess]:
        """List the camera's motions that the pictures must decide between."""
        if self.on_sphere:
            return [Guess(self.guess_angles(), 0.5, 0.0)]
        elevations = TURNTABLE_ELEVATIONS
        if self.viewpoints is not None and self.viewpoints[0, 1] != 0:
            elevations = elevations | {self.viewpoints[0, 1]: 0.0}
        guesses = []
        for way, (elevation, handicap) in product((1, -1), elevations.items()):
            angles = self._tilted(way * elevation) + (way < 0) * math.pi
            guesses.append(Guess(angles, 0.7, handicap + self._contrary(way)))
        if self.viewpoints is None:
            for direction, elevation in product(OTHER_DIRECTIONS, (0, 22, -22)):
                angles = self._tilted(elevation) + math.radians(direction)
                guesses.append(Guess(angles, 0.0, OTHER_HANDICAP))
        return guesses

    def _contrary(self, way: int) -> float:
        against = self.mirrored is not None and way * self._sense * self._sweep < 0
        return CONTRARY_HANDICAP if against else 0.0

    @property
    def _sweep(self) -> float:
        """The change of azimuth from the first view to the second, the short way."""
        assert self.viewpoints is not None
        return (self.viewpoints[1, 0] - self.viewpoints[0, 0] + 180) % 360 - 180

    def _tilted(self, elevation: float) -> NDArray:
        """Give the lines' angles for a turntable seen from this elevation."""
        sweep = ASSUMED_ANGLE if self.viewpoints is None else abs(self._sweep)
        slope = math.tan(math.radians(sweep) / 2) * math.sin(math.radians(elevation))
        return math.atan(slope) * np.array([-1, 1])

    def viewpoint(self, turn: float, tilt: float) -> NDArray:
        """Go `turn` radians from halfway towards the second view, then `tilt` up."""
        if self.viewpoints is None:
            return np.full(2, np.nan)
        if self.turntable:
            start, elevation = self.viewpoints[0]
            azimuth = start + self._sweep * (0.5 + turn / self.half_angle / 2)
            return np.array([azimuth % 360 % 360, elevation])
        direction = to_directions(np.degrees([turn, tilt])) @ self._frame
        return to_viewpoints(direction * (self._sense, 1, 1))

    def upright_angles(self, viewpoints: NDArray) -> NDArray:
        """Give the angle of the rectified u axis in upright views on the sphere."""
        axis = camera_axes(viewpoints * (self._sense, 1)) @ self._frame[1]
        return np.arctan2(axis[..., 0], axis[..., 1])

    def axes_seen(self, viewpoint: NDArray, roll: float) -> NDArray:
        """Give the pictures, as x + iy with y down, of the object's three axes."""
        return (1, -1j) @ camera_axes(viewpoint * (self._sense, 1), roll)[:2]

    @property
    def _sense(self) -> int:
        return -1 if self.mirrored else 1

    @cached_property
    def _frame(self) -> NDArray:
        """Rows: along the baseline, the axis of the turn, and towards halfway."""
        assert self.viewpoints is not None
        first, second = to_directions(self.viewpoints * (self._sense, 1))
        along = (second - first) / math.dist(second, first)
        halfway = (second + first) / math.dist(second, -first)
        return np.array([along, np.cross(halfway, along), halfway])
