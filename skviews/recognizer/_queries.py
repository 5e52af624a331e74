"""The arguments that come with pictures to be recognised, and the work they make."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.labels import members
from skviews._core.parallel import map_items
from skviews._core.sources import PictureList, Pictures, check_one_each, map_parts
from skviews.geometry import Camera, check_camera
from skviews.recognizer._answers import Answerer, Columns, joined


def check_cameras(camera: Any, pictures: Pictures) -> list[Camera | None]:
    """Give each picture its camera, from one for all or a list of one for each."""
    if camera is None:
        return [None] * len(pictures)
    is_sequence = isinstance(camera, list | tuple | np.ndarray) and np.iterable(camera)
    if is_sequence and any(isinstance(c, Camera) or np.ndim(c) == 2 for c in camera):
        check_one_each(camera, pictures, "camera")
        return [check_camera(each) for each in camera]
    return [check_camera(camera)] * len(pictures)


def answer_all(
    answerer: Answerer, pictures: Pictures, cameras: list, groups: Any, **work: Any
) -> Columns:
    """Give a row for each picture, in their order."""
    if groups is None:
        return joined(list(map_parts(answerer.each_alone, pictures, cameras, **work)))
    indices = _group_members(groups, pictures)
    pictures = PictureList(pictures) if isinstance(pictures, np.ndarray) else pictures
    tasks = [[(pictures[i : i + 1], cameras[i]) for i in group] for group in indices]
    columns = joined(list(map_items(answerer.together, tasks, holds_gil=True, **work)))
    order = np.argsort(np.concatenate(indices))
    return {name: column[order] for name, column in columns.items()}


def _group_members(groups: ArrayLike, pictures: Pictures) -> list[NDArray]:
    """List the pictures of each group."""
    if np.ndim(groups) != 1:
        raise ValueError(
            f"groups must have one entry for each picture; got the shape {np.shape(groups)}."
        )
    entries = np.asarray(groups, dtype=object).tolist()
    check_one_each(entries, pictures, "groups")
    if any(entry is None or entry != entry for entry in entries):
        raise ValueError(
            "groups contains None or NaN. Give a picture that stands alone an entry "
            "of its own."
        )
    numbers: dict[Any, int] = {}
    return members(np.array([numbers.setdefault(e, len(numbers)) for e in entries]))
