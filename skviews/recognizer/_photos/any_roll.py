"""The ensemble for objects at any angle, which also weighs their edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from skviews.recognizer._any_roll import Alignment, RollAligner
from skviews.recognizer._photos.ensemble import (
    SHARPNESS,
    Ensemble,
    Likeness,
    Predictions,
)
from skviews.recognizer._photos.exemplars import Exemplars
from skviews.recognizer._photos.features import describe
from skviews.recognizer._views import StoredViews

#: Edges that cost this much are in full doubt: views are sparse, or the picture poor.
DOUBTFUL = 0.04
#: The weights of the edges' log cost and of the experts, with no doubt and in full.
EDGE_WEIGHTS, EXPERT_WEIGHTS = (10.0, 3.0), (2.5, SHARPNESS)
#: The stored views that are tried without themselves, to learn what a known one costs.
N_TRIALS = 48
#: What another light adds to that cost, and the score that the sum still earns.
RELIGHTING, HIGH_COST_SCORE = 0.005, 0.7


class AnyRollEnsemble(Ensemble):
    """Edges decide as far as they explain a crop, and the experts decide the rest."""

    def __init__(
        self,
        features: Any,
        exemplars: Exemplars,
        codes: NDArray,
        max_roll: float,
        views: StoredViews,
        **work: Any,
    ) -> None:
        super().__init__(features, exemplars, codes, None, max_roll)
        self.aligner = RollAligner(views, codes, max_roll, **work)
        self.high_cost = _high_cost(self.aligner)

    def predict(self, images: NDArray, masks: NDArray) -> Predictions:
        """Weigh the evidence for each class in each crop."""
        found = list(map(self.aligner.align, images, masks))
        rows, rolls = self._unrolled(images, masks, found)
        memberships = self.memberships(rows)
        costs = np.array([each.by_class(len(self.views_of)) for each in found])
        doubt = (costs.min(axis=1, keepdims=True) / DOUBTFUL) ** 2
        evidence = np.interp(doubt, (0, 1), EXPERT_WEIGHTS) * memberships
        evidence -= np.interp(doubt, (0, 1), EDGE_WEIGHTS) * np.log(costs)
        # Another light lowers the experts' scores, so edges may vouch for an object.
        memberships = np.maximum(
            memberships, HIGH_COST_SCORE ** (costs / self.high_cost)
        )
        return Predictions(
            softmax(evidence, axis=1), memberships, rows, rolls, [*found]
        )

    def likeness(self, predictions: Predictions, crop: int, code: int) -> Likeness:
        """Compare one of the crops heard with the stored views of a class."""
        found = predictions.alignments[crop]
        if found is None or code not in found.codes[found.costs < DOUBTFUL]:
            return super().likeness(predictions, crop, code)
        kept = (found.codes == code)[:, None] & np.isfinite(found.distances)
        return Likeness(found.views[kept], found.distances[kept], found.rolls[kept])

    def _unrolled(
        self, images: NDArray, masks: NDArray, found: list[Alignment]
    ) -> tuple[NDArray, NDArray]:
        """Describe each crop at the roll of its edges, or search if in doubt."""
        rows, rolls = [], []
        for image, mask, each in zip(
            images[:, None], masks[:, None], found, strict=True
        ):
            if each.costs[0] < DOUBTFUL:
                roll = each.rolls[0, 0]
                row = describe(self.features, image, mask, [-roll])[0, 0]
            else:
                (row,), (roll,) = self._upright(image, mask)
            rows.append(row)
            rolls.append(roll)
        return np.array(rows), np.array(rolls)


def _high_cost(aligner: RollAligner) -> float:
    """Give a cost that most new views of known objects stay below."""
    codes, views = aligner.codes, aligner.stored
    (with_company,) = np.nonzero(np.bincount(codes)[codes] > 1)
    costs = [
        aligner.align(views.images[view], views.masks[view], without=view).costs[0]
        for view in np.random.default_rng(0).permutation(with_company)[:N_TRIALS]
    ]
    return float(min(np.quantile(costs or [DOUBTFUL], 0.85) + RELIGHTING, DOUBTFUL / 2))
