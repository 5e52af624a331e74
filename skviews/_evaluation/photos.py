"""How well a fitted recogniser names a user's own labelled photos."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer import ViewRecognizer
from skviews.recognizer._answers import name_columns

#: An answer above this probability is sure.
SURE = 0.9
N_TOP = 5


class Share(NamedTuple):
    """So many of so many."""

    name: str
    count: int
    total: int


def captures_of(files: Sequence[Path]) -> NDArray:
    """Group the files of a folder that differ only in a last word, as ``7_front.jpg``.

    The word names a camera, so it has no digit: ``IMG_1`` and ``IMG_2`` stay apart.
    """
    names = []
    for file in files:
        capture, _, camera = file.stem.rpartition("_")
        is_named = capture and camera.isalpha()
        names.append(str(file.with_name(f"{capture}_*") if is_named else file))
    return np.array(names)


def measure_photos(
    model: ViewRecognizer, files: Sequence[Path], labels: NDArray, **view: Any
) -> tuple[list[Share], float]:
    """Give the shares of right answers, and the seconds a photo took.

    `view` holds `camera` and `distance`. Photos of objects that the model does not
    have count as strangers.
    """
    model._ask(files[:1], **view)  # So that no time includes compilation.
    start = perf_counter()
    columns = model._ask(files, **view)
    seconds = (perf_counter() - start) / len(files)
    answers = name_columns(columns, model.classes_, model.threshold_)
    ranked = model.classes_[
        np.argsort(-columns["probabilities"], axis=1, kind="stable")
    ]
    hits = ranked.astype(str) == labels[:, None]
    right, known, ours = hits[:, 0], answers["known"], hits.any(axis=1)
    sure = ours & (answers["probability"] > SURE)
    shares = [
        _share("Right", right, ours),
        _share("In the top five", hits[:, :N_TOP].any(axis=1), ours),
        _share(f"Right, above probability {SURE}", right, sure),
        _share("Known, among the right", known, right),
        _share("Wrong, among the known", ~right, known),
        _share("Strangers rejected", ~known, ~ours),
    ]
    captures = captures_of(files)
    _, first, sizes = np.unique(captures, return_index=True, return_counts=True)
    if sizes.max() > 1:
        joint = model._ask(files, groups=captures, **view)["probabilities"][first]
        is_right = model.classes_[joint.argmax(axis=1)].astype(str) == labels[first]
        shares.append(
            _share("Right, a capture's photos together", is_right, ours[first])
        )
    return [share for share in shares if share.total], seconds


def _share(name: str, is_true: NDArray, among: NDArray) -> Share:
    return Share(name, int((is_true & among).sum()), int(among.sum()))
