"""From sightings to detections: each pixel is evidence for one object only."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from skviews._core.viewpoints import angle_between
from skviews._image.boxes import box_iou
from skviews.recognizer._locating.hypotheses import SAME_PLACE
from skviews.recognizer._locating.verifying.sightings import Sighting
from skviews.recognizer._photos.viewpoints import MAX_STD
from skviews.recognizer._scenes.detection import THRESHOLD, Detection

#: A sighting is explained away if better ones fit this share of the pixels that it
#: fits, or if its box is all but the same as one of theirs.
TAKEN, SAME_BOX = 0.4, 0.75
#: LCV's own doubt knows nothing of clutter, so it is multiplied, and degrees are added.
STD_FACTOR, LEAST_STD = 2.0, 1.0


def settle(sightings: list[Sighting], shape: tuple[int, ...]) -> list[Sighting]:
    """Keep, best first, the sightings that no better ones explain away."""
    taken = np.zeros(shape, bool)
    kept: list[Sighting] = []
    boxes = np.empty((0, 4))
    for sighting in sorted(sightings, key=lambda one: -one.score):
        region = taken[sighting.patch.window(shape)]
        claim = sighting.patch.enlarge(sighting.claim, shape)
        if (region & claim).sum() >= TAKEN * claim.sum():
            continue
        if (box_iou(sighting.box, boxes) > SAME_BOX).any():
            continue
        region |= claim
        kept.append(sighting)
        boxes = np.vstack([boxes, sighting.box])
    return kept


def to_detection(
    winner: Sighting, sightings: list[Sighting], shape: tuple[int, ...]
) -> Detection:
    """Report a sighting, with the doubts that its rivals for the place raise."""
    rivals = [one for one in sightings if box_iou(one.box, winner.box) > SAME_PLACE]
    match, score = winner.match, float(expit(winner.score))
    probability, runner_up = _against_other_objects(winner, rivals)
    azimuth, elevation = match.viewpoint.tolist()
    mask = np.zeros(shape, bool)
    mask[winner.patch.window(shape)] = winner.patch.enlarge(winner.cover, shape)
    box = np.rint(winner.box).astype(int).clip(0, np.tile(shape[::-1], 2))
    return Detection(
        match.label,
        probability,
        runner_up,
        score,
        score >= THRESHOLD,
        azimuth,
        elevation,
        math.nan if math.isnan(azimuth) else match.roll,
        math.nan if math.isnan(azimuth) else _viewpoint_std(winner, rivals),
        tuple(box.tolist()),
        mask,
        visible=winner.visible,
    )


def _against_other_objects(
    winner: Sighting, rivals: list[Sighting]
) -> tuple[float, Any]:
    """Give the winner's probability among the objects tried, and the runner-up."""
    best: dict[Any, float] = {}
    for rival in sorted(rivals, key=lambda one: -one.score):
        best.setdefault(rival.match.label, rival.score)
    best.pop(winner.match.label, None)
    return float(softmax([winner.score, *best.values()])[0]), next(iter(best), None)


def _viewpoint_std(winner: Sighting, rivals: list[Sighting]) -> float:
    """Add the scatter of the same object's other fits to the match's own doubt."""
    alike = [one for one in rivals if one.match.label == winner.match.label]
    alike = [winner, *(one for one in alike if one.patch is not winner.patch)]
    alike = [one for one in alike if np.isfinite(one.match.viewpoint[0])]
    viewpoints: NDArray = np.array([one.match.viewpoint for one in alike])
    angles = angle_between(winner.match.viewpoint, viewpoints)
    scatter = softmax([one.score for one in alike]) @ angles**2
    own = STD_FACTOR * winner.match.viewpoint_std + LEAST_STD
    return min(math.sqrt(own**2 + scatter), MAX_STD)
