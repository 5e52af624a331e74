"""The path of a picture past a catalogue of meshes: propose, retrieve, refine, verify.

Each step passes on fewer hypotheses, and a clear case leaves early.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skviews.detection import verification
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.proposals import propose_windows, with_margin
from skviews.detection.relighting import Relighter
from skviews.detection.retrieval import Matches, Retriever, beyond
from skviews.detection.verification import Verifier
from skviews.detection.weights import Weights
from skviews.detection.windows import FINE, Picture, Window
from skviews.geometry import make_poses, transform_points
from skviews.pose.refinement import NEARNESS

Distance = tuple[float, float] | None

#: A hypothesis's measures: the verifier's, and what retrieval and perspective say.
MEASURES = (*verification.MEASURES, "similarity", "other poses", "perspective")
EDGES, SIMILARITY = MEASURES.index("edges"), MEASURES.index("similarity")
#: Templates are refined up to this much less similar than the best. The least and the
#: most objects that this may admit, and the most poses of one.
MARGIN, LEAST_OBJECTS, MOST_OBJECTS, MOST_POSES = 0.12, 3, 16, 3
#: The search along each edge's normal, step by step, in pixels: from a template, from
#: a fitted pose, and in the fine pixels.
FROM_TEMPLATE = np.array([3, 3, 2.5, 2, 1.5])
FROM_FIT, IN_FINE = np.array([2, 1.5, 1.5, 1]), np.array([1.5, 1, 1, 0.7])
#: Rivals within this log likelihood of the best make a close call. So many are kept.
CLOSE, N_FINALISTS = 4.0, 5
#: The pixels decide a close call only if the edges' measure is below this. In a poorer
#: picture, gloss and shadow outweigh the details that the network cannot see.
CLEAN = -1.9
#: The room round a given pose in which its object is sought, pass by pass.
TRACKING_MARGINS = (0.15,)
#: A fitted distance is uncertain by this share.
DISTANCE_STD = 0.015


@dataclass(eq=False)
class Search:
    """The hypotheses about one picture."""

    matches: Matches
    verifier: Verifier
    distance: Distance
    weights: Weights
    #: The likeliest first.
    hypotheses: list[Hypothesis]

    def best_of(self, code: int) -> Hypothesis | None:
        """Give an object's likeliest pose, if any was refined."""
        return next((each for each in self.hypotheses if each.code == code), None)

    def logits(self) -> NDArray:
        """Give each object's log likelihood.

        An object that was not refined ranks behind those that were, by its templates.
        """
        first, similarities = self.hypotheses[0], self.matches.best
        gaps = (similarities.max() - similarities).astype(np.float64)
        slope = 2 * self.weights.ranking[SIMILARITY]
        logits = first.logit - CLOSE - slope * gaps
        for each in reversed(self.hypotheses):
            logits[each.code] = each.logit
        return logits

    def presence(self, hypothesis: Hypothesis) -> float:
        """Give the log odds that the picture shows this object, and not a stranger."""
        odds = self.presence_measures(hypothesis) @ self.weights.presence
        return float(odds + hypothesis.distance_odds)

    def presence_measures(self, hypothesis: Hypothesis) -> NDArray:
        """Give what `presence` weighs."""
        return np.r_[hypothesis.measures, self.verifier.clarity(), 1]

    def add(self, hypotheses: Iterable[Hypothesis]) -> None:
        """Refine and verify some hypotheses that come from templates."""
        for each in hypotheses:
            edges = each.render(0.5)[1]
            each.refine(edges, each.window.geometry, FROM_TEMPLATE, 100)
            self.verify(each)
            self.hypotheses.append(each)
        self._sort()

    def verify(self, hypothesis: Hypothesis) -> None:
        """Render and measure a hypothesis, and refine it further with that render."""
        buffers, edges = hypothesis.render()
        is_calibrated = hypothesis.window.picture.is_calibrated
        perspective = 0 if is_calibrated else abs(1 / hypothesis.pose[2, 3] - NEARNESS)
        retrieval = hypothesis.similarity, hypothesis.other_poses
        fit = self.verifier.measure(buffers, edges)
        hypothesis.measures = np.array([*fit, *retrieval, perspective])
        if hypothesis.model.has_colors:
            colors = hypothesis.model.shape.colors
            hypothesis.color_odds = self.verifier.color_odds(buffers, colors)
        hypothesis.refine(edges, hypothesis.window.geometry, FROM_FIT, 150)
        if self.distance is not None:
            excess = beyond(hypothesis.distance, self.distance) / DISTANCE_STD
            hypothesis.distance_odds = -2 * float(np.hypot(excess, 2) - 2)
        priors = hypothesis.color_odds + hypothesis.distance_odds
        hypothesis.logit = float(hypothesis.measures @ self.weights.ranking) + priors

    def finalists(self) -> list[Hypothesis]:
        """Give the hypotheses that are close to the best, if they name several objects."""
        least = self.hypotheses[0].logit - CLOSE
        close = [each for each in self.hypotheses[:N_FINALISTS] if each.logit > least]
        return close if len({each.code for each in close}) > 1 else []

    def look_again(self) -> None:
        """Settle a close call: by better poses, and in a clean picture by its pixels."""
        for each in self.finalists():
            self.verify(each)
        self._sort()
        if (finalists := self.finalists()) and finalists[0].measures[EDGES] < CLEAN:
            logits = self.close_call_measures(finalists) @ self.weights.close_call
            for each, logit in zip(
                finalists, logits - logits.max() + finalists[0].logit, strict=True
            ):
                each.logit = float(logit)
            self._sort()

    def close_call_measures(self, finalists: Sequence[Hypothesis]) -> NDArray:
        """Give each finalist's log likelihood so far, and its relit measures."""
        relighter, rows = Relighter(self.matches.window.fine_pixels), []
        for each in finalists:
            polish(each, 1)
            relit = relighter.measure(each.render(FINE)[0], each.model.shape.colors)
            rows.append([each.logit, *relit])
        return np.array(rows)

    def _sort(self) -> None:
        self.hypotheses.sort(key=lambda each: -each.logit)


def search_group(
    retriever: Retriever,
    weights: Weights,
    pictures: Sequence[Picture],
    distance: Distance = None,
    second_look: bool = True,
) -> list[Search]:
    """Search pictures of one physical object. Each refines the group's favourites too."""
    searches = [start_search(retriever, weights, each, distance) for each in pictures]
    for search in searches:
        search.add(shortlist(retriever, search.matches))
    if len(searches) > 1:
        together = np.sum([search.logits() for search in searches], axis=0)
        for code in np.argsort(-together)[:N_FINALISTS].tolist():
            for search in searches:
                find_object(retriever, search, code)
    if second_look:
        for search in searches:
            search.look_again()
    return searches


def start_search(
    retriever: Retriever, weights: Weights, picture: Picture, distance: Distance = None
) -> Search:
    """Choose the window that looks most like a known object."""
    windows = propose_windows(picture) or [Window.from_box(picture, picture.frame)]
    options = [retriever.match(window, distance) for window in windows]
    matches = max(options, key=lambda each: each.best.max())
    return Search(matches, Verifier(matches.window), distance, weights, [])


def shortlist(retriever: Retriever, matches: Matches) -> list[Hypothesis]:
    """Give the poses whose templates come near the best."""
    codes = np.argsort(-matches.best, kind="stable")[:MOST_OBJECTS]
    margins = (matches.best[codes] - matches.best.max() + MARGIN).tolist()
    return [
        hypothesis
        for rank, (code, margin) in enumerate(zip(codes.tolist(), margins, strict=True))
        if margin > 0 or rank < LEAST_OBJECTS
        for hypothesis in retriever.hypotheses(
            matches, code, MOST_POSES, max(margin, 0) / 2
        )
    ]


def find_object(retriever: Retriever, search: Search, code: int) -> Hypothesis:
    """Give an object's likeliest pose, refining some if the shortlist had none."""
    if (found := search.best_of(code)) is not None:
        return found
    search.add(retriever.hypotheses(search.matches, code, MOST_POSES, MARGIN / 2))
    return find_object(retriever, search, code)


def track(
    retriever: Retriever, weights: Weights, picture: Picture, code: int, pose: NDArray
) -> Search:
    """Refine a mesh from a nearby pose before a calibrated camera."""
    model = retriever.models[code]
    pose = model.shape_pose(pose)
    for margin in TRACKING_MARGINS:
        corners = picture.camera.project(transform_points(pose, model.shape.vertices))
        box = np.r_[corners.min(axis=0), corners.max(axis=0)] + 0.5
        if not ((box[:2] < picture.frame[2:]) & (box[2:] > 0)).all():
            raise ValueError(
                "In this pose the mesh is outside the picture, or not wholly in front "
                "of the camera. Check the pose's units and direction."
            )
        window = Window.from_box(picture, with_margin(box, margin))
        seen = make_poses(window.rotation.T, np.zeros(3)) @ pose
        hypothesis = Hypothesis(code, model, window, seen, window.intrinsics)
        for reaches in (1.5 * FROM_TEMPLATE, FROM_TEMPLATE):
            hypothesis.refine(hypothesis.render()[1], window.geometry, reaches, 200)
        pose = window.pose_in_picture(hypothesis.pose)
    matches = retriever.match(window, None)
    hypothesis.similarity = matches.best[code]
    hypothesis.other_poses = matches.other_poses[code]
    search = Search(matches, Verifier(window), None, weights, [hypothesis])
    search.verify(hypothesis)
    return search


def polish(hypothesis: Hypothesis, n_rounds: int = 3) -> None:
    """Fit a pose to the fine pixels' own gradients, which no network has blurred."""
    for _ in range(n_rounds):
        edges = hypothesis.render(FINE)[1]
        hypothesis.refine(edges, hypothesis.window.fine_edges, IN_FINE, 400)
