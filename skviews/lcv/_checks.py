"""Checks of the user's pictures, masks, boxes, coefficients and landmarks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._io.sources import check_picture

MIN_LANDMARKS = 5
#: Points that stray less than this from one line, in pixels, are collinear.
MIN_SPREAD = 0.25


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


def visible_in_all(landmarks: NDArray) -> NDArray:
    """Mark the ``(views, k, 2)`` landmarks that show in every view."""
    return np.isfinite(landmarks).all(axis=(0, 2))


def check_landmarks(
    landmarks: ArrayLike, size: tuple[int, ...], owners: Sequence[str]
) -> NDArray:
    """Return ``(n, k, 2)`` floats; `owners` names what each picture shows."""
    try:
        array = np.array(landmarks, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            "landmarks must be numbers of shape (n, k, 2); pad with NaN where objects "
            "have different numbers of them."
        ) from None
    if array.ndim != 3 or array.shape[::2] != (len(owners), 2):
        raise ValueError(
            f"landmarks must have the shape ({len(owners)}, k, 2), k points (x, y) for "
            f"each picture; got {array.shape}."
        )
    for index, (points, owner) in enumerate(zip(array, owners, strict=True)):
        if fault := _fault(points[~np.isnan(points).any(axis=1)], size):
            raise ValueError(f"The landmarks of {owner} in picture {index} {fault}.")
    return array


def pair_fault(landmarks: NDArray) -> str | None:
    """Say why the ``(2, k, 2)`` landmarks that two views share will not do, if so."""
    first, second = landmarks[:, visible_in_all(landmarks)]
    return _fault(first) or _fault(second)


def check_pair(landmarks: NDArray, owner: str) -> None:
    """Refuse two views that share too few landmarks, or only collinear ones."""
    if fault := pair_fault(landmarks):
        raise ValueError(
            f"The landmarks that neighbouring views of {owner} share {fault}."
        )


def _fault(points: NDArray, size: tuple[int, ...] | None = None) -> str | None:
    if len(points) < MIN_LANDMARKS:
        return f"are too few: {len(points)} show, and at least {MIN_LANDMARKS} must"
    if size is not None:
        outside = ((points < -0.5) | (points > np.subtract(size[::-1], 0.5))).any(
            axis=1
        )
        if outside.any():
            return (
                f"include {points[outside][0].tolist()}, which is out of the frame of "
                f"{size[0]} x {size[1]}; they are pixel (x, y), and NaN where hidden"
            )
        if len(np.unique(points @ (1, 1j))) < len(points):
            return "include duplicate points"
    if np.linalg.eigvalsh(np.cov(points.T))[0] < MIN_SPREAD**2:
        return "are collinear"
    return None
