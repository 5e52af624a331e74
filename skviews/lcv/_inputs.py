"""Checks of one picture, of masks and of a box."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._io.sources import check_picture


def check_image(image: ArrayLike, size: tuple[int, ...]) -> NDArray:
    """Return one picture as ``(h, w, c)``; a flat row is read as one of this `size`."""
    if np.ndim(image) == 1 and np.size(image) % math.prod(size) == 0:
        image = np.reshape(image, (*size, -1))
    return check_picture(image, "image")


def check_masks(masks: ArrayLike, n_pictures: int, size: tuple[int, ...]) -> NDArray:
    """Return ``(n, h, w)`` masks, without a copy."""
    array = np.asarray(masks)
    if array.shape != (n_pictures, *size):
        raise ValueError(
            f"masks must have the shape {(n_pictures, *size)}, one for each picture; "
            f"got {array.shape}."
        )
    if array.dtype.kind not in "bu" and not (
        array.dtype.kind in "if" and 0 <= array.min() <= array.max() < np.inf
    ):
        raise ValueError("masks must hold booleans, or finite numbers from 0 upwards.")
    return array


def check_box(box: ArrayLike, size: tuple[int, ...]) -> NDArray:
    """Return (x0, y0, x1, y1) as floats. The box may reach beyond the frame."""
    array = np.array(box, dtype=np.float64)
    if array.shape != (4,) or not (
        np.isfinite(array).all() and (array[2:] - array[:2] >= 2).all()
    ):
        raise ValueError(
            f"box must be (x0, y0, x1, y1), at least 2 pixels a side; got {box!r}."
        )
    if (array[2:] < 1).any() or (array[:2] > np.subtract(size[::-1], 1)).any():
        raise ValueError(f"box {box!r} lies outside the {size[0]} x {size[1]} picture.")
    return array
