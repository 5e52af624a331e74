"""The forms in which `render_views` takes viewpoints, rolls and poses."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.viewpoints import check_viewpoints
from skviews.geometry import check_poses

#: One set for all meshes, or a list or dict with a set for each.
Sets = ArrayLike | Mapping[Any, ArrayLike]


def viewpoints_by_mesh(viewpoints: Sets, names: list[Any]) -> list[NDArray]:
    """Give each mesh its ``(n, 2)`` viewpoints."""
    return _by_mesh(viewpoints, names, "viewpoints", check_viewpoints, ndim=2)


def poses_by_mesh(poses: Sets, names: list[Any]) -> list[NDArray]:
    """Give each mesh its ``(n, 4, 4)`` poses."""
    return _by_mesh(poses, names, "poses", check_poses, ndim=3)


def _by_mesh(
    given: Sets, names: list[Any], what: str, check: Callable[[Any], NDArray], ndim: int
) -> list[NDArray]:
    """Check each mesh's set, which has `ndim` dimensions."""
    if isinstance(given, Mapping):
        if missing := [name for name in names if name not in given]:
            raise ValueError(f"{what} has no entry for the mesh {missing[0]!r}.")
        sets = [check(given[name]) for name in names]
    elif (
        isinstance(given, list | tuple | np.ndarray)
        and len(given) > 0
        and np.ndim(given[0]) == ndim
    ):
        sets = [check(one_set) for one_set in given]
    else:
        sets = [check(given)] * len(names)
    if len(sets) != len(names):
        raise ValueError(f"{what} has {len(sets)} sets for {len(names)} meshes.")
    if min(map(len, sets)) == 0:
        raise ValueError(f"{what} is empty; each mesh needs at least one.")
    return sets


def roll_by_picture(roll: ArrayLike, counts: list[int]) -> NDArray:
    """Give each picture its roll, for meshes with `counts` viewpoints."""
    angles = np.array(roll, dtype=np.float64).ravel()
    if len(angles) not in (1, sum(counts)) and {len(angles)} != set(counts):
        raise ValueError(
            f"roll has {len(angles)} angles for {sum(counts)} pictures; it needs one "
            "for all, one for each viewpoint, or one for each picture."
        )
    if not np.isfinite(angles).all():
        raise ValueError("roll contains NaN or infinity.")
    return np.resize(angles, sum(counts))
