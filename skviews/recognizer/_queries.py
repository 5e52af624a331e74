"""The arguments that come with pictures to be recognised, and the work they make."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.labels import members
from skviews._core.parallel import map_items
from skviews._io.sources import Pictures, check_one_each, map_parts, take_pictures
from skviews.geometry import Camera, check_camera
from skviews.recognizer._answers import Answer, Answerer, Columns, PhotoAnswerer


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
    answerer: Answerer,
    pictures: Pictures,
    cameras: list,
    groups: Any,
    *,
    with_poses: bool,
    **work: Any,
) -> Columns:
    """Give a row for each picture, in their order."""
    if groups is not None:
        indices = _group_members(groups, pictures)
    elif isinstance(answerer, PhotoAnswerer):  # It classifies a chunk at a time.
        each_alone = partial(_answer_each, answerer, with_poses)
        return _joined(map_parts(each_alone, pictures, cameras, **work))
    else:  # A search among meshes is long enough to be a task of its own.
        indices = list(np.arange(len(pictures))[:, None])
    tasks = [(take_pictures(pictures, g), [cameras[i] for i in g]) for g in indices]
    together = partial(_answer_group, answerer, with_poses)
    columns = _joined(map_items(together, tasks, **work))
    order = np.argsort(np.concatenate(indices))
    return {name: column[order] for name, column in columns.items()}


def name_columns(columns: Columns, classes: NDArray, threshold: float) -> Columns:
    """Name the best two classes, and tell whether the first is known."""
    probabilities, scores = columns["probabilities"], columns["score"]
    ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    names = classes[ranked]
    return {
        "label": names[:, 0],
        "probability": probabilities.max(axis=1),
        "runner_up": names[:, 1] if len(classes) > 1 else np.full(len(names), None),
        "score": scores,
        "known": scores >= threshold,
    }


def _answer_each(
    answerer: Answerer, with_poses: bool, pictures: Pictures, cameras: list
) -> Columns:
    answers = answerer.each_alone(pictures, cameras)
    return _joined(_columns(answer, with_poses) for answer in answers)


def _answer_group(answerer: Answerer, with_poses: bool, group: tuple) -> Columns:
    return _columns(answerer.together(*group), with_poses)


def _columns(answer: Answer, with_poses: bool) -> Columns:
    poses = answer.find_poses() if with_poses else {}
    return {"probabilities": answer.probabilities, "score": answer.scores} | poses


def _joined(answers: Iterable[Columns]) -> Columns:
    """Put the rows of several answers one after another."""
    parts = list(answers)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _group_members(groups: ArrayLike, pictures: Pictures) -> list[NDArray]:
    """List the pictures of each group."""
    if np.ndim(groups) != 1:
        raise ValueError(
            f"groups must have one entry for each picture; got the shape "
            f"{np.shape(groups)}."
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
