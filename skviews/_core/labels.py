"""The names of objects, as classifiers take them."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_y


def check_labels(estimator: object, y: ArrayLike | None) -> NDArray:
    """Return `y` as a column, with scikit-learn's own checks and messages."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    return _check_y(y, estimator=estimator)


def encode_labels(y: NDArray, *, min_classes: int = 2) -> tuple[NDArray, NDArray]:
    """Give the sorted classes in `y`, and each entry's index among them."""
    classes, codes = np.unique(y, return_inverse=True)
    # Repeats keep scikit-learn from mistaking one view an object for a regression.
    check_classification_targets(np.repeat(classes, 3))
    if len(classes) < min_classes:
        raise ValueError(
            f"y holds only one class, {classes.tolist()[0]!r}; telling objects apart "
            "needs at least two."
        )
    return classes, codes


def is_among(labels: NDArray, names: Container) -> NDArray:
    """Tell which labels are in a set or dict of names, whatever their dtype."""
    return np.array([label in names for label in labels.tolist()], dtype=bool)


def members(codes: NDArray) -> list[NDArray]:
    """List the indices of each class's entries, for codes 0, 1, 2 and so on."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def with_unknown(classes: NDArray, unknown_label: Any) -> NDArray:
    """Append the label of unknown objects, so that every label keeps its value."""
    if np.ndim(unknown_label):
        raise ValueError(f"unknown_label must be one label; got {unknown_label!r}.")
    unknown = np.array([unknown_label])
    kinds = {unknown.dtype.kind, classes.dtype.kind}
    is_alike = len(kinds) == 1 or kinds <= set("iuf")
    return np.concatenate([classes, unknown if is_alike else unknown.astype(object)])


class UnknownLabelMixin(ClassifierMixin):
    """For classifiers whose `unknown_label` may be of another type than the names."""

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Give the share of pictures for which `predict` gives `y`.

        Parameters
        ----------
        X : array-like
            Pictures, as for `predict`.
        y : array-like of shape (n,)
            Their objects' names, or `unknown_label` where that is the right answer.
        sample_weight : array-like of shape (n,), default=None
            How much each picture counts.

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        if self.unknown_label is None:
            return float(accuracy_score(y, predicted, sample_weight=sample_weight))
        # scikit-learn's metrics refuse a mix of numbers and text, so they get indices.
        index = {name: code for code, name in enumerate(self.classes_.tolist())}
        index.setdefault(self.unknown_label, -1)
        true = [index.get(name, -2) for name in column_or_1d(np.array(y, dtype=object))]
        given = [index.get(name, -1) for name in predicted]
        return float(accuracy_score(true, given, sample_weight=sample_weight))
