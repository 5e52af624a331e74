"""From crops to probabilities: a weighted ensemble of local classifiers."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import clone

from skviews._core.labels import members
from skviews._core.nearest import Barred, squared_norms
from skviews.classifiers import LocalRidgeClassifier
from skviews.recognizer._photos.edge_costs import EdgeMatch
from skviews.recognizer._photos.exemplars import (
    AUGMENTED_ROLL,
    Exemplars,
    member_rows,
    train_members,
)
from skviews.recognizer._photos.features import describe
from skviews.recognizer._photos.retrieval import Neighbours
from skviews.recognizer._views import StoredViews

#: Turns scores into calibrated probabilities, through a softmax.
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
    scores: NDArray
    #: ``(n, columns)``: each crop's description, with its roll undone.
    rows: NDArray
    rolls: NDArray
    #: Each crop's edge costs; None unless `max_roll` is large.
    edges: list[EdgeMatch | None]


class Ensemble:
    """The fitted `features`, local classifiers on them, and the user's classifier."""

    def __init__(
        self,
        features: Any,
        exemplars: Exemplars,
        codes: NDArray,
        classifier: Any,
        max_roll: float,
    ) -> None:
        self.features, self.codes, self.max_roll = features, codes, max_roll
        self.exemplars = exemplars
        self.views_of = members(codes)
        local = LocalRidgeClassifier() if classifier is None else classifier
        #: The user's classifier, if it is not a local one. It gives the probabilities.
        self.classifier = None
        if not isinstance(local, LocalRidgeClassifier):
            local = LocalRidgeClassifier()
            self.classifier = _trained(classifier, exemplars, codes)
        self.members = train_members(features, exemplars, codes, local)
        # Layout changes fast with the viewpoint, so its weight grows with the views.
        density = min(len(codes) / len(self.views_of) / DENSE, 1.0)
        weights = np.array([1.0, density**1.5][: len(self.members)])
        self.weights = weights / weights.sum()

    def edited(
        self, kept: NDArray, added: Exemplars, codes: NDArray, views: StoredViews
    ) -> Self:
        """Keep some views and add others, which gives `views` with their `codes`."""
        new = copy(self)
        new.codes, new.views_of = codes, members(codes)
        new.exemplars = self.exemplars.edited(kept, added)
        parts = zip(self.members, member_rows(self.features, added), strict=True)
        new.members = [member.edited(kept, rows, codes) for member, (_, rows) in parts]
        if self.classifier is not None:
            new.classifier = _trained(self.classifier, new.exemplars, codes)
        return new

    def predict(self, images: NDArray, masks: NDArray) -> Predictions:
        """Weigh the evidence for each class in each crop."""
        rows, rolls = self._upright(images, masks)
        scores = self.scores(rows)
        if self.classifier is None:
            probabilities = softmax(SHARPNESS * scores, axis=1)
        else:
            probabilities = _probabilities(self.classifier, rows, len(self.views_of))
        return Predictions(probabilities, scores, rows, rolls, [None] * len(rows))

    def scores(self, rows: NDArray, barred: Barred = None) -> NDArray:
        """Give the weighted mean of the members' scores."""
        scores = np.array([member.scores(rows, barred) for member in self.members])
        return np.tensordot(self.weights, scores, 1)

    def neighbours(self, predictions: Predictions, crop: int, code: int) -> Neighbours:
        """Compare one of the predicted crops with the stored views of a class."""
        row, roll = predictions.rows[crop], predictions.rolls[crop]
        member, views = self.members[-1], self.views_of[code]
        offsets = self.exemplars.rows[views, :, member.columns] - row[member.columns]
        distances = squared_norms(offsets) / member.model.variance_
        rolls = roll + self.exemplars.rolls[views, distances.argmin(axis=1)]
        return Neighbours(views, rolls, distances.min(axis=1))

    def _upright(self, images: NDArray, masks: NDArray) -> tuple[NDArray, NDArray]:
        """Describe each crop at the roll that brings it nearest to an exemplar."""
        reach = max(self.max_roll - AUGMENTED_ROLL, 0.0)
        trials = np.linspace(-reach, reach, 2 * int(np.ceil(reach / ROLL_STEP)) + 1)
        rows = describe(self.features, images, masks, list(-trials))
        if rows.shape[1] == 1:
            return rows[:, 0], np.zeros(len(rows))
        member = self.members[-1]
        queries = rows.reshape(-1, rows.shape[2])[:, member.columns]
        index = member.model.index_
        gaps = squared_norms(index.rows[index.nearest(queries, 1)[:, 0]] - queries)
        best = gaps.reshape(len(rows), -1).argmin(axis=1)
        return rows[np.arange(len(rows)), best], trials[best]


def _trained(classifier: Any, exemplars: Exemplars, codes: NDArray) -> Any:
    _, copies, columns = exemplars.rows.shape
    rows = exemplars.rows.reshape(-1, columns)
    return clone(classifier).fit(rows, codes.repeat(copies))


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
