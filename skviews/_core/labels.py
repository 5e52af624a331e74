"""The names of objects, as classifiers take them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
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


def members(codes: NDArray) -> list[NDArray]:
    """List the indices of each class's entries, for codes 0, 1, 2 and so on."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def with_unknown(classes: NDArray, unknown_label: object) -> NDArray:
    """Append the label of unknown objects, without turning numbers into text."""
    unknown = np.array([unknown_label])
    if (unknown.dtype.kind in "iuf") != (classes.dtype.kind in "iuf"):
        unknown = unknown.astype(object)
    return np.concatenate([classes, unknown])
