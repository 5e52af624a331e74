"""The coefficients that a search may reach, each set with parameters of its own."""

import cmath
import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews.lcv._coefficients import to_complex
from skviews.lcv._correspondence.epipolar import Rectification

#: Keeps a wild step in a logarithm from overflowing.
MAX_LOG = 10.0


class Constraint(Protocol):
    """A smooth map from parameters onto the coefficients that are allowed."""

    def coefficients(self, parameters: NDArray) -> NDArray:
        """Map ``(..., m)`` parameters to ``(..., 10)`` coefficients."""

    def parameters(self, coefficients: NDArray) -> NDArray:
        """Give the ``(m,)`` parameters that come close to these coefficients."""


def jacobian(constraint: Constraint, parameters: NDArray) -> NDArray:
    """Give the ``(10, m)`` derivative of the coefficients."""
    steps = 1e-7 * np.eye(len(parameters) + 1, len(parameters))
    values = constraint.coefficients(parameters + steps)
    return (values[:-1] - values[-1]).T * 1e7


class Free:
    """All ten coefficients, as in the paper."""

    def coefficients(self, parameters: NDArray) -> NDArray:
        return parameters

    def parameters(self, coefficients: NDArray) -> NDArray:
        return coefficients


class Affine:
    """The six coefficients of a view that is paired with itself."""

    _SPLIT = np.kron(
        np.eye(2), [[1, 0, 0, 0, 0], [0, 0.5, 0, 0.5, 0], [0, 0, 0.5, 0, 0.5]]
    )

    def coefficients(self, parameters: NDArray) -> NDArray:
        return parameters @ self._SPLIT

    def parameters(self, coefficients: NDArray) -> NDArray:
        return (self._SPLIT > 0) @ coefficients


@dataclass(frozen=True)
class Rigid:
    """Scaled orthographic views of a rigid object: the affine trifocal constraints.

    The parameters are the camera's turn from halfway along the baseline and its tilt
    out of it, in radians; the log scale, angle and shift (x, y) that take the rectified
    frame to the picture; and a log stretch along the baseline. Two affine views do not
    fix the angle between them, and the stretch takes up any error in the stated one.
    """

    rectification: Rectification
    half_angle: float

    def coefficients(self, parameters: NDArray) -> NDArray:
        rows = np.array(parameters, np.float64, order="C").reshape(-1, 7)
        rectified = _rectified(rows, self.half_angle).reshape(-1, 5)
        return (rectified @ self.rectification.matrix).reshape(
            *parameters.shape[:-1], 10
        )

    def parameters(self, coefficients: NDArray) -> NDArray:
        rectified = to_complex(coefficients) @ self.rectification.inverse
        turn, tilt = self.direction(coefficients)
        seen = np.array(self._axes(rectified))
        camera = _rectified(np.array([[turn, tilt, 0, 0, 0, 0, 0]]), self.half_angle)
        model = np.array(self._axes(to_complex(camera[0])))
        across, down = seen @ model.real, -1j * (seen @ model.imag)
        angle = cmath.phase(across + down)
        width, height = np.log(np.abs([across, down]) + 1e-9)
        shift = rectified[0]
        return np.array(
            [turn, tilt, height, angle, shift.real, shift.imag, width - height]
        )

    def direction(self, coefficients: NDArray) -> tuple[float, float]:
        """Give the turn and tilt along which any coefficients project the object."""
        x, y, z = self._axes(to_complex(coefficients) @ self.rectification.inverse)
        along, up, out = ((a * b.conjugate()).imag for a, b in ((y, z), (z, x), (x, y)))
        return math.atan2(along, out), math.atan2(up, math.hypot(along, out))

    def between(self, fraction: float) -> NDArray:
        """Give the coefficients of the view `fraction` of the way to the second."""
        axis, origin = self.rectification.similarity_at(fraction)
        turn, factor = (2 * fraction - 1) * self.half_angle, np.log(axis)
        return self.coefficients(
            np.array([turn, 0, factor.real, factor.imag, origin.real, origin.imag, 0])
        )

    def _axes(self, rectified: NDArray) -> list[complex]:
        """Give the pictures of unit steps along the baseline, up, and outwards."""
        _, u1, v1, u2, v2 = rectified.tolist()
        cos, sin = math.cos(self.half_angle), math.sin(self.half_angle)
        return [cos * (u1 + u2), -(v1 + v2), sin * (u1 - u2)]


@kernel
def _rectified(parameters: NDArray, half: float) -> NDArray:
    """Turn `Rigid`'s ``(n, 7)`` parameters into coefficients of (1, u', v', u'', v'').

    In theory v' = v''. Each enters by the view's nearness, so that both basis views are
    met exactly even where perspective parts them.
    """
    out = np.empty((len(parameters), 10))
    for i in range(len(parameters)):
        turn, tilt, log_scale, angle, x, y, log_stretch = parameters[i]
        scale = math.exp(min(log_scale, MAX_LOG))
        similarity = complex(scale * math.cos(angle), scale * math.sin(angle))
        stretch = math.exp(min(log_stretch, MAX_LOG))
        out[i, 0], out[i, 5] = x, y
        for column, side in ((1, 1), (3, -1)):
            nearness = half - side * turn  # The angle to the other basis view.
            along = math.sin(nearness)
            depth = side * math.sin(tilt) * math.cos(nearness)
            u = similarity * complex(stretch * along, depth) * (1 / math.sin(2 * half))
            v = similarity * complex(0, math.cos(tilt) * nearness / (2 * half))
            out[i, column], out[i, column + 5] = u.real, u.imag
            out[i, column + 1], out[i, column + 6] = v.real, v.imag
    return out
