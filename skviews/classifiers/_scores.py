"""From a score for each class to scikit-learn's answers."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skviews._core.parallel import map_chunks

FLOATS = [np.float64, np.float32]


class BestScoreClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier that scores every class, a block of rows at a time."""

    classes_: NDArray
    _block_rows: int

    @abstractmethod
    def _score_block(self, X: NDArray) -> NDArray:
        """Give ``(rows, classes)`` scores, the larger the likelier."""

    def decision_function(self, X: ArrayLike) -> NDArray:
        """Score each class, the larger the likelier.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Described views.

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            With two classes, one score, positive for ``classes_[1]``.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray:
        """Name the object in each view.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Described views.

        Returns
        -------
        ndarray of shape (n_samples,)
            The class with the largest score.
        """
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        return map_chunks(self._score_block, rows, chunk_size=self._block_rows)
