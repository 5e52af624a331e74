"""A hypothesis refined by LCV, and the final score of the view that it synthesises."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._image.boxes import box_of
from skviews.lcv import Match
from skviews.recognizer._locating import weights
from skviews.recognizer._locating.hypotheses import Hypotheses
from skviews.recognizer._locating.scene import Scene
from skviews.recognizer._locating.verifying.comparison import MIN_AREA, Comparison
from skviews.recognizer._locating.verifying.patches import Patch
from skviews.recognizer._matcher import ViewMatcher

#: The scene is blank where less than this share of an outline lies on any edge.
BLANK = 0.01
#: The least share of an object that must lie in the frame.
MIN_FRAMED = 0.45
#: The coverage from which a pixel counts for the box, low enough for thin parts.
BOXED = 0.3
#: The agreement of colours from which a patch of an object is taken to show.
FITS = 0.3


@dataclass(frozen=True, eq=False)
class Sighting:
    """An object that may be in the scene."""

    match: Match
    patch: Patch
    #: How much of each pixel of the patch it covers, and where it also fits well.
    cover: NDArray
    claim: NDArray
    evidence: dict[str, float]
    #: The log odds that it is there.
    score: float

    @property
    def visible(self) -> float:
        """The share of it that is in the frame and has about its colours."""
        fits = cv2.blur(self.claim, (5, 5)) > FITS * cv2.blur(self.cover, (5, 5))
        return float(np.vdot(self.cover, fits) / self.cover.sum())

    @property
    def box(self) -> NDArray:
        """Its box in the user's picture, which it may overhang."""
        box = np.array(box_of(self.cover >= min(BOXED, self.cover.max())))
        return self.patch.step * box + np.tile(self.patch.corner, 2)


def verify(
    scene: Scene, lcv: ViewMatcher, found: Hypotheses, index: int
) -> Sighting | None:
    """Judge one hypothesis; None if it lies on nothing, or mostly out of the frame."""
    patch = Patch.around(scene, found.boxes[index], abs(found.poses[index]))
    if min(patch.box[2:] - patch.box[:2]) < 2:
        return None
    match = lcv.match(
        _pixels(patch),
        near=int(found.views[index]),
        roll=found.rolls[index],
        box=patch.box,
        loss="robust",
    )
    paint, cover = 255 * match.paint, match.coverage
    if (cover * patch.framed).sum() < max(MIN_AREA, MIN_FRAMED * cover.sum()):
        return None
    comparison = Comparison(patch.planes, patch.framed, paint, cover)
    light = comparison.light.strangeness(in_colour=len(paint) == 3)
    evidence = {name: float(values[index]) for name, values in found.evidence.items()}
    evidence |= {name: float(value) for name, value in light.items()}
    evidence |= comparison.evidence()
    if evidence["all edged"] < BLANK:
        return None
    score = float(weights.weigh(evidence, weights.FINAL))
    claim = cover * patch.framed * comparison.agreement
    return Sighting(match, patch, cover, claim, evidence, score)


def with_viewpoint(sighting: Sighting, lcv: ViewMatcher) -> Sighting:
    """Give angles to what a view without any found, if other views of it have them."""
    patch = sighting.patch
    match = lcv.with_viewpoint(
        sighting.match, _pixels(patch), box=patch.box, loss="robust"
    )
    return replace(sighting, match=match)


def _pixels(patch: Patch) -> NDArray:
    return np.rint(patch.planes).astype(np.uint8).transpose(1, 2, 0)
