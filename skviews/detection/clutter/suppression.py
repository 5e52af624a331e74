"""Non-maximum suppression, in which each pixel counts for one object only."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from skviews.detection.clutter import views
from skviews.detection.clutter.candidates import Candidate

#: A candidate is suppressed if better ones show in this share of its visible part.
TAKEN = 0.4
#: Another pose of the same object counts as possible within these log odds.
POSSIBLE = 1.5


@dataclass(eq=False)
class Finding:
    """The best candidate at a place, and those that it suppressed."""

    candidate: Candidate
    #: The best first.
    rivals: list[Candidate] = field(default_factory=list)

    def weigh_objects(self) -> tuple[float, float, int | None]:
        """Give its probability among the objects, that among all, and the runner-up."""
        best: dict[int, float] = {}
        for each in (self.candidate, *self.rivals):
            best.setdefault(each.code, each.odds)
        logits = list(best.values())
        score = np.exp(logits[0] - logsumexp([0, *logits]))
        return float(softmax(logits)[0]), float(score), [*best, None][1]

    def look_alikes(self) -> list[Candidate]:
        """Give the poses of its object that fit about as well, its own first."""
        best = self.candidate
        own = (each for each in self.rivals if each.code == best.code)
        return [best, *(each for each in own if each.odds > best.odds - POSSIBLE)]


def suppress(candidates: Sequence[Candidate]) -> list[Finding]:
    """Keep, best first, the candidates that no better ones explain away."""
    findings: list[Finding] = []
    for each in sorted(candidates, key=lambda each: -each.odds):
        shown = each.comparison.shown()
        near = [other for other in findings if _may_overlap(each, other.candidate)]
        shared = [np.vdot(shown, _seen_from(each, other.candidate)) for other in near]
        if sum(shared) <= TAKEN * shown.sum():
            findings.append(Finding(each))
        else:
            near[np.argmax(shared)].rivals.append(each)
    return findings


def _may_overlap(one: Candidate, other: Candidate) -> bool:
    (x, y, radius), (u, v, second) = one.circle, other.circle
    return bool(np.hypot(x - u, y - v) < radius + second)


def _seen_from(one: Candidate, other: Candidate) -> NDArray:
    """Give where the `other` candidate shows, in the cells of the first."""
    middle = (views.CELL - 1) / 2
    cells = np.array([[views.CELL, 0, middle], [0, views.CELL, middle], [0, 0, 1]])
    warp = np.linalg.solve(one.to_picture @ cells, other.to_picture @ cells)
    return cv2.warpPerspective(
        other.comparison.shown(), warp, one.comparison.alpha.shape
    )
