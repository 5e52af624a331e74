"""The user's own `features` and `classifier`, which name the object."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from skviews._image.augmentation import rolled
from skviews.classifiers import LocalRidgeClassifier
from skviews.recognizer._photos.weights import shipped_weights
from skviews.recognizer._views import StoredViews


def fit_features(features: Any, views: StoredViews) -> Any:
    """Fit a copy of a transformer to the stored crops."""
    return clone(features).fit(_as_input(features, views.images), views.labels)


def transform(
    features: Any, images: NDArray, masks: NDArray, rolls: NDArray | None = None
) -> NDArray:
    """Give a float32 row for each crop, after its roll; empty without `features`."""
    if features is None:
        return np.empty((len(images), 0), np.float32)
    if rolls is not None and rolls.any():
        crops = zip(images, masks, rolls, strict=True)
        images = np.array([rolled(*crop)[0] for crop in crops])
    rows = features.transform(_as_input(features, images))
    rows = rows.toarray() if sparse.issparse(rows) else rows
    return np.asarray(rows, dtype=np.float32).reshape(len(images), -1)


def fit_classifier(classifier: Any, rows: NDArray, codes: NDArray) -> Any:
    """Fit a copy of a classifier to ``(views, copies, columns)`` rows."""
    _, copies, columns = rows.shape
    return clone(classifier).fit(rows.reshape(-1, columns), codes.repeat(copies))


def read_probabilities(classifier: Any, rows: NDArray, n_classes: int) -> NDArray:
    """Read probabilities from whatever a classifier offers."""
    if isinstance(classifier, LocalRidgeClassifier):
        return softmax(shipped_weights().sharpness * classifier._scores(rows), axis=1)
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


def _as_input(features: Any, images: NDArray) -> NDArray:
    if _takes_flat_rows(features):
        return images.reshape(len(images), -1)
    return images[..., 0] if images.shape[3] == 1 else images


def _takes_flat_rows(step: Any) -> bool:
    """Tell scikit-learn's own transformers, which know only tables, from all others."""
    if isinstance(step, Pipeline):
        return _takes_flat_rows(step[0])
    if isinstance(step, FeatureUnion):
        return _takes_flat_rows(step.transformer_list[0][1])
    is_stock = type(step).__module__.startswith("sklearn.")
    return is_stock and not isinstance(step, FunctionTransformer)
