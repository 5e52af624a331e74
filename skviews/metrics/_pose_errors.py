"""BOP's errors of one pose, which forgive the object's symmetries."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews.geometry import Camera, check_camera, check_poses, transform_points
from skviews.geometry._poses import as_floats, check_pose

#: About this many vertices tell which symmetries are worth trying on all of them.
N_PROBES = 64


def mssd(
    true: ArrayLike,
    predicted: ArrayLike,
    mesh: Any,
    symmetries: ArrayLike | None = None,
) -> float:
    """Measure a pose's maximum symmetry-aware surface distance.

    It is the farthest that any vertex lies from its true place, under the symmetry
    that makes this least.

    Parameters
    ----------
    true, predicted : array-like of shape (4, 4)
        The poses.
    mesh : trimesh.Trimesh or array-like of shape (v, 3)
        The object, or its vertices.
    symmetries : array-like of shape (k, 4, 4), optional
        Rigid transforms that leave the object unchanged. The identity always counts.

    Returns
    -------
    float
        The error in the mesh's units; infinite if `predicted` contains NaN.

    References
    ----------
    T. Hodaň et al., "BOP Challenge 2020 on 6D Object Localization", 2020.

    Examples
    --------
    >>> import numpy as np, trimesh
    >>> from skviews.metrics import mssd
    >>> box, half_turn = trimesh.creation.box([3, 4, 9]), np.diag([-1, -1, 1, 1])
    >>> mssd(np.eye(4), half_turn, box)
    5.0
    >>> mssd(np.eye(4), half_turn, box, symmetries=[half_turn])
    0.0
    """
    return _least_maximum(true, predicted, mesh, symmetries, np.asarray)


def mspd(
    true: ArrayLike,
    predicted: ArrayLike,
    mesh: Any,
    camera: Camera | ArrayLike,
    symmetries: ArrayLike | None = None,
) -> float:
    """Measure a pose's maximum symmetry-aware projection distance.

    It is `mssd` in the picture, so it takes little notice of an error in depth.

    Parameters
    ----------
    true, predicted : array-like of shape (4, 4)
        The poses.
    mesh : trimesh.Trimesh or array-like of shape (v, 3)
        The object, or its vertices.
    camera : skviews.geometry.Camera or array-like of shape (3, 3)
        The picture's camera.
    symmetries : array-like of shape (k, 4, 4), optional
        Rigid transforms that leave the object unchanged. The identity always counts.

    Returns
    -------
    float
        The error in pixels; infinite if `predicted` contains NaN, or if a vertex is
        not in front of the camera.

    Examples
    --------
    >>> import numpy as np
    >>> from skviews.geometry import make_poses
    >>> from skviews.metrics import mspd
    >>> true, predicted = make_poses(np.eye(3), [[0, 0, 1000], [6, 8, 1000]])
    >>> mspd(true, predicted, [[0, 0, 0]], np.diag([500, 500, 1]))
    5.0
    """
    project = check_camera(camera).project
    return _least_maximum(true, predicted, mesh, symmetries, project)


def _least_maximum(
    true: ArrayLike,
    predicted: ArrayLike,
    mesh: Any,
    symmetries: ArrayLike | None,
    view: Callable[[NDArray], NDArray],
) -> float:
    """Give the least over symmetries of the greatest distance, as `view` shows it."""
    vertices = _check_vertices(mesh)
    # As in BOP, a pose that is nearly rigid is used just as it is given.
    truth, estimate = as_floats(true, "true"), as_floats(predicted, "predicted")
    check_pose(truth, "true")
    if estimate.shape == (4, 4) and np.isnan(estimate).any():
        return np.inf
    check_pose(estimate, "predicted")
    poses = truth[None]
    if symmetries is not None and np.size(symmetries):
        check_poses(symmetries, "symmetries")
        poses = np.vstack([poses, truth @ np.reshape(symmetries, (-1, 4, 4))])
    found = view(transform_points(estimate, vertices))

    def greatest(pose: NDArray, step: int) -> NDArray:
        gaps = view(transform_points(pose, vertices[::step])) - found[::step]
        distances = np.linalg.norm(gaps, axis=-1).max(axis=-1)
        return np.where(np.isnan(distances), np.inf, distances)

    bounds, least = greatest(poses, 1 + len(vertices) // N_PROBES), np.inf
    for index in np.argsort(bounds):
        if bounds[index] >= least:
            break
        least = min(least, float(greatest(poses[index], 1)))
    return least


def _check_vertices(mesh: Any) -> NDArray:
    vertices = as_floats(getattr(mesh, "vertices", mesh), "mesh")
    if vertices.shape[1:] != (3,) or not len(vertices):
        raise ValueError(
            "mesh must be a Trimesh, or its vertices in the shape (v, 3); "
            f"got the shape {vertices.shape}."
        )
    if not np.isfinite(vertices).all():
        raise ValueError("mesh has vertices that are NaN or infinite.")
    return vertices
