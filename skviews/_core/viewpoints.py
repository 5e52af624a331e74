"""Viewpoints: (azimuth, elevation) in degrees, around an object whose +Y is up."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def check_viewpoints(
    viewpoints: ArrayLike, n_pictures: int | None = None, *, allow_missing: bool = False
) -> NDArray:
    """Return viewpoints as ``(n, 2)`` floats. ``(n,)`` is a turntable's azimuth.

    With `allow_missing`, a viewpoint may be NaN throughout.
    """
    try:
        angles = np.array(viewpoints, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"viewpoints must be angles in degrees: {error}") from None
    if angles.ndim == 1:
        angles = np.column_stack([angles, np.where(np.isnan(angles), np.nan, 0)])
    if angles.ndim != 2 or angles.shape[1] != 2:
        raise ValueError(
            "viewpoints must have the shape (n, 2), azimuth and elevation, or (n,), "
            f"azimuth alone; got {angles.shape}."
        )
    if n_pictures is not None and len(angles) != n_pictures:
        raise ValueError(
            f"viewpoints has {len(angles)} entries for {n_pictures} pictures; "
            "it needs one for each."
        )
    is_missing = allow_missing & np.isnan(angles).all(axis=1)
    if not np.isfinite(angles[~is_missing]).all():
        raise ValueError("viewpoints contains NaN or infinity.")
    if (np.abs(angles[:, 1]) > 90).any():
        raise ValueError(
            "viewpoints has an elevation outside -90 to 90 degrees; "
            "the columns are azimuth, then elevation."
        )
    return angles


def to_directions(viewpoints: ArrayLike) -> NDArray:
    """Turn ``(..., 2)`` viewpoints into unit vectors from the object to the camera."""
    angles = np.radians(viewpoints)
    sin, cos = np.sin(angles), np.cos(angles)
    directions = np.empty((*angles.shape[:-1], 3), angles.dtype)
    directions[..., 0] = sin[..., 0] * cos[..., 1]
    directions[..., 1] = sin[..., 1]
    directions[..., 2] = cos[..., 0] * cos[..., 1]
    return directions


def to_viewpoints(directions: ArrayLike) -> NDArray:
    """Turn ``(..., 3)`` vectors of any length into viewpoints, azimuth in [0, 360)."""
    x, y, z = np.moveaxis(np.asarray(directions, dtype=np.float64), -1, 0)
    # A tiny negative angle rounds up to 360 in the first remainder.
    azimuth = np.degrees(np.arctan2(x, z)) % 360 % 360
    return np.stack([azimuth, np.degrees(np.arctan2(y, np.hypot(x, z)))], axis=-1)


def angle_between(first: ArrayLike, second: ArrayLike) -> NDArray:
    """Give the great-circle angle between ``(..., 2)`` viewpoints, which broadcast."""
    a, b = to_directions(first), to_directions(second)
    chord, sum_ = np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1)
    return np.degrees(2 * np.arctan2(chord, sum_))


def camera_axes(viewpoints: ArrayLike, roll: ArrayLike = 0.0) -> NDArray:
    """Give ``(..., 3, 3)`` rotations from the object's frame to the camera's.

    The rows are the picture's right, its up, and the direction to the camera. `roll`
    turns the object counter-clockwise in the picture, in degrees.
    """
    back = to_directions(viewpoints)
    azimuth = np.radians(viewpoints)[..., 0]
    right = np.stack([np.cos(azimuth), np.zeros_like(azimuth), -np.sin(azimuth)], -1)
    up = np.cross(back, right)
    turn = np.radians(roll)[..., None]
    cos, sin = np.cos(turn), np.sin(turn)
    rows = np.broadcast_arrays(cos * right - sin * up, sin * right + cos * up, back)
    return np.stack(rows, axis=-2)
