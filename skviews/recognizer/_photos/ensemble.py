"""From crops to probabilities and scores: classify, verify, and try other lights."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, softmax

from skviews._core.labels import members
from skviews._core.nearest import squared_norms
from skviews._image.augmentation import WARM_LIGHT
from skviews._image.crop_stacks import with_channels
from skviews.classifiers import LocalRidgeClassifier
from skviews.detection.gradients import gradient_map
from skviews.features import ViewDescriptor
from skviews.recognizer._photos import custom
from skviews.recognizer._photos.confusable import find_confusable
from skviews.recognizer._photos.edge_costs import EdgeMatch, match_edges
from skviews.recognizer._photos.exemplars import AUGMENTED_ROLL, Exemplars
from skviews.recognizer._photos.members import member_rows, train_members
from skviews.recognizer._photos.retrieval import Neighbours, ViewRetriever
from skviews.recognizer._photos.verification import Verifier, pack
from skviews.recognizer._photos.weights import (
    Measures,
    flip_terms,
    known_terms,
    naming_terms,
    shipped_weights,
)
from skviews.recognizer._views import StoredViews

#: A score is a probability, and an object is known from this one.
THRESHOLD = 0.5
#: The classes that are verified for each crop.
N_CANDIDATES = 3
#: The step, in degrees, between the rolls at which a query is tried.
ROLL_STEP = 20.0
#: The lights, as gains of red, green and blue, that are undone if a crop is not known.
LIGHTS = np.array([*(WARM_LIGHT**p for p in (1, 0.5, -0.5, -1)), WARM_LIGHT[::-1]])
#: Another light must make a crop known, or raise its score by this factor.
CLEARLY_BETTER = 20
#: The share of its probability that a confusable object keeps, so that ranks survive.
OWN_SHARE = 0.05


class Predictions(NamedTuple):
    """What the ensemble makes of some crops."""

    #: ``(n, classes)``.
    probabilities: NDArray
    #: ``(n, classes)``: the probability that the crop shows a class, and no stranger.
    scores: NDArray
    #: ``(n, columns)``: each crop's description, with its roll undone.
    rows: NDArray
    rolls: NDArray
    #: Each crop's edge costs; None unless `max_roll` is large.
    edges: list[EdgeMatch | None]


class Ensemble:
    """Local classifiers propose objects, whose own views then verify them."""

    #: Matches edges too, which a large roll needs: it changes the shade of every face.
    retriever: ViewRetriever | None = None
    #: A sparse matrix from each class to itself and its confusable ones, or None.
    _twins: Any

    def __init__(
        self,
        descriptor: ViewDescriptor,
        features: Any,
        classifier: Any,
        exemplars: Exemplars,
        codes: NDArray,
        max_roll: float,
    ) -> None:
        """`features`, which is fitted, and `classifier` are the user's, or None."""
        self.descriptor, self.features, self.max_roll = descriptor, features, max_roll
        is_local = isinstance(classifier, LocalRidgeClassifier)
        local = classifier if is_local else LocalRidgeClassifier()
        self.members = train_members(exemplars, codes, local)
        #: What gives the probabilities in place of the members, if anything.
        self.classifier = None if is_local else classifier
        if self.classifier is None and (features is not None or len(self.members) == 1):
            self.classifier = local
        self._set_exemplars(exemplars, codes)

    def edited(
        self, kept: NDArray, added: Exemplars, codes: NDArray, views: StoredViews
    ) -> Self:
        """Keep some views and add others, which gives `views` with their `codes`."""
        new = copy(self)
        parts = zip(self.members, member_rows(added), strict=True)
        new.members = [member.edited(kept, rows, codes) for member, (_, rows) in parts]
        old = self.exemplars if kept.all() else self.exemplars.subset(kept)
        new._set_exemplars(Exemplars.join([old, added]), codes)
        if self.retriever is not None:
            new.retriever = self.retriever.edited(kept, codes, views)
        return new

    def find_confusable(self, among: NDArray) -> list[tuple[int, int]]:
        """List the pairs of classes, one of them `among`, that cannot be told apart."""
        if self.verifier is None or not len(among):
            return []
        index = self.members[0].model.index_
        return find_confusable(self.verifier, index, self.codes, among)

    def set_confusable(self, pairs: NDArray) -> None:
        """Let the classes in each of ``(n, 2)`` pairs share scores and probability."""
        n = len(self.views_of)
        links = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(n, n))
        self._twins = (links + links.T + sparse.eye_array(n)) if len(pairs) else None

    def predict(self, images: NDArray, masks: NDArray) -> Predictions:
        """Weigh the evidence for each class in each crop."""
        if self.verifier is None:
            return self._predict_tiny(images, masks)
        edges, rolls = self.find_rolls(images, masks)
        best = self._weigh(images, masks, rolls, edges)
        if self.descriptor.n_channels_ == 3:
            unknown = np.flatnonzero(best.scores.max(axis=1) < THRESHOLD)
            if len(unknown):
                self._try_other_colours(best, unknown, images[unknown], masks[unknown])
        return best

    def find_rolls(self, images: NDArray, masks: NDArray) -> tuple[list, NDArray]:
        """Give each crop's `EdgeMatch` or None, and its likeliest roll."""
        if self.retriever is None:
            return [None] * len(images), self.layout_rolls(images, masks)
        crops = zip(images, masks, strict=True)
        edges = [match_edges(self.retriever, *crop) for crop in crops]
        rolls = np.array([match.roll for match in edges])
        poor = [m.costs.min() >= shipped_weights().unreliable_cost for m in edges]
        if any(poor):
            rolls[poor] = self.layout_rolls(images[poor], masks[poor])
        return edges, rolls

    def layout_rolls(self, images: NDArray, masks: NDArray) -> NDArray:
        """Give the roll that brings each crop's layout nearest to an exemplar's."""
        reach = self.max_roll - AUGMENTED_ROLL
        if reach <= 0:
            return np.zeros(len(images))
        trials = np.linspace(-reach, reach, 2 * int(np.ceil(reach / ROLL_STEP)) + 1)
        rows = self.descriptor.transform_crops(images, masks, -trials)
        member = self.members[-1]
        queries = rows.reshape(-1, rows.shape[2])[:, member.columns]
        index = member.model.index_
        gaps = squared_norms(index.rows[index.nearest(queries, 1)[:, 0]] - queries)
        return trials[gaps.reshape(len(rows), -1).argmin(axis=1)]

    def describe(
        self, images: NDArray, masks: NDArray, rolls: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Give the crops' rows and packed histograms, with their `rolls` undone."""
        histograms = self.descriptor._histograms(images, masks, -rolls[:, None])[:, 0]
        return self.descriptor._project(histograms), pack(histograms)

    def measure(
        self,
        rows: NDArray,
        histograms: NDArray,
        edges: list,
        ranking: NDArray | None = None,
    ) -> Measures:
        """Score all classes, and verify the best by those scores or by `ranking`."""
        assert self.verifier is not None
        scores = np.stack([self._pooled(m.scores(rows)) for m in self.members], axis=2)
        costs = None if self.retriever is None else np.array([m.costs for m in edges])
        rankings = [scores[..., 0], scores.sum(axis=2)]
        rankings += [] if costs is None else [-costs]
        candidates = _shortlist(rankings if ranking is None else [ranking])
        queries = histograms.repeat(candidates.shape[1], axis=0)
        residuals = self.verifier.residuals(queries, candidates.ravel())[0]
        left_out = [self.verifier.profile(code).left_out for code in candidates.flat]
        return Measures(
            scores,
            costs,
            candidates,
            residuals.reshape(*candidates.shape, -1),
            np.reshape(left_out, (*candidates.shape, -1)),
            self._n_views[candidates],
            self.verifier.is_grey[candidates],
        )

    def flip_gain(
        self, images: NDArray, masks: NDArray, histograms: NDArray, codes: NDArray
    ) -> NDArray:
        """Give `Verifier.flip_gain` for crops that are taken for `codes`."""
        assert self.verifier is not None
        if self.retriever is None:
            return self.verifier.flip_gain(histograms, codes)
        images, masks = images[:, :, ::-1].copy(), masks[:, :, ::-1].copy()
        rolls = []
        for image, mask, code in zip(images, masks, codes, strict=True):
            query = self.retriever.describe(gradient_map(image, mask))
            found = self.retriever.neighbours(query, self.views_of[code])
            rolls.append(found.rolls[found.squared_distances.argmin()])
        mirrored = self.describe(images, masks, np.array(rolls))[1]
        return self.verifier.flip_gain(histograms, codes, mirrored)

    def neighbours(
        self, predictions: Predictions, crop: int, code: int
    ) -> tuple[Neighbours, NDArray]:
        """Compare a predicted crop with a class's views, and give their differences."""
        views, edges = self.views_of[code], predictions.edges[crop]
        limit = shipped_weights().unreliable_cost
        if self.retriever and edges and edges.costs[code] < limit:
            found = self.retriever.neighbours(edges.descriptor, views)
            return found, self.retriever.differences(edges.descriptor, found)
        member, row = self.members[-1], predictions.rows[crop]
        offsets = self.exemplars.rows[views, :, member.columns] - row[member.columns]
        offsets /= np.sqrt(member.model.variance_)
        distances = squared_norms(offsets)
        rolls = self.exemplars.rolls[views, distances.argmin(axis=1)]
        rolls = rolls + predictions.rolls[crop]
        return Neighbours(views, rolls, distances.min(axis=1)), offsets[:, 0]

    def _set_exemplars(self, exemplars: Exemplars, codes: NDArray) -> None:
        self.exemplars, self.codes, self.views_of = exemplars, codes, members(codes)
        self._n_views = np.bincount(codes)
        self._twins = None
        #: None for tiny pictures.
        self.verifier = None
        if exemplars.histograms.shape[1]:
            arrays = exemplars.histograms, exemplars.noise
            self.verifier = Verifier(*arrays, self.views_of)
        if self.classifier is not None:
            rows = exemplars.rows if self.features is None else exemplars.custom_rows
            self.classifier = custom.fit_classifier(self.classifier, rows, codes)

    def _weigh(
        self, images: NDArray, masks: NDArray, rolls: NDArray, edges: list
    ) -> Predictions:
        """Do `predict` for the crops' colours as they are."""
        weights = shipped_weights()
        naming, known = weights.naming, weights.known
        if self.retriever is not None:
            naming, known = weights.naming_with_edges, weights.known_with_edges
        rows, histograms = self.describe(images, masks, rolls)
        if self.classifier is None:
            measures = self.measure(rows, histograms, edges)
            probabilities = softmax(naming_terms(measures) @ naming, axis=1)
        else:
            probabilities = self._custom_probabilities(images, masks, rolls, rows)
            measures = self.measure(rows, histograms, edges, probabilities)
        probabilities = self._shared(probabilities)
        scores = np.zeros(probabilities.shape)
        verified = expit(known_terms(measures) @ known)
        np.put_along_axis(scores, measures.candidates, verified, axis=1)
        named = probabilities.argmax(axis=1)
        limits = flip_terms(self._n_views[named]) @ weights.flip_limit
        excess = self.flip_gain(images, masks, histograms, named) - limits
        # The cap is `THRESHOLD` at the limit, and steep, so that it spares the rest.
        scores = np.minimum(scores, expit(-10 * excess)[:, None])
        return Predictions(probabilities, scores, rows, rolls, edges)

    def _try_other_colours(
        self, best: Predictions, chosen: NDArray, images: NDArray, masks: NDArray
    ) -> None:
        """Replace the `chosen` rows of `best` where another light fits better.

        Objects that were learnt in grey are also tried against the crops in grey.
        """
        assert self.verifier is not None
        is_grey = self.verifier.is_grey
        trials = [(_white_balanced(images, masks, g), ~is_grey) for g in LIGHTS]
        if is_grey.any():
            trials.append((with_channels(with_channels(images, 1), 3), is_grey))
        rolls, edges = best.rolls[chosen], [best.edges[i] for i in chosen]
        highest = best.scores[chosen].max(axis=1)
        least = np.minimum(CLEARLY_BETTER * highest, THRESHOLD)
        for recoloured, is_allowed in trials:
            again = self._weigh(recoloured, masks, rolls, edges)
            named = again.probabilities.argmax(axis=1)
            scores = again.scores[range(len(named)), named] * is_allowed[named]
            if is_allowed is not is_grey:
                # All these lights together are as likely as a neutral one.
                scores /= scores + len(LIGHTS) * (1 - scores)
                scores[scores < least] = 0
            is_better, highest = scores > highest, np.maximum(scores, highest)
            for old, new in zip(best[:3], again[:3], strict=True):
                old[chosen[is_better]] = new[is_better]

    def _predict_tiny(self, images: NDArray, masks: NDArray) -> Predictions:
        rows = self.descriptor.transform_crops(images, masks)[:, 0]
        rolls = np.zeros(len(rows))
        probabilities = self._custom_probabilities(images, masks, rolls, rows)
        scores = self.members[0].scores(rows)
        return Predictions(probabilities, scores, rows, rolls, [None] * len(rows))

    def _custom_probabilities(
        self, images: NDArray, masks: NDArray, rolls: NDArray, rows: NDArray
    ) -> NDArray:
        if self.features is not None:
            rows = custom.transform(self.features, images, masks, -rolls)
        return custom.read_probabilities(self.classifier, rows, len(self.views_of))

    def _pooled(self, scores: NDArray) -> NDArray:
        """Give each class the sum of its score and those of its confusable ones."""
        return scores if self._twins is None else scores @ self._twins

    def _shared(self, probabilities: NDArray) -> NDArray:
        """Divide each class's probability between it and its confusable ones."""
        if self._twins is None:
            return probabilities
        shared = self._pooled(probabilities / self._twins.sum(axis=0))
        return OWN_SHARE * probabilities + (1 - OWN_SHARE) * shared


def _shortlist(rankings: list[NDArray]) -> NDArray:
    """Give the classes that rank highest in any of some ``(n, classes)`` tables."""
    ranks = np.argsort(np.argsort(np.negative(rankings), kind="stable"))
    return np.lexsort((ranks.sum(axis=0), ranks.min(axis=0)))[:, :N_CANDIDATES]


def _white_balanced(images: NDArray, masks: NDArray, light: NDArray) -> NDArray:
    balanced = images / light.astype(np.float32) + np.float32(0.5)
    return np.minimum(balanced, masks[..., None]).astype(np.uint8)
