"""The threshold vote of Blanz et al. (1996)."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import _fit_context
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from skviews._core.labels import check_labels, encode_labels
from skviews._core.nearest import ViewIndex, block_rows
from skviews._core.viewpoints import check_viewpoints
from skviews.classifiers._blends import Blends
from skviews.classifiers._scores import FLOATS, BestScoreClassifier
from skviews.classifiers._stored_views import check_stored, choose_stored
from skviews.classifiers._thresholds import false_alarm_radii


class ThresholdVoteClassifier(BestScoreClassifier):
    """Stored views vote for their object when a view comes close enough to them.

    The columns form `n_groups` blocks, each with its own Euclidean distance. Every
    stored view has a threshold for each block, and casts a vote for each distance
    below it. The most votes win. A tie, or no vote at all, goes to the nearest object.
    If an object has fewer stored views than others, its votes count for that much more.

    Parameters
    ----------
    n_stored_views : int, default=25
        How many views of each object to store; all, if it has fewer.
    false_alarm_rate : float, default=1e-4
        The largest share of the other objects' training views that may fall below a
        threshold. A share of less than one view is met by extrapolating the tail of
        their distances.
    n_groups : int, default=4
        The number of equal column blocks: v1..v4 of :class:`OrientedFilterFeatures`.
    tie_break : {"blend", "view"}, default="blend"
        The distance to an object. "view" is that of its nearest stored view. "blend"
        also admits weighted means of up to three of its stored views, which
        stand in for the views between them.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The objects' names.
    stored_indices_ : ndarray of shape (n_stored,)
        The training rows that are stored, class by class.
    thresholds_ : ndarray of shape (n_stored, n_groups)
        The distances below which those views vote.

    References
    ----------
    V. Blanz, B. Schölkopf, H. Bülthoff, C. Burges, V. Vapnik and T. Vetter, "Comparison
    of view-based object recognition algorithms using realistic 3D models", 1996,
    section 1, equation 2.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skviews import OrientedFilterFeatures, ThresholdVoteClassifier
    >>> from skviews.datasets import make_chairs
    >>> train = make_chairs(3, 40, size=64)
    >>> test = make_chairs(3, 10, size=64, sampling="random", random_state=0)
    >>> model = make_pipeline(OrientedFilterFeatures(), ThresholdVoteClassifier())
    >>> model.fit(train.images, train.target).score(test.images, test.target) > 0.9
    True
    >>> model[-1].thresholds_.shape
    (75, 4)
    """

    __metadata_request__fit: ClassVar[dict] = {"stored": True, "viewpoints": True}

    _parameter_constraints: ClassVar[dict] = {
        "n_stored_views": [Interval(Integral, 1, None, closed="left")],
        "false_alarm_rate": [Interval(Real, 0, 1, closed="left")],
        "n_groups": [Interval(Integral, 1, None, closed="left")],
        "tie_break": [StrOptions({"blend", "view"})],
    }

    def __init__(
        self,
        *,
        n_stored_views: int = 25,
        false_alarm_rate: float = 1e-4,
        n_groups: int = 4,
        tie_break: str = "blend",
    ) -> None:
        self.n_stored_views = n_stored_views
        self.false_alarm_rate = false_alarm_rate
        self.n_groups = n_groups
        self.tie_break = tie_break

    @classmethod
    def from_paper(cls, **params: Any) -> Self:
        """Store 25 views as the paper does, and break ties by the nearest of them.

        Parameters
        ----------
        **params
            Any other arguments, which override the paper's.

        Returns
        -------
        ThresholdVoteClassifier
        """
        paper: dict[str, Any] = {"n_stored_views": 25, "tie_break": "view"}
        return cls(**(paper | params))

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        stored: ArrayLike | None = None,
        viewpoints: ArrayLike | None = None,
    ) -> Self:
        """Store some views, and set their thresholds from all the views.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Described views; in the paper, v1..v4 side by side.
        y : array-like of shape (n_samples,)
            The objects' names.
        stored : array-like of bool of shape (n_samples,), default=None
            The views to store. It overrides `n_stored_views`.
        viewpoints : array-like of shape (n_samples, 2) or (n_samples,), default=None
            With these, the stored views are evenly spaced directions. With neither
            argument, they are views that cover the objects' appearances and look alike
            from one object to the next. The order of the rows never matters.

        Returns
        -------
        self
        """
        y = check_labels(self, y)
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        angles = None if viewpoints is None else check_viewpoints(viewpoints, len(rows))
        self.classes_, codes = encode_labels(labels)
        if stored is None:
            kept = choose_stored(rows, codes, angles, self.n_stored_views)
        else:
            kept = check_stored(stored, self.classes_, codes)
        self.stored_indices_ = kept = kept[np.lexsort((kept, codes[kept]))]

        groups, rate = self._split(rows), self.false_alarm_rate
        self.thresholds_ = np.column_stack(
            [false_alarm_radii(group, codes, kept, rate) for group in groups]
        )
        self._stored = [ViewIndex(group[kept]) for group in groups]
        self._blends = Blends(rows[kept], codes[kept])
        counts = np.bincount(codes[kept])
        self._class_starts = counts.cumsum() - counts
        self._vote_weights = counts.max() / counts
        self._spread = float(np.sqrt(rows[kept].var(axis=0).sum())) or 1.0
        self._block_rows = block_rows(self._blends.slots.size * len(groups))
        return self

    def _score_block(self, X: NDArray) -> NDArray:
        """Count each object's votes, and add less than one for its nearness."""
        squared = squared_distances_by_group(self._split(X), self._stored)
        votes = (squared < self.thresholds_.T[:, None] ** 2).sum(axis=0, dtype=np.int32)
        total = squared.sum(axis=0)
        if self.tie_break == "blend":
            nearest = self._blends.squared_distances(total)
        else:
            nearest = np.minimum.reduceat(total, self._class_starts, axis=1)
        nearness = 1 / (2 + np.sqrt(nearest, dtype=np.float64) / self._spread)
        votes = np.add.reduceat(votes, self._class_starts, axis=1)
        return votes * self._vote_weights + nearness

    def _split(self, X: NDArray) -> list[NDArray]:
        return np.array_split(X, min(self.n_groups, X.shape[1]), axis=1)


def squared_distances_by_group(
    groups: list[NDArray], stored: list[ViewIndex]
) -> NDArray:
    """Equation 2, squared: give d1..d4 as ``(groups, rows, stored views)``."""
    pairs = zip(groups, stored, strict=True)
    return np.array([views.squared_distances(rows) for rows, views in pairs])
