"""The scales that mesh files give colours in."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: The grey level of a face that has no colour.
UNCOLOURED = 0.75


def to_linear(srgb: ArrayLike) -> NDArray:
    """Convert sRGB levels in 0..1 to linear light, in which glTF gives its colours."""
    level = np.clip(srgb, 0, 1)
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: ArrayLike) -> NDArray:
    """Undo `to_linear`."""
    light = np.clip(linear, 0, 1)
    return np.where(
        light <= 0.0031308, 12.92 * light, 1.055 * light ** (5 / 12) - 0.055
    )


def to_unit_range(colours: NDArray) -> NDArray:
    """Scale colours to 0..1: integers by their type, large floats by 255."""
    if colours.dtype.kind in "iu":
        return colours / (65535 if colours.dtype.itemsize == 2 else 255)
    return colours / 255 if (colours >= 2).any() else colours
