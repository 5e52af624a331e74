"""BOP's average recall of poses, over the pictures of a data set."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skviews.metrics._pose_errors import mspd, mssd

#: BOP's thresholds, in the object's diameters and in pixels of a picture 640 wide.
THRESHOLDS = {"mssd": 0.05 * np.arange(1, 11), "mspd": 5.0 * np.arange(1, 11)}
REFERENCE_WIDTH = 640
#: An object counts if at least this share of it shows.
MIN_VISIBLE = 0.1


def pose_recall(
    data: Bunch,
    detections: Sequence[Sequence[Any]],
    *,
    measure: Literal["both", "mssd", "mspd"] = "both",
    labels: Collection[str] | None = None,
) -> float:
    """Measure the share of objects whose pose is found, averaged over BOP's thresholds.

    Objects count if they are at least a tenth visible. Where a picture has k of one
    name, the k detections of that name with the highest scores are matched to them,
    best first. The thresholds are 5% to 50% of the object's diameter for `mssd`, and 5
    to 50 pixels in 640 of the picture's width for `mspd`. BOP's own average recall
    also includes VSD, which needs depth pictures, so it is a different figure.

    Parameters
    ----------
    data : sklearn.utils.Bunch
        The truth, from :func:`~skviews.datasets.load_bop`.
    detections : sequence of sequences of Detection
        What was found in each picture: anything with `label`, `pose` and `score`.
    measure : {"both", "mssd", "mspd"}, default="both"
        One error's average recall, or the mean of the two.
    labels : collection of str, optional
        The objects to count; all by default.

    Returns
    -------
    float
        The recall, from 0 to 1.

    See Also
    --------
    mssd, mspd : The errors of one pose.
    """
    if measure not in ("both", *THRESHOLDS):
        raise ValueError(f'measure must be "both", "mssd" or "mspd"; got {measure!r}.')
    if len(detections) != len(data.images):
        raise ValueError(
            f"detections has {len(detections)} entries for {len(data.images)} "
            "pictures; it needs a list for each, empty where nothing was found."
        )
    labels = [labels] if isinstance(labels, str) else labels
    _check_names([each.label for found in detections for each in found], labels, data)
    hits, total = [], 0
    for index, found in enumerate(detections):
        counts = ~(data.visible[index] < MIN_VISIBLE)  # NaN, for unknown, counts.
        for label in np.unique(data.target[index][counts]).tolist():
            if labels is not None and label not in labels:
                continue
            truths = data.poses[index][counts & (data.target[index] == label)]
            own = [each for each in found if each.label == label]
            best = sorted(own, key=lambda each: -each.score)[: len(truths)]
            total += len(truths)
            for name in THRESHOLDS if measure == "both" else [measure]:
                errors = [
                    [_error(name, data, index, truth, each) for truth in truths]
                    for each in best
                ]
                hits.append(
                    np.mean([_match(errors, limit) for limit in THRESHOLDS[name]])
                )
    if total == 0:
        raise ValueError("data holds no true pose of an object that is to be counted.")
    return float(sum(hits) / total / (len(THRESHOLDS) if measure == "both" else 1))


def _check_names(found: list, labels: Collection[str] | None, data: Bunch) -> None:
    """Refuse names that could only give a recall of 0."""
    example = f"its objects have names like {next(iter(data.meshes))!r}."
    if unknown := [
        name for name in (() if labels is None else labels) if name not in data.meshes
    ]:
        raise ValueError(f"labels has {unknown[0]!r}, which data lacks; {example}")
    if found and data.meshes.keys().isdisjoint(found):
        raise ValueError(
            f"No detection's label, such as {found[0]!r}, is in data; {example}"
        )


def _error(name: str, data: Bunch, index: int, truth: NDArray, detection: Any) -> float:
    """Give a detection's error in the units of `THRESHOLDS`."""
    label, pose = detection.label, detection.pose
    vertices, symmetries = data.vertices[label], data.symmetries[label]
    if name == "mssd":
        return mssd(truth, pose, vertices, symmetries) / data.diameters[label]
    pixels = mspd(truth, pose, vertices, data.cameras[index], symmetries)
    return pixels * REFERENCE_WIDTH / data.shapes[index][1]


def _match(errors: list[list[float]], threshold: float) -> int:
    """Count matches, as each detection in turn takes the nearest truth that is free."""
    taken: set[int] = set()
    for row in errors:
        error, truth = min((e, i) for i, e in enumerate(row) if i not in taken)
        if error < threshold:
            taken.add(truth)
    return len(taken)
