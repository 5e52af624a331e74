"""From crops to probabilities: the features, the experts, and their weights."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone

from skviews._core.labels import members
from skviews._core.nearest import Barred, squared_norms
from skviews.classifiers import LocalRidgeClassifier
from skviews.recognizer._any_roll import Alignment
from skviews.recognizer._photos.exemplars import VIRTUAL_ROLL, Exemplars, train_experts
from skviews.recognizer._photos.features import describe

#: Turns memberships into calibrated probabilities, through a softmax.
SHARPNESS = 17.0
#: With this many views an object, layout counts for as much as appearance.
DENSE = 64
#: The step, in degrees, between the rolls at which a query is tried.
ROLL_STEP = 20.0


class Predictions(NamedTuple):
    """What the ensemble makes of some crops."""

    #: ``(n, classes)``.
    probabilities: NDArray
    #: ``(n, classes)``: near 1 for a typical view of a class, near 0 for anything else.
    memberships: NDArray
    #: ``(n, columns)``: each crop's description once its `rolls` is taken out.
    rows: NDArray
    rolls: NDArray
    #: What each crop's edges say, if they were heard.
    alignments: list[Alignment | None]


class Likeness(NamedTuple):
    """How near each stored view of one object comes to a crop, and at what roll."""

    views: NDArray
    squared_distances: NDArray
    rolls: NDArray


class Ensemble:
    """The fitted `features`, experts on their columns, and the user's classifier."""

    def __init__(
        self,
        features: Any,
        exemplars: Exemplars,
        codes: NDArray,
        classifier: Any,
        max_roll: float,
    ) -> None:
        self.features, self.codes, self.max_roll = features, codes, max_roll
        self.exemplars, self.sources = exemplars, exemplars.sources
        self.views_of = members(codes)
        local = LocalRidgeClassifier() if classifier is None else classifier
        self.judge = None
        if not isinstance(local, LocalRidgeClassifier):
            local = LocalRidgeClassifier()
            self.judge = clone(classifier).fit(exemplars.rows, codes[self.sources])
        self.experts = train_experts(features, exemplars, codes, local)
        # Layout changes fast with the viewpoint, so it needs dense views to be of use.
        density = min(len(codes) / len(self.views_of) / DENSE, 1.0)
        weights = np.array([1.0, density**1.5][: len(self.experts)])
        self.weights = weights / weights.sum()

    def predict(self, images: NDArray, masks: NDArray) -> Predictions:
        """Weigh the evidence for each class in each crop."""
        rows, rolls = self._upright(images, masks)
        memberships = self.memberships(rows)
        if self.judge is None:
            probabilities = softmax(SHARPNESS * memberships, axis=1)
        else:
            probabilities = _probabilities(self.judge, rows, len(self.views_of))
        return Predictions(probabilities, memberships, rows, rolls, [None] * len(rows))

    def memberships(self, rows: NDArray, barred: Barred = None) -> NDArray:
        """Give the weighted mean of the experts' scores."""
        scores = np.array([expert.scores(rows, barred) for expert in self.experts])
        return np.tensordot(self.weights, scores, 1)

    def likeness(self, predictions: Predictions, crop: int, code: int) -> Likeness:
        """Compare one of the crops heard with the stored views of a class."""
        row, roll = predictions.rows[crop], predictions.rolls[crop]
        expert, views = self.experts[-1], self.views_of[code]
        # Exemplars come in whole copies of the stored views.
        exemplars = views + np.arange(0, len(self.sources), len(self.codes))[:, None]
        offsets = expert.model.index_.rows[exemplars] - row[expert.columns]
        distances = squared_norms(offsets) / expert.model.variance_
        best = exemplars[distances.argmin(axis=0), np.arange(len(views))]
        return Likeness(views, distances.min(axis=0), roll + self.exemplars.rolls[best])

    def _upright(self, images: NDArray, masks: NDArray) -> tuple[NDArray, NDArray]:
        """Describe each crop at the roll that brings it nearest to an exemplar."""
        reach = max(self.max_roll - VIRTUAL_ROLL, 0.0)
        trials = np.linspace(-reach, reach, 2 * int(np.ceil(reach / ROLL_STEP)) + 1)
        rows = describe(self.features, images, masks, list(-trials))
        if rows.shape[1] == 1:
            return rows[:, 0], np.zeros(len(rows))
        expert = self.experts[-1]
        queries = rows.reshape(-1, rows.shape[2])[:, expert.columns]
        index = expert.model.index_
        gaps = squared_norms(index.rows[index.nearest(queries, 1)[:, 0]] - queries)
        best = gaps.reshape(len(rows), -1).argmin(axis=1)
        return rows[np.arange(len(rows)), best], trials[best]


def _probabilities(classifier: Any, rows: NDArray, n_classes: int) -> NDArray:
    """Read probabilities from whatever a classifier offers."""
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(rows), dtype=np.float64)
    if not hasattr(classifier, "decision_function") or _scores_pairs(classifier):
        return np.eye(n_classes)[classifier.predict(rows)]
    scores = np.asarray(classifier.decision_function(rows), dtype=np.float64)
    return softmax(np.c_[-scores, scores] if scores.ndim == 1 else scores, axis=1)


def _scores_pairs(classifier: Any) -> bool:
    """Tell an SVC whose decision function has a column for each pair of classes."""
    return any(
        name.endswith("decision_function_shape") and value == "ovo"
        for name, value in classifier.get_params().items()
    )
