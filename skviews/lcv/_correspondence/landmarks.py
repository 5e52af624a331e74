"""Checks of landmarks that a user gives."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_LANDMARKS = 5
#: Points that stray less than this from one line, in pixels, are collinear.
MIN_SPREAD = 0.25


def shared(landmarks: NDArray) -> NDArray:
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
    first, second = landmarks[:, shared(landmarks)]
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
