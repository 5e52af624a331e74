"""The path of a picture past a catalogue of meshes: propose, retrieve, refine, verify.

Each step passes on fewer hypotheses, and a clear case leaves early.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skviews.detection import verification
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.proposals import propose_inside, propose_windows
from skviews.detection.relighting import Relighter
from skviews.detection.retrieval import Matches, Retriever, Start, beyond
from skviews.detection.verification import Verifier
from skviews.detection.weights import Weights
from skviews.detection.windows import FINE, Picture, Window
from skviews.pose.gauss_newton import NEARNESS
from skviews.pose.refinement import fit_edges

Distance = tuple[float, float] | None


class Shortlist(NamedTuple):
    """Which templates are refined."""

    #: How much less similar than the best an object may be; the least and most objects.
    margin: float
    least: int
    most: int
    #: The most poses of one object, the share of its margin that they may use, and the
    #: degrees between them.
    poses: int
    pose_share: float
    apart: float


FIRST_LOOK = Shortlist(0.12, 3, 16, 3, 0.5, 20)
#: A clean picture shows the small differences between like parts, and like poses.
WIDER, DEEPER = Shortlist(0.15, 3, 32, 2, 0.5, 20), Shortlist(0.15, 1, 6, 12, 1.0, 8)

#: A hypothesis's measures: the verifier's, and what retrieval says.
MEASURES = (*verification.MEASURES, "similarity", "other poses")
EDGES, SIMILARITY = MEASURES.index("edges"), MEASURES.index("similarity")
#: The search along each edge's normal, step by step, in pixels: from a template, from
#: a fitted pose, and in the fine pixels.
FROM_TEMPLATE = np.array([3, 3, 2.5, 2, 1.5])
FROM_FIT, IN_FINE = np.array([2, 1.5, 1.5, 1]), np.array([1.5, 1, 1, 0.7])
#: Rivals within this log likelihood of the best make a close call. So many are kept.
CLOSE, N_FINALISTS = 5.0, 8
#: A window this similar to a template is searched without looking inside it, and
#: a window inside must be more similar by this much.
LIKE_KNOWN, CLEARLY = 0.77, 0.03
#: The weights know only strangers that are like the catalogue's objects. Under this
#: sharpness the network sees no object, and under this similarity none like these. The
#: log odds then fall, by so much where either is 0.
VAGUE, UNLIKE, STRANGER_ODDS = 0.27, 0.5, -20.0
#: A fitted distance is uncertain by this share.
DISTANCE_STD = 0.015


@dataclass(eq=False)
class Search:
    """The hypotheses about one picture."""

    retriever: Retriever
    weights: Weights
    matches: Matches
    verifier: Verifier
    distance: Distance = None
    #: The likeliest first.
    hypotheses: list[Hypothesis] = field(default_factory=list)
    tried: set[Start] = field(default_factory=set)

    @classmethod
    def first_look(
        cls,
        retriever: Retriever,
        weights: Weights,
        picture: Picture,
        distance: Distance = None,
    ) -> Self:
        """Choose the window most like a known object, and try its best templates."""
        windows = propose_windows(picture) or [Window.from_box(picture, picture.frame)]
        matches = max((retriever.match(w, distance) for w in windows), key=_promise)
        if matches.best.max() < LIKE_KNOWN:
            inside = [
                retriever.match(w, distance) for w in propose_inside(matches.window)
            ]
            better = [m for m in inside if _promise(m) > _promise(matches) + CLEARLY]
            matches = better[0] if better else matches
        search = cls(retriever, weights, matches, Verifier(matches.window), distance)
        search.extend(FIRST_LOOK, np.argsort(-matches.best, kind="stable"))
        return search

    def second_look(self) -> None:
        """Settle a close call by better poses, and a clean picture's by its pixels."""
        if finalists := self.last_finalists():
            logits = self.close_call_measures(finalists) @ self.weights.close_call
            self.rank(finalists, logits - logits.max() + finalists[0].logit)

    def rank(self, hypotheses: Sequence[Hypothesis], logits: NDArray) -> None:
        """Give some hypotheses new log likelihoods."""
        for each, logit in zip(hypotheses, logits.tolist(), strict=True):
            each.logit = logit
        self._sort()

    def last_finalists(self) -> list[Hypothesis]:
        """Refine a close call further, and give those left for the pixels to decide."""
        if self.is_clean and self.finalists(2 * CLOSE):
            self.extend(WIDER, np.argsort(-self.matches.best, kind="stable"))
            self.extend(DEEPER, np.argsort(-self.logits(), kind="stable"))
            self._try_in_best_pose(np.argsort(-self.matches.best)[: WIDER.most])
        for each in self.finalists():
            self.verify(each)
        self._sort()
        return self.finalists(2 * CLOSE) if self.is_clean else []

    @property
    def is_clean(self) -> bool:
        """Whether the picture is fit to be compared pixel by pixel.

        In a poorer one, gloss and shadow outweigh the details that the network misses.
        """
        return bool(self.matches.window.sharpness > self.weights.clean)

    def finalists(self, gap: float = CLOSE) -> list[Hypothesis]:
        """Give those close to the best, at most two an object; none without a rival."""
        close, counts = [], Counter[int]()
        for each in self.hypotheses:
            counts[each.code] += 1
            if counts[each.code] <= 2 and each.logit > self.hypotheses[0].logit - gap:
                close.append(each)
        return close[:N_FINALISTS] if len({each.code for each in close}) > 1 else []

    def best_of(self, code: int) -> Hypothesis:
        """Give an object's likeliest pose, refining some if the shortlist had none."""
        if all(each.code != code for each in self.hypotheses):
            self.extend(FIRST_LOOK, np.array([code]))
        return next(each for each in self.hypotheses if each.code == code)

    def logits(self) -> NDArray:
        """Give each object's log likelihood.

        An object that was not refined ranks behind the finalists, by its templates.
        """
        gaps = (self.matches.best.max() - self.matches.best).astype(np.float64)
        slope = 2 * self.weights.ranking[SIMILARITY]
        logits = self.hypotheses[0].logit - CLOSE - slope * gaps
        for each in reversed(self.hypotheses):
            logits[each.code] = each.logit
        return logits

    def presence(self, hypothesis: Hypothesis) -> float:
        """Give the log odds that the picture shows this object, and not a stranger."""
        odds = self.presence_measures(hypothesis) @ self.weights.presence
        shares = self.matches.window.sharpness / VAGUE, hypothesis.similarity / UNLIKE
        odds += STRANGER_ODDS * (1 - min(*shares, 1))
        return float(odds + hypothesis.distance_odds)

    def presence_measures(self, hypothesis: Hypothesis) -> NDArray:
        """Give what `presence` weighs: nothing that depends on the other objects."""
        return np.r_[
            hypothesis.measures[: SIMILARITY + 1], self.matches.window.sharpness, 1
        ]

    def close_call_measures(self, finalists: Sequence[Hypothesis]) -> NDArray:
        """Give each finalist's log likelihood so far, and its relit measures."""
        relighter, rows = Relighter(self.matches.window), []
        for each in finalists:
            polish(each, 1)
            relighter.align(each, 2)
            rows.append([each.logit, *relighter.measure(each)])
        return np.array(rows)

    def extend(self, shortlist: Shortlist, codes: NDArray) -> None:
        """Refine and verify more templates, of objects in the order of `codes`."""
        codes = codes[: shortlist.most]
        similarities = self.matches.best[codes]
        margins = (similarities - similarities.max() + shortlist.margin).clip(0)
        distance = self.hypotheses[0].pose[2, 3] if self.hypotheses else 1 / NEARNESS
        for rank, code in enumerate(codes.tolist()):
            if margins[rank] == 0 and rank >= shortlist.least:
                continue
            margin = shortlist.pose_share * margins[rank]
            for start in self.retriever.starts(
                self.matches, code, shortlist.poses, margin, shortlist.apart
            ):
                if start not in self.tried:
                    self.tried.add(start)
                    self._try(self.retriever.place(self.matches, start, distance))
        self._sort()

    def _try_in_best_pose(self, codes: NDArray) -> None:
        """Put other meshes in the best one's place: variants of a part share axes."""
        best = self.hypotheses[0]
        for code in codes[codes != best.code].tolist():
            placed = best.window, best.pose.copy(), best.intrinsics.copy()
            scores = self.matches.best[code], self.matches.other_poses[code]
            self._try(Hypothesis(code, self.retriever.models[code], *placed, *scores))
        self._sort()

    def _try(self, hypothesis: Hypothesis) -> None:
        edges, geometry = hypothesis.render(0.5)[1], hypothesis.window.geometry
        hypothesis.refine(fit_edges, edges, geometry, FROM_TEMPLATE, 100)
        self.verify(hypothesis)
        self.hypotheses.append(hypothesis)

    def verify(self, hypothesis: Hypothesis) -> None:
        """Render and measure a hypothesis, and refine it further with that render."""
        buffers, edges = hypothesis.render()
        retrieval = hypothesis.similarity, hypothesis.other_poses
        fit = self.verifier.measure(buffers, edges)
        hypothesis.measures = np.array([*fit, *retrieval])
        if hypothesis.model.has_colors:
            colors = hypothesis.model.shape.colors
            hypothesis.color_odds = self.verifier.color_odds(buffers, colors)
        hypothesis.refine(fit_edges, edges, hypothesis.window.geometry, FROM_FIT, 150)
        if self.distance is not None:
            excess = beyond(hypothesis.distance, self.distance) / DISTANCE_STD
            hypothesis.distance_odds = -2 * float(np.hypot(excess, 2) - 2)
        priors = hypothesis.color_odds + hypothesis.distance_odds
        hypothesis.logit = float(hypothesis.measures @ self.weights.ranking) + priors

    def polish(self, hypothesis: Hypothesis) -> None:
        """Refine a pose as far as the picture allows."""
        polish(hypothesis, 2)
        if self.is_clean:
            information = hypothesis.information  # That of `edge_error`.
            Relighter(hypothesis.window).align(hypothesis, 2)
            hypothesis.information = information

    def _sort(self) -> None:
        self.hypotheses.sort(key=lambda each: -each.logit)


def search_group(
    retriever: Retriever,
    weights: Weights,
    pictures: Sequence[Picture],
    distance: Distance = None,
    second_look: bool = True,
) -> list[Search]:
    """Search pictures of one physical object. Each tries the group's favourites too."""
    searches = [Search.first_look(retriever, weights, p, distance) for p in pictures]
    if len(searches) > 1:
        together = np.sum([search.logits() for search in searches], axis=0)
        for code in np.argsort(-together)[:N_FINALISTS].tolist():
            for search in searches:
                search.best_of(code)
    if second_look:
        for search in searches:
            search.second_look()
    return searches


def _promise(matches: Matches) -> float:
    """Rate a window. A vague blob is similar to many templates, but is not sharp."""
    return float(matches.best.max()) + min(matches.window.sharpness, 0.3)


def polish(hypothesis: Hypothesis, n_rounds: int) -> None:
    """Fit a pose to the fine pixels' own gradients, which no network has blurred."""
    for _ in range(n_rounds):
        edges = hypothesis.render(FINE)[1]
        hypothesis.refine(fit_edges, edges, hypothesis.window.fine_edges, IN_FINE, 400)
