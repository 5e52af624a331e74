"""Poses, ``x_camera = R x_mesh + t``, and their link to azimuth, elevation and roll."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from skviews._core.viewpoints import camera_axes, to_viewpoints

#: How far a rotation may stretch any direction. Published true poses reach 0.01.
ORTHONORMAL_TOLERANCE = 0.02
#: Turns the rows right, up and back into right, down and forward, and back again.
FLIP = np.array([[1.0], [-1.0], [-1.0]])
#: Nearer to a pole than this, in radians, the direction does not tell the azimuth.
POLE = 1e-6


def check_poses(poses: ArrayLike, name: str = "poses") -> NDArray:
    """Return rigid transforms as a new array, their rotations exactly orthonormal.

    Parameters
    ----------
    poses : array-like of shape (n, 4, 4) or (4, 4)
        The transforms. A rotation may be up to 0.02 from orthonormal.
    name : str, default="poses"
        What error messages call the argument.

    Returns
    -------
    poses : ndarray of shape (n, 4, 4)
        The nearest rigid transforms.
    """
    given = as_floats(poses, name)
    if given.ndim not in (2, 3) or given.shape[-2:] != (4, 4):
        raise ValueError(
            f"{name} must be 4 x 4 matrices, [[R, t], [0, 0, 0, 1]]; "
            f"got the shape {given.shape}."
        )
    stack = given.reshape(-1, 4, 4)

    def refuse(is_bad: NDArray, problem: str) -> None:
        if is_bad.any():
            which = f"[{is_bad.argmax()}]" if given.ndim == 3 else ""
            raise ValueError(f"{name}{which} {problem}.")

    refuse(~np.isfinite(stack).all(axis=(1, 2)), "contains NaN or infinity")
    bad_row = (abs(stack[:, 3] - [0, 0, 0, 1]) > 1e-6).any(axis=1)
    refuse(
        bad_row & ~stack[:, :3, 3].any(axis=1) & (stack[:, 3, 3] == 1),
        "is transposed: the translation belongs in the last column",
    )
    refuse(bad_row, "must have (0, 0, 0, 1) as its last row")
    left, stretches, right = np.linalg.svd(stack[:, :3, :3])
    refuse(
        (abs(stretches - 1) > ORTHONORMAL_TOLERANCE).any(axis=1),
        "is not rigid: its rotation is not orthonormal, so it scales or shears",
    )
    rotations = left @ right
    refuse(np.linalg.det(rotations) < 0, "is a mirror image, not a rotation")
    return make_poses(rotations, stack[:, :3, 3])


def check_pose(pose: ArrayLike, name: str = "pose") -> NDArray:
    """Return one rigid transform as a new array, as `check_poses` does many.

    Parameters
    ----------
    pose : array-like of shape (4, 4)
        The transform.
    name : str, default="pose"
        What error messages call the argument.

    Returns
    -------
    pose : ndarray of shape (4, 4)
        The nearest rigid transform.
    """
    if (shape := as_floats(pose, name).shape) != (4, 4):
        raise ValueError(f"{name} must be one 4 x 4 matrix; got the shape {shape}.")
    return check_poses(pose, name)[0]


def make_poses(rotations: ArrayLike, translations: ArrayLike) -> NDArray:
    """Join rotations and translations, which broadcast, into poses.

    Parameters
    ----------
    rotations : array-like of shape (..., 3, 3)
        From the mesh's axes to the camera's.
    translations : array-like of shape (..., 3)
        The mesh's origin in the camera's frame.

    Returns
    -------
    poses : ndarray of shape (..., 4, 4)
        ``[[R, t], [0, 0, 0, 1]]``.
    """
    shape = np.broadcast_shapes(np.shape(rotations)[:-2], np.shape(translations)[:-1])
    poses = np.zeros((*shape, 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotations, translations, 1
    return poses


def transform_points(pose: ArrayLike, points: ArrayLike) -> NDArray:
    """Move points from the mesh's frame to the camera's.

    Parameters
    ----------
    pose : array-like of shape (..., 4, 4)
        One pose, or several.
    points : array-like of shape (k, 3)
        Points in the mesh's frame.

    Returns
    -------
    points : ndarray of shape (..., k, 3)
        The points under each pose.
    """
    matrix = np.asarray(pose)
    return np.asarray(points) @ matrix[..., :3, :3].mT + matrix[..., None, :3, 3]


def rotation_from_viewpoint(viewpoints: ArrayLike, roll: ArrayLike = 0.0) -> NDArray:
    """Give the rotation of an object on the optical axis, seen from a viewpoint.

    Parameters
    ----------
    viewpoints : array-like of shape (..., 2)
        Azimuth and elevation in degrees, around an object whose +Y is up.
    roll : float or array-like of shape (...), default=0
        The object's counter-clockwise turn in the picture, in degrees.

    Returns
    -------
    rotations : ndarray of shape (..., 3, 3)
        From the mesh's axes to the camera's.

    Examples
    --------
    >>> from skviews.geometry import rotation_from_viewpoint, viewpoint_from_rotation
    >>> viewpoint, roll = viewpoint_from_rotation(rotation_from_viewpoint([40, 25], 10))
    >>> print(viewpoint.round(), roll.round())
    [40. 25.] 10.0
    """
    angles = as_floats(viewpoints, "viewpoints")
    if angles.shape[-1:] != (2,):
        raise ValueError(f"viewpoints must have the shape (n, 2); got {angles.shape}.")
    return FLIP * camera_axes(angles, as_floats(roll, "roll"))


def viewpoint_from_rotation(
    rotations: ArrayLike, centres: ArrayLike | None = None
) -> tuple[NDArray, NDArray]:
    """Give the viewpoint and roll of rotations. It undoes `rotation_from_viewpoint`.

    At a pole, where azimuth and roll are the same turn, the roll is 0.

    Parameters
    ----------
    rotations : array-like of shape (..., 3, 3)
        From the mesh's axes to the camera's.
    centres : array-like of shape (..., 3), default=None
        Where the objects lie in the camera's frame, if not on its axis. The angles are
        then those that the camera would see if it turned to face them.

    Returns
    -------
    viewpoints : ndarray of shape (..., 2)
        Azimuth in [0, 360) and elevation, in degrees.
    roll : ndarray of shape (...)
        From -180 to 180 degrees.
    """
    matrices = as_floats(rotations, "rotations")
    if matrices.shape[-2:] != (3, 3):
        raise ValueError(f"rotations must be 3 x 3; got the shape {matrices.shape}.")
    if centres is not None:
        matrices = turn_to_face(as_floats(centres, "centres")) @ matrices
    right, up, back = np.moveaxis(FLIP * matrices, -2, 0)
    viewpoints = to_viewpoints(back)
    at_pole = np.hypot(back[..., 0], back[..., 2]) < POLE
    unrolled = to_viewpoints(np.cross(right, [0, 1, 0]))
    viewpoints[..., 0] = np.where(at_pole, unrolled[..., 0], viewpoints[..., 0])
    level = camera_axes(viewpoints)[..., 0, :]
    roll = np.arctan2(np.vecdot(up, level), np.vecdot(right, level))
    return viewpoints, np.degrees(roll)


def turn_to_face(points: NDArray) -> NDArray:
    """Give the least rotations that bring points onto the optical axis."""
    x, y, z = np.moveaxis(points, -1, 0)
    angle, bearing = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    turns = angle * np.array([np.sin(bearing), -np.cos(bearing), np.zeros_like(x)])
    matrices = Rotation.from_rotvec(turns.reshape(3, -1).T).as_matrix()
    return matrices.reshape(*x.shape, 3, 3)


def as_floats(value: Any, name: str) -> NDArray:
    """Copy an argument into an array of floats, or say that it is not one."""
    try:
        return np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
