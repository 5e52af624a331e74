"""The ensemble for objects at any roll, in which edges are one more member."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from skviews.recognizer._photos.edge_costs import EdgeMatch, match_edges
from skviews.recognizer._photos.ensemble import SHARPNESS, Ensemble, Predictions
from skviews.recognizer._photos.exemplars import Exemplars
from skviews.recognizer._photos.features import describe
from skviews.recognizer._photos.retrieval import Neighbours, ViewRetriever
from skviews.recognizer._views import StoredViews

#: Edges that cost this much are unreliable: the views are sparse, or the picture poor.
UNRELIABLE = 0.035
#: The weights of the edges' log cost and of the other members' score, at a cost of
#: zero and at `UNRELIABLE`.
EDGE_WEIGHTS, SCORE_WEIGHTS = (11.0, 3.0), (2.0, SHARPNESS)
#: The stored views that are left out in turn, to learn what a known object costs.
N_TRIALS = 48
#: What another light adds to that cost, the cap on the sum, and the score it earns.
RELIGHTING, MAX_HIGH_COST, HIGH_COST_SCORE = 0.005, 0.02, 0.7


class AnyRollEnsemble(Ensemble):
    """Edges decide as far as they explain a crop, and the features decide the rest.

    Rolling an object under a fixed light changes its shades, but not its edges.
    """

    def __init__(self, upright: Ensemble, views: StoredViews, **work: Any) -> None:
        vars(self).update(vars(upright))
        self.retriever = ViewRetriever(views, self.codes, self.max_roll, **work)
        self.high_cost = _high_cost(self.retriever)

    def edited(
        self, kept: NDArray, added: Exemplars, codes: NDArray, views: StoredViews
    ) -> Self:
        """Do `Ensemble.edited`, for the edges too."""
        new = super().edited(kept, added, codes, views)
        new.retriever = self.retriever.edited(kept, codes, views)
        return new

    def predict(self, images: NDArray, masks: NDArray) -> Predictions:
        """Weigh the evidence for each class in each crop."""
        crops = list(zip(images, masks, strict=True))
        edges = [match_edges(self.retriever, *crop) for crop in crops]
        upright = map(self._unroll, images[:, None], masks[:, None], edges)
        rows, rolls = map(np.concatenate, zip(*upright, strict=True))
        scores = self.scores(rows)
        costs = np.array([match.costs for match in edges])
        uncertainty = (costs.min(axis=1, keepdims=True) / UNRELIABLE) ** 2
        logits = np.interp(uncertainty, (0, 1), SCORE_WEIGHTS) * scores
        logits -= np.interp(uncertainty, (0, 1), EDGE_WEIGHTS) * np.log(costs)
        # Another light lowers the features' scores, so edges alone can make it known.
        scores = np.maximum(scores, HIGH_COST_SCORE ** (costs / self.high_cost))
        return Predictions(softmax(logits, axis=1), scores, rows, rolls, [*edges])

    def neighbours(self, predictions: Predictions, crop: int, code: int) -> Neighbours:
        """Compare one of the predicted crops with the stored views of a class."""
        edges = predictions.edges[crop]
        if edges is None or edges.costs[code] >= UNRELIABLE:
            return super().neighbours(predictions, crop, code)
        return self.retriever.neighbours(edges.descriptor, self.views_of[code])

    def _unroll(
        self, image: NDArray, mask: NDArray, edges: EdgeMatch
    ) -> tuple[NDArray, NDArray]:
        """Do `_upright` for a stack of one, at the edges' roll if they are reliable."""
        if edges.costs.min() >= UNRELIABLE:
            return self._upright(image, mask)
        rows = describe(self.features, image, mask, [-edges.roll])
        return rows[:, 0], np.array([edges.roll])


def _high_cost(retriever: ViewRetriever) -> float:
    """Give a cost that most new views of known objects stay below."""
    codes, views = retriever.codes, retriever.views
    not_alone = np.flatnonzero(np.bincount(codes)[codes] > 1)
    costs = [
        match_edges(retriever, views.images[view], views.masks[view], view).costs.min()
        for view in np.random.default_rng(0).permutation(not_alone)[:N_TRIALS]
    ]
    usual = np.quantile(costs or [UNRELIABLE], 0.85)
    return float(min(usual + RELIGHTING, MAX_HIGH_COST))
