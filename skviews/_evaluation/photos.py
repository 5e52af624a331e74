"""How well a fitted recogniser names a user's own labelled photos."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer import ViewRecognizer

#: An answer above this probability is sure.
SURE = 0.9
N_TOP = 5


class Share(NamedTuple):
    """So many of so many."""

    name: str
    part: int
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
    model.predict(files[:1], **view)  # So that no time includes compilation.
    start = perf_counter()
    probabilities, scores = model.predict_proba(files, **view, return_score=True)
    seconds = (perf_counter() - start) / len(files)
    hits = _hits(model, probabilities, labels)
    right, known = hits[:, 0], scores >= model.threshold_
    ours = np.isin(labels, model.classes_.astype(str))
    sure = ours & (probabilities.max(axis=1) > SURE)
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
        joint = model.predict_proba(files, **view, groups=captures)
        right = _hits(model, joint, labels)[first, 0]
        shares.append(_share("Right, a capture's photos together", right, ours[first]))
    return [share for share in shares if share.total], seconds


def _hits(model: ViewRecognizer, probabilities: Any, labels: NDArray) -> NDArray:
    """Tell for each photo which of its answers, the likeliest first, is the truth."""
    ranked = model.classes_[np.argsort(-probabilities, axis=1, kind="stable")]
    return ranked.astype(str) == labels[:, None]


def _share(name: str, is_true: Any, among: NDArray) -> Share:
    return Share(name, int((is_true & among).sum()), int(among.sum()))
