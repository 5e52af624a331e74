"""How well a recogniser finds the objects and poses of a data set in BOP's layout."""

import csv
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skviews._core.parallel import map_items
from skviews._evaluation.photos import Share
from skviews._image.boxes import box_iou
from skviews.geometry import transform_points
from skviews.metrics import pose_recall
from skviews.recognizer import ViewRecognizer

#: Pose recall takes each object's best detection, however doubtful, down to this.
LEAST_SCORE = 0.01
#: An object should be found if this share of it shows.
MOSTLY_VISIBLE = 0.7
#: A detection is of a true object if their boxes have this intersection over union.
LEAST_OVERLAP = 0.5


class Found(NamedTuple):
    """A detection without its mask, which would fill the memory."""

    label: str
    score: float
    box: tuple[int, int, int, int]
    pose: NDArray


class Scene(NamedTuple):
    """What was found in one picture, and how long that took."""

    found: list[Found]
    seconds: float


def annotated_meshes(data: Bunch) -> dict[str, Any]:
    """Give the meshes that have a true pose somewhere; all, if none is published."""
    names = {name for target in data.target for name in target.tolist()}
    return {k: mesh for k, mesh in data.meshes.items() if k in names or not names}


def locate_all(
    model: ViewRecognizer, data: Bunch, threshold: float, distance: Any, **work: Any
) -> list[Scene]:
    """Search each picture with its own camera. `work` is for `map_items`."""
    options = {"threshold": min(threshold, LEAST_SCORE), "distance": distance}
    locate = partial(_locate, model, options)
    pictures = list(zip(data.images, data.cameras, strict=True))
    locate(pictures[0])  # So that no time includes compilation.
    return list(map_items(locate, pictures, **work))


def pose_recalls(data: Bunch, scenes: Sequence[Scene]) -> dict[str, float]:
    """Give the pose recall, and the two average recalls of which it is the mean."""
    found = [scene.found for scene in scenes]
    by_surface = pose_recall(data, found, measure="mssd")
    by_projection = pose_recall(data, found, measure="mspd")
    both = (by_surface + by_projection) / 2
    return {"Pose recall": both, "MSSD": by_surface, "MSPD": by_projection}


def detection_shares(
    data: Bunch, scenes: Sequence[Scene], threshold: float
) -> list[Share]:
    """Give the share of mostly visible objects that are found, and the precision."""
    n_reported, taken = 0, []
    for index, scene in enumerate(scenes):
        reported = [each for each in scene.found if each.score >= threshold]
        n_reported += len(reported)
        taken.append(_match(reported, data.target[index], _true_boxes(data, index)))
    is_found = np.concatenate(taken)
    counts = ~(np.concatenate(data.visible) < MOSTLY_VISIBLE)  # NaN counts.
    name = f"Found, where {MOSTLY_VISIBLE:.0%} shows"
    return [
        Share(name, int(is_found[counts].sum()), int(counts.sum())),
        Share("Precision", int(is_found.sum()), n_reported),
    ]


def write_results(data: Bunch, scenes: Sequence[Scene], path: Path) -> None:
    """Write every detection as a line of BOP's results CSV."""
    with path.open("w", newline="", encoding="ascii") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["scene_id", "im_id", "obj_id", "score", "R", "t", "time"])
        for *ids, scene in zip(data.scene_ids, data.image_ids, scenes, strict=True):
            for label, score, _, pose in scene.found:
                numbers = [score], pose[:3, :3].flat, pose[:3, 3], [scene.seconds]
                cells = (" ".join(f"{x:.9g}" for x in each) for each in numbers)
                table.writerow([*ids, data.object_ids[label], *cells])


def _locate(model: ViewRecognizer, options: dict[str, Any], picture: tuple) -> Scene:
    start, (file, camera) = perf_counter(), picture
    detections = model.locate(file, camera=camera, **options)
    found = [Found(str(d.label), d.score, d.box, d.pose) for d in detections]
    return Scene(found, perf_counter() - start)


def _true_boxes(data: Bunch, index: int) -> NDArray:
    """Give the box of each mesh in its true pose, hidden parts included."""
    boxes = np.empty((len(data.target[index]), 4))
    for i, label in enumerate(data.target[index]):
        points = transform_points(data.poses[index][i], data.vertices[label])
        pixels = data.cameras[index].project(points) + 0.5
        boxes[i] = *pixels.min(axis=0), *pixels.max(axis=0)
    return boxes.clip(0, np.tile(data.shapes[index][::-1], 2))


def _match(found: Sequence[Found], labels: NDArray, boxes: NDArray) -> NDArray:
    """Tell which true objects are found. Each detection, best first, takes one."""
    is_taken = np.zeros(len(labels), bool)
    for each in sorted(found, key=lambda each: -each.score):
        overlaps = np.nan_to_num(box_iou(each.box, boxes))
        overlaps[is_taken | (labels != each.label)] = 0
        if overlaps.max(initial=0) >= LEAST_OVERLAP:
            is_taken[overlaps.argmax()] = True
    return is_taken
