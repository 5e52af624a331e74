"""Equation 1, and the epipolar geometry and viewpoints of two views.

Under scaled orthography a similarity rectifies each view, so that a point of the object
lies at u' + iv in the first and u'' + iv in the second. Halfway between them lies
(u' + u'') / 2 + iv, and the disparity (u'' - u') / 2 measures depth.
"""

import cmath
import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import camera_axes, to_directions, to_viewpoints
from skviews.lcv._views import View

COEFFICIENT_NAMES = tuple(f"{letter}{index}" for letter in "ab" for index in range(5))
#: The angle assumed between views of unknown viewpoint: the paper's, in degrees.
ASSUMED_ANGLE = 40.0
#: Views closer or further apart than this, in degrees, form no pair.
MIN_BASELINE, MAX_BASELINE = 0.5, 100.0
#: Keeps a wild step in a logarithm from overflowing.
MAX_LOG = 10.0
#: Maps the six parameters of an affine transform to the ten coefficients.
AFFINE = np.kron(np.eye(2), [[1, 0, 0, 0, 0], [0, 0.5, 0, 0.5, 0], [0, 0, 0.5, 0, 0.5]])

#: The coefficients that a search may reach: all ten as in the paper, an affine
#: transform of a single view, or the views of a rigid object.
Constraint = Literal["free", "affine", "rigid"]


class Baseline(NamedTuple):
    """What is known of the camera's motion from one basis view to the other."""

    #: ``(2, 2)``, or None if unknown.
    viewpoints: NDArray | None
    #: On a turntable only differences of azimuth are trusted, not the elevation.
    turntable: bool
    #: -1 if the user's azimuths count the other way round from ours, 1 if they do not,
    #: and 0 if that is unknown.
    handedness: int
    #: Half the angle between the views, in radians.
    half_angle: float
    #: Rows: along the baseline, the axis of the turn, and the halfway direction. None
    #: unless the viewpoints fix the epipolar lines.
    frame: NDArray | None


class Rectification(NamedTuple):
    """Maps a rectified point w to ``axes[i] * w + origins[i]`` in view i."""

    axes: NDArray
    origins: NDArray


class Basis(NamedTuple):
    """Two views and their correspondence: all that a synthesis needs."""

    views: tuple[View, ...]
    baseline: Baseline
    rectification: Rectification
    #: Turns (1, x', y', x'', y'') into (1, u', v', u'', v''), and its inverse.
    matrix: NDArray
    inverse: NDArray
    #: A row (1, x', y', x'', y'') for each vertex, and the triangles, nearest first.
    design: NDArray
    triangles: NDArray
    #: The user's ``(2, k, 2)`` landmarks, if any.
    landmarks: NDArray | None

    @property
    def single(self) -> bool:
        """Whether a view is paired with itself."""
        return self.views[0] is self.views[1]

    @property
    def size(self) -> float:
        """Twice the views' mean RMS radius, in pixels."""
        return self.views[0].radius + self.views[1].radius

    @property
    def nbytes(self) -> int:
        return self.design.nbytes + self.triangles.nbytes


def transfer_points(design: NDArray, coefficients: NDArray) -> NDArray:
    """Equation 1: give the (x, y) in a new view of each row (1, x', y', x'', y'')."""
    return design @ coefficients.reshape(2, 5).T


def design_matrix(points: NDArray) -> NDArray:
    """Give the rows (1, x', y', x'', y'') of ``(2, k)`` complex points."""
    design = np.ones((points.shape[1], 5))
    design[:, 1::2], design[:, 2::2] = points.real.T, points.imag.T
    return design


def to_complex(coefficients: NDArray) -> NDArray:
    """Join ``(..., 10)`` coefficients a0..b4 into the ``(..., 5)`` numbers a + ib."""
    return coefficients[..., :5] + 1j * coefficients[..., 5:]


def to_real(coefficients: NDArray) -> NDArray:
    """Undo `to_complex`."""
    return np.concatenate([coefficients.real, coefficients.imag], axis=-1)


def place(coefficients: NDArray, factor: complex, shift: complex = 0) -> NDArray:
    """Give the coefficients that draw the same view moved by ``factor * z + shift``."""
    moved = factor * to_complex(coefficients)
    moved[..., 0] += shift
    return to_real(moved)


def make_baseline(
    viewpoints: NDArray | None, turntable: bool = False, handedness: int = 0
) -> Baseline:
    """Describe the motion between two viewpoints, which may be unknown or equal."""
    half_angle, frame = math.radians(ASSUMED_ANGLE) / 2, None
    if viewpoints is not None:
        first, second = to_directions(viewpoints * (handedness or 1, 1))
        if (chord := math.dist(first, second)) > 1e-6:
            half_angle = math.asin(min(chord / 2, 0.999))
        if not turntable and chord > 1e-6:
            along = (second - first) / chord
            halfway = (second + first) / math.dist(second, -first)
            frame = np.array([along, np.cross(halfway, along), halfway])
    return Baseline(viewpoints, turntable, handedness, half_angle, frame)


def azimuth_change(viewpoints: NDArray) -> float:
    """Give the change of azimuth from one viewpoint to another, the short way round."""
    return (viewpoints[1, 0] - viewpoints[0, 0] + 180) % 360 - 180


def epipolar_angles(baseline: Baseline, viewpoints: NDArray) -> NDArray:
    """Give the angle of the epipolar lines in upright views from these viewpoints."""
    assert baseline.frame is not None
    axis = camera_axes(viewpoints * (baseline.handedness or 1, 1)) @ baseline.frame[1]
    return np.arctan2(axis[..., 0], axis[..., 1])


def rectifying_matrix(rectification: Rectification) -> NDArray:
    """Give the matrix that turns (1, x', y', x'', y'') into (1, u', v', u'', v'')."""
    matrix = np.eye(5)
    for row, axis, origin in zip((1, 3), *rectification, strict=True):
        images = np.array([-origin, 1, 1j]) / axis
        matrix[row : row + 2, [0, row, row + 1]] = images.real, images.imag
    return matrix


def similarity_at(
    rectification: Rectification, fraction: NDArray | float
) -> tuple[NDArray, NDArray]:
    """Interpolate the axis and the origin, `fraction` of the way to the second view."""
    (first, second), origins = rectification
    axis = first * np.exp(fraction * np.log(second / first))
    return axis, origins[0] + fraction * (origins[1] - origins[0])


def rotation_between(basis: Basis, start: float, end: float) -> complex:
    """Give the factor by which upright views rotate between two fractions of a pair.

    It is far from 1 near a pole, where a change of azimuth looks like a roll.
    """
    first, second = basis.rectification.axes.tolist()
    return cmath.exp(1j * (end - start) * cmath.phase(second / first))


def coefficients_between(basis: Basis, fraction: float) -> NDArray:
    """Give the coefficients of the view `fraction` of the way to the second."""
    if basis.single:
        return AFFINE[1] + AFFINE[5]
    axis, origin = similarity_at(basis.rectification, fraction)
    turn, log = (2 * fraction - 1) * basis.baseline.half_angle, np.log(axis)
    parameters = [turn, 0, log.real, log.imag, origin.real, origin.imag, 0]
    return to_coefficients(basis, "rigid", np.array(parameters))[0]


def to_coefficients(
    basis: Basis, constraint: Constraint, parameters: NDArray
) -> tuple[NDArray, NDArray]:
    """Map m parameters to the ten coefficients; also give the ``(m, 10)`` Jacobian."""
    if constraint == "rigid":
        rectified = _rigid_view(parameters.tolist(), basis.baseline.half_angle)
        rows = to_real(rectified @ basis.matrix)
        return rows[0], rows[1:]
    jacobian = AFFINE if constraint == "affine" else np.eye(10)
    return parameters @ jacobian, jacobian


def to_parameters(
    basis: Basis, constraint: Constraint, coefficients: NDArray
) -> NDArray:
    """Give the parameters that come close to these coefficients."""
    if constraint != "rigid":
        return (AFFINE > 0) @ coefficients if constraint == "affine" else coefficients
    half = basis.baseline.half_angle
    rectified = to_complex(coefficients) @ basis.inverse
    seen = _projected_axes(rectified, half)
    turn, tilt = _direction(seen)
    camera = _projected_axes(_rigid_view([turn, tilt, 0, 0, 0, 0, 0], half)[0], half)
    across = sum(a * b.real for a, b in zip(seen, camera, strict=True))
    down = -1j * sum(a * b.imag for a, b in zip(seen, camera, strict=True))
    width, height = math.log(abs(across) + 1e-9), math.log(abs(down) + 1e-9)
    angle, shift = cmath.phase(across + down), rectified[0]
    return np.array([turn, tilt, height, angle, shift.real, shift.imag, width - height])


def direction_of(basis: Basis, coefficients: NDArray) -> tuple[float, float]:
    """Give the camera's turn from halfway and its tilt off the baseline, in radians."""
    rectified = to_complex(coefficients) @ basis.inverse
    return _direction(_projected_axes(rectified, basis.baseline.half_angle))


def viewpoint_of(basis: Basis, coefficients: NDArray) -> NDArray:
    """Give the azimuth and elevation that the coefficients show; NaN if unknown."""
    viewpoints, _, handedness, half_angle, frame = basis.baseline
    if viewpoints is None:
        return np.full(2, np.nan)
    turn, tilt = direction_of(basis, coefficients)
    if frame is None:
        swept = azimuth_change(viewpoints) * (0.5 + turn / half_angle / 2)
        return np.array([(viewpoints[0, 0] + swept) % 360 % 360, viewpoints[0, 1]])
    direction = to_directions(np.degrees([turn, tilt])) @ frame
    return to_viewpoints(direction * (handedness or 1, 1, 1))


def roll_of(basis: Basis, coefficients: NDArray) -> float:
    """Give the object's counter-clockwise turn in the picture, in degrees."""
    if basis.single:
        _, a1, a2, a3, a4 = to_complex(coefficients)
        return -math.degrees(cmath.phase(a1 + a3 - 1j * (a2 + a4)))
    turn, _, _, angle, *_ = to_parameters(basis, "rigid", coefficients)
    if basis.baseline.frame is None:
        fraction = np.clip(0.5 + turn / basis.baseline.half_angle / 2, 0, 1)
        upright = np.angle(similarity_at(basis.rectification, fraction)[0])
    else:
        upright = epipolar_angles(basis.baseline, viewpoint_of(basis, coefficients))
    return float(np.degrees(upright - angle) + 180) % 360 - 180


def _rigid_view(parameters: list[float], half: float) -> NDArray:
    """Give a rigid object's rectified coefficients, then their seven derivatives.

    These are the affine trifocal constraints. The parameters are the camera's turn and
    tilt; the log scale, angle and shift (x, y) from the rectified frame to the picture;
    and a log stretch along the baseline, because two affine views do not fix the angle
    between them. In theory v' = v''. Each is weighted by its view's nearness, so that
    both basis views are met exactly even under perspective.
    """
    turn, tilt, log_scale, angle, x, y, log_stretch = parameters
    similarity = cmath.rect(math.exp(min(log_scale, MAX_LOG)), angle)
    stretch = math.exp(min(log_stretch, MAX_LOG))
    up, level = math.sin(tilt), math.cos(tilt)
    along, across = similarity / math.sin(2 * half), 1j * similarity / (2 * half)
    columns = [(complex(x, y), 0j, 0j, 0j, 0j, 1 + 0j, 1j, 0j)]
    for side in (1, -1):
        to_other = half - side * turn
        sin, cos = math.sin(to_other), math.cos(to_other)
        u = along * complex(stretch * sin, side * up * cos)
        u_turn = along * complex(-side * stretch * cos, up * sin)
        u_tilt = along * 1j * side * level * cos
        columns.append((u, u_turn, u_tilt, u, 1j * u, 0j, 0j, along * stretch * sin))
        v = across * level * to_other
        v_turn, v_tilt = -across * level * side, -across * up * to_other
        columns.append((v, v_turn, v_tilt, v, 1j * v, 0j, 0j, 0j))
    return np.array(columns).T


def _projected_axes(rectified: NDArray, half: float) -> list[complex]:
    """Give the images of unit steps along the baseline, up, and towards the camera."""
    _, u1, v1, u2, v2 = rectified.tolist()
    return [math.cos(half) * (u1 + u2), -(v1 + v2), math.sin(half) * (u1 - u2)]


def _direction(axes: list[complex]) -> tuple[float, float]:
    """Give the turn and tilt of the direction that projects to a point."""
    x, y, z = axes
    along, up, out = ((a * b.conjugate()).imag for a, b in ((y, z), (z, x), (x, y)))
    return math.atan2(along, out), math.atan2(up, math.hypot(along, out))
