"""Linear warps of a crop about its middle."""

import cv2
import numpy as np
from numpy.typing import NDArray


def rolling(degrees: float) -> NDArray:
    """Give the matrix that rolls (x, y), y down, counter-clockwise."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def warp(planes: NDArray, matrix: NDArray) -> NDArray:
    """Move each point of square float32 planes by `matrix`; beyond them lies zero."""
    side = planes.shape[1]
    middle = np.full(2, (side - 1) / 2)
    affine = np.column_stack([matrix, middle - matrix @ middle])
    return np.array([cv2.warpAffine(plane, affine, (side, side)) for plane in planes])
