"""Kernel ridge regression on the neighbours of each query."""

from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import _fit_context
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import validate_data

from skviews._core.compiled import kernel
from skviews._core.labels import check_labels, encode_labels
from skviews._core.nearest import block_rows, make_index, squared_norms
from skviews.classifiers._scores import FLOATS, BestScoreClassifier

#: The kernel of a query's nearest row is kept above e to the minus this.
FARTHEST = 12.0


class LocalRidgeClassifier(BestScoreClassifier):
    """Interpolate class membership among the training rows nearest to each query.

    It is about as accurate as kernel ridge regression on all rows, but has nothing to
    train and builds no matrix of all rows against all. Above 20,000 rows the neighbours
    are sought in the nearest k-means cells only, so the time barely grows.

    Parameters
    ----------
    n_neighbors : int, default=64
        How many rows take part in each answer.
    gamma : float, default=0.5
        The Gaussian kernel's rate, for squared distances in units of the training
        rows' total variance.
    alpha : float, default=0.01
        The ridge: larger values smooth more.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The objects' names.
    codes_ : ndarray of shape (n_samples,)
        The index in `classes_` of each training row.
    index_ : object
        The training rows, ready to be searched.
    variance_ : float
        Their total variance.

    Examples
    --------
    >>> from skviews import LocalRidgeClassifier
    >>> model = LocalRidgeClassifier().fit([[0], [1], [2], [3]], ["a", "b", "b", "a"])
    >>> model.predict([[0.1], [1.6], [3.2]]).tolist()
    ['a', 'b', 'a']
    """

    _parameter_constraints: ClassVar[dict] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "gamma": [Interval(Real, 0, None, closed="neither")],
        "alpha": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self, *, n_neighbors: int = 64, gamma: float = 0.5, alpha: float = 0.01
    ) -> None:
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.alpha = alpha

    @_fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store the rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Described views.
        y : array-like of shape (n_samples,)
            The objects' names.

        Returns
        -------
        self
        """
        y = check_labels(self, y)
        rows, labels = validate_data(self, X, y, dtype=FLOATS, order="C", copy=True)
        self.classes_, self.codes_ = encode_labels(labels, min_classes=1)
        self.index_ = make_index(rows)
        self.variance_ = float(rows.var(axis=0).sum()) or 1.0
        self._block_rows = block_rows(16 * self.n_neighbors * rows.shape[1])
        return self

    def interpolate(self, X: NDArray, neighbors: NDArray) -> NDArray:
        """Give ``(rows, classes)`` memberships, near 1 for a row's own class.

        `neighbors` holds the training rows to use for each row of `X`; -1 is no row.
        """
        offsets = self.index_.rows[neighbors] - X[:, None]
        rate = self.gamma / self.variance_
        # Squared distances times the rate; `among` becomes minus those between rows.
        to_query = rate * squared_norms(offsets)
        among = (2 * rate) * (offsets @ offsets.transpose(0, 2, 1))
        to_query[neighbors < 0] = np.inf
        among -= to_query[:, None] + to_query[..., None]
        gram = np.exp(np.minimum(among, 0, out=among), out=among)
        # Far from all rows the kernel would underflow, and names would settle the tie.
        excess = np.clip(to_query.min(axis=1, keepdims=True) - FARTHEST, 0, 1e30)
        weights = np.exp(excess - to_query).astype(np.float64)
        _solve(gram, 1 + float(self.alpha), weights)
        scores = np.zeros((len(X), len(self.classes_)))
        np.add.at(scores, (np.arange(len(X))[:, None], self.codes_[neighbors]), weights)
        return scores

    def _score_block(self, X: NDArray) -> NDArray:
        return self.interpolate(X, self.index_.nearest(X, self.n_neighbors))


@kernel
def _solve(matrices: NDArray, diagonal: float, vectors: NDArray) -> None:
    """Solve symmetric systems with this `diagonal` in place, by their LDL' factors.

    At this size that is several times quicker than LAPACK's general solver.
    """
    n = vectors.shape[1]
    lower, scaled, pivots = np.empty((n, n)), np.empty(n), np.empty(n)
    for system in range(len(vectors)):
        x = vectors[system]
        for j in range(n):
            pivot, known = diagonal, 0.0
            for k in range(j):
                scaled[k] = lower[j, k] * pivots[k]
                pivot -= lower[j, k] * scaled[k]
                known += lower[j, k] * x[k]
            pivots[j], x[j] = pivot, x[j] - known
            for i in range(j + 1, n):
                row, total = lower[i], 0.0
                for k in range(j):
                    total += row[k] * scaled[k]
                row[j] = (matrices[system, j, i] - total) / pivot
        for j in range(n):
            x[j] /= pivots[j]
        for j in range(n - 1, 0, -1):
            for k in range(j):
                x[k] -= lower[j, k] * x[j]
