"""The ten coefficients a0..a4, b0..b4, and the same as five complex numbers a + ib."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

COEFFICIENT_NAMES = tuple(f"{letter}{index}" for letter in "ab" for index in range(5))


def check_coefficients(values: ArrayLike, name: str = "coefficients") -> NDArray:
    """Return ten finite floats."""
    array = np.array(values, dtype=np.float64)
    if array.shape != (10,) or not np.isfinite(array).all():
        raise ValueError(
            f"{name} must be 10 finite numbers, a0..a4 b0..b4; got {values!r}."
        )
    return array


def check_bounds(bounds: ArrayLike) -> NDArray:
    """Return ``(10, 2)`` finite floats, each low below its high."""
    array = np.array(bounds, dtype=np.float64)
    if array.shape != (10, 2) or not (
        np.isfinite(array).all() and (array[:, 0] < array[:, 1]).all()
    ):
        raise ValueError(
            "bounds must be 10 finite pairs (low, high) with low < high, for "
            f"a0..a4 b0..b4; got {bounds!r}."
        )
    return array


def to_complex(coefficients: NDArray) -> NDArray:
    """Join ``(..., 10)`` coefficients into ``(..., 5)``."""
    return coefficients[..., :5] + 1j * coefficients[..., 5:]


def to_real(coefficients: NDArray) -> NDArray:
    """Split ``(..., 5)`` coefficients into ``(..., 10)``."""
    return np.concatenate([coefficients.real, coefficients.imag], axis=-1)


def design_matrix(landmarks: NDArray) -> NDArray:
    """Give the rows (1, x', y', x'', y'') of ``(2, k)`` complex points."""
    design = np.ones((landmarks.shape[1], 5))
    design[:, 1::2], design[:, 2::2] = landmarks.real.T, landmarks.imag.T
    return design


@dataclass(frozen=True)
class Placement:
    """The similarity ``z -> factor * z + shift``, applied to a synthesised picture."""

    factor: complex = 1
    shift: complex = 0

    def apply(self, coefficients: NDArray) -> NDArray:
        """Give the ``(..., 10)`` coefficients that draw the moved picture."""
        moved = self.factor * to_complex(coefficients)
        moved[..., 0] += self.shift
        return to_real(moved)

    def undo_linear_part(self, differences: NDArray) -> NDArray:
        """Take ``(..., 10)`` differences of coefficients back to before the move."""
        return to_real(to_complex(differences) / self.factor)
