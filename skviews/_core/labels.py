"""The names of objects, which come back exactly as they were given or are refused."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import column_or_1d

#: What a label may be. A bool is also an int, so it comes before the numbers.
KINDS = {"text": (str,), "truth values": (bool,), "numbers": (int, float)}


def check_labels(estimator: object, y: ArrayLike | None) -> NDArray:
    """Give `y` as a 1-D array in which every label has the value that it was given."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    # Left to itself, NumPy turns [1, "a"] into text and large integers into floats.
    is_typed = isinstance(y, np.ndarray) and y.dtype.kind in "biufcU"
    given = column_or_1d(y if is_typed else np.asarray(y, dtype=object), warn=True)
    labels = label_array(given.tolist(), "y")
    dtype = getattr(y, "dtype", None)
    is_same_kind = isinstance(dtype, np.dtype) and (
        dtype.kind in "biuf" or (dtype.kind, labels.dtype.kind) == ("O", "U")
    )
    return labels.astype(dtype) if is_same_kind else labels


def label_array(labels: Sequence, source: str) -> NDArray:
    """Give labels as an array that holds each exactly. Errors name their `source`."""
    values = [_plain(label) for label in labels]
    examples = {_kind(value, source): value for value in values}
    if len(examples) > 1:
        kinds = sorted(examples)
        raise ValueError(
            f"{source} mixes {kinds[0]} and {kinds[1]}, such as {examples[kinds[0]]!r} "
            f"and {examples[kinds[1]]!r}. Give all labels as one or the other."
        )
    if (array := _exact_array(values)) is None:
        raise ValueError(
            f"{source} has the labels {min(values)!r} and {max(values)!r}, and no "
            "64-bit type holds all of its numbers exactly. Give them as text."
        )
    return array


def join_labels(*parts: NDArray) -> NDArray:
    """Concatenate labels. NumPy would round int64 and uint64 together to floats."""
    filled = [part for part in parts if len(part)] or list(parts)
    if len({part.dtype.kind for part in filled}) == 1:
        return np.concatenate(filled)
    return label_array([x for part in filled for x in part.tolist()], "The catalogue")


def encode_labels(y: NDArray, *, min_classes: int = 2) -> tuple[NDArray, NDArray]:
    """Give the sorted classes in checked labels, and each entry's index among them."""
    classes, codes = np.unique(y, return_inverse=True)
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
    values = [*classes.tolist(), _plain(unknown_label)]
    kinds = classes.dtype.kind + unknown.dtype.kind
    is_alike = kinds[0] == kinds[1] or kinds in ("iu", "ui", "fi", "fu")
    exact = _exact_array(values) if is_alike else None
    return np.array(values, dtype=object) if exact is None else exact


def _plain(label: Any) -> Any:
    """Give a NumPy number or string as Python's own."""
    if isinstance(label, str):
        return str.__str__(label)
    is_number = isinstance(label, np.generic) and label.dtype.kind in "biuf"
    return label.item() if is_number else label


def _kind(label: Any, source: str) -> str:
    """Tell which of `KINDS` a label is, or refuse it."""
    if isinstance(label, float) and not np.isfinite(label):
        value = "NaN" if np.isnan(label) else "infinity"
        raise ValueError(f"{source} contains {value}, which cannot name an object.")
    if isinstance(label, float) and not label.is_integer():
        raise ValueError(  # scikit-learn's checks look for the first words.
            f"Unknown label type: continuous. {source} contains {label!r}; a label "
            "must be text or a whole number."
        )
    if isinstance(label, str) and label.endswith("\0"):
        raise ValueError(f"{source} contains {label!r}, whose last NUL would be lost.")
    for kind, types in KINDS.items():
        if isinstance(label, types):
            return kind
    raise ValueError(
        f"Unknown label type: {source} contains {label!r}; a label must be text or a "
        "whole number."
    )


def _exact_array(values: list) -> NDArray | None:
    """Give an array of text or numbers that equals `values`; None if there is none."""
    if values and all(type(value) is int for value in values):
        for dtype in np.int64, np.uint64:
            if np.iinfo(dtype).min <= min(values) <= max(values) <= np.iinfo(dtype).max:
                return np.array(values, dtype)
        return None
    array = np.array(values)
    pairs = zip(array.tolist(), values, strict=True)
    is_exact = all(kept == given or given != given for kept, given in pairs)
    return array if is_exact and array.dtype != object else None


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
            truth = check_labels(self, y)
            return float(accuracy_score(truth, predicted, sample_weight=sample_weight))
        # scikit-learn's metrics refuse a mix of numbers and text, so they get indices.
        index = {name: code for code, name in enumerate(self.classes_.tolist())}
        index.setdefault(self.unknown_label, -1)
        true = [index.get(name, -2) for name in column_or_1d(np.array(y, dtype=object))]
        given = [index.get(name, -1) for name in predicted]
        return float(accuracy_score(true, given, sample_weight=sample_weight))
