"""The forms in which `render_views` takes viewpoints and rolls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.viewpoints import check_viewpoints

Viewpoints = ArrayLike | Mapping[Any, ArrayLike]


def viewpoints_by_mesh(viewpoints: Viewpoints, names: list[Any]) -> list[NDArray]:
    """Give each mesh its ``(n, 2)`` viewpoints, from one set for all or one each."""
    if isinstance(viewpoints, Mapping):
        if missing := [name for name in names if name not in viewpoints]:
            raise ValueError(f"viewpoints has no entry for the mesh {missing[0]!r}.")
        sets = [check_viewpoints(viewpoints[name]) for name in names]
    elif (
        isinstance(viewpoints, list | tuple | np.ndarray)
        and len(viewpoints) > 0
        and np.ndim(viewpoints[0]) == 2
    ):
        sets = [check_viewpoints(one_set) for one_set in viewpoints]
    else:
        sets = [check_viewpoints(viewpoints)] * len(names)
    if len(sets) != len(names):
        raise ValueError(f"viewpoints has {len(sets)} sets for {len(names)} meshes.")
    if min(map(len, sets)) == 0:
        raise ValueError("viewpoints is empty; each mesh needs at least one.")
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
