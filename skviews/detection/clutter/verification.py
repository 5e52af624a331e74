"""Which finished candidates are really there. Each pixel counts for one object only."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logsumexp, softmax

from skviews.detection.clutter import comparison, views
from skviews.detection.clutter.candidates import Candidate

F = np.float32

#: What `measure` gives.
MEASURES = (
    "odds",
    "in place",
    "motion",
    "visible",
    "edges",
    "texture",
    "proposal",
    "constant",
)
#: A candidate is suppressed if better ones show in this share of its visible part.
TAKEN = 0.4
#: Another pose of the same object counts as possible within these log odds.
POSSIBLE = 1.5


@dataclass(eq=False)
class Finding:
    """The best candidate at a place, and those that it suppressed."""

    candidate: Candidate
    #: The log odds that it is there, against clutter.
    odds: float
    rivals: list[tuple[Candidate, float]] = field(default_factory=list)

    def weigh_objects(self) -> tuple[float, float, int | None]:
        """Give its probability among the objects, that among all, and the runner-up."""
        best = {self.candidate.code: self.odds}
        for each, odds in self.rivals:
            best.setdefault(each.code, odds)
        codes, logits = list(best), list(best.values())
        score = np.exp(self.odds - logsumexp([0, *logits]))
        return float(softmax(logits)[0]), float(score), [*codes, None][1]

    def look_alikes(self) -> list[Candidate]:
        """Give the poses of its object that fit about as well, its own first."""
        return [self.candidate] + [
            each
            for each, odds in self.rivals
            if each.code == self.candidate.code and odds > self.odds - POSSIBLE
        ]


def measure(candidate: Candidate) -> NDArray:
    """Give the `MEASURES` of a finished candidate."""
    cells, alpha = candidate.comparison
    shown = _shown(candidate)
    in_place = np.vdot(alpha, expit(cells[..., comparison.IN_PLACE])) / (
        shown.sum() + 1
    )
    return np.array(
        [
            candidate.odds,
            in_place,
            np.log(candidate.motion + 0.002),
            candidate.visible,
            *_gradient_agreement(candidate, shown),
            candidate.proposal.score,
            1,
        ]
    )


def suppress(candidates: Sequence[Candidate], odds: Sequence[float]) -> list[Finding]:
    """Keep, best first, the candidates that no better ones explain away."""
    findings: list[Finding] = []
    for each, own in sorted(
        zip(candidates, odds, strict=True), key=lambda pair: -pair[1]
    ):
        shown = _shown(each)
        near = [other for other in findings if _may_overlap(each, other.candidate)]
        shared = [np.vdot(shown, _seen_from(each, other.candidate)) for other in near]
        if sum(shared) <= TAKEN * shown.sum():
            findings.append(Finding(each, own))
        else:
            near[np.argmax(shared)].rivals.append((each, own))
    return findings


def explained_share(candidate: Candidate, others: Sequence[Candidate]) -> float:
    """Give the share of a candidate that is hidden behind others, or out of frame."""
    alpha = candidate.comparison.alpha
    in_front = 1 - views.cell_means(candidate.pixels[..., 3] / F(255))
    for other in others:
        if other is not candidate and _may_overlap(candidate, other):
            in_front = np.maximum(in_front, _seen_from(candidate, other))
    return float(np.vdot(alpha - _shown(candidate), in_front) / alpha.sum())


def _shown(candidate: Candidate) -> NDArray:
    """Give the share of each cell in which the candidate shows."""
    cells, alpha = candidate.comparison
    return alpha * expit(cells[..., comparison.VISIBLE])


def _may_overlap(one: Candidate, other: Candidate) -> bool:
    (x, y, radius), (u, v, second) = one.circle, other.circle
    return bool(np.hypot(x - u, y - v) < radius + second)


def _seen_from(one: Candidate, other: Candidate) -> NDArray:
    """Give `_shown` of the `other` candidate, in the cells of the first."""
    middle = (views.CELL - 1) / 2
    cells = np.array([[views.CELL, 0, middle], [0, views.CELL, middle], [0, 0, 1]])
    warp = np.linalg.solve(one.to_picture @ cells, other.to_picture @ cells)
    return cv2.warpPerspective(_shown(other), warp, one.comparison.alpha.shape)


def _gradient_agreement(candidate: Candidate, shown: NDArray) -> tuple[float, float]:
    """Compare gradients where the view shows: along its outline, and in its colours."""
    view, side = candidate.view, len(candidate.view)
    spread = cv2.blur(shown, (3, 3)) / (
        cv2.blur(candidate.comparison.alpha, (3, 3)) + F(1e-3)
    )
    weights = cv2.resize(spread, (side, side))
    photo = _gradients(candidate.pixels[..., :3] * (views.COLOR_GAIN / 255))
    alpha = view[..., views.ALPHA].copy()
    outline = _gradients(alpha)
    along = (photo * outline.conj()).real ** 2 @ np.ones(3, F)
    energy = (abs(photo) ** 2 @ np.ones(3, F) + F(0.01)) * (
        abs(outline[..., 0]) + F(1e-3)
    )
    edges = np.vdot(weights, along / energy) / (np.vdot(weights, abs(outline)) + 1)
    inside = np.sqrt(weights * cv2.erode(alpha, np.ones((5, 5))))[..., None]
    own, seen = (
        inside * g / np.sqrt(abs(g) + F(0.05))
        for g in (_gradients(view[..., views.COLOR]), photo)
    )
    strength = np.vdot(own, own).real
    cosine = np.vdot(own, seen).real / np.sqrt(
        strength * np.vdot(seen, seen).real + 1e-6
    )
    return float(edges), float(
        (cosine - 0.4) * strength / (strength + 0.02 * inside.sum() + 1)
    )


def _gradients(planes: NDArray) -> NDArray:
    """Give ``(h, w, c)`` gradients as x + iy."""
    smooth = cv2.GaussianBlur(np.ascontiguousarray(planes), (3, 3), 0.7)
    x, y = (cv2.Scharr(smooth, -1, *d, scale=1 / 32) for d in ((1, 0), (0, 1)))
    return np.atleast_3d(x + np.complex64(1j) * y)
