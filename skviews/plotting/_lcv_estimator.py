"""The LCV classifier inside a fitted Pipeline or search."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skviews.lcv import LCVTemplateClassifier


def final_classifier(estimator: Any, X: Any) -> tuple[LCVTemplateClassifier, Any]:
    """Give the classifier at the end of `estimator`, and `X` as it reaches it."""
    check_is_fitted(estimator)
    if hasattr(estimator, "best_estimator_"):
        return final_classifier(estimator.best_estimator_, X)
    if isinstance(estimator, Pipeline):
        *steps, last = (step for _, step in estimator.steps)
        for step in steps:
            X = X if step in (None, "passthrough") else step.transform(X)
        return final_classifier(last, X)
    if not isinstance(estimator, LCVTemplateClassifier):
        raise TypeError(
            "This display needs an LCVTemplateClassifier, or a Pipeline or refitted "
            f"search that ends in one; got {type(estimator).__name__}."
        )
    return estimator, X


def final_classifier_for_one(
    estimator: Any, image: ArrayLike
) -> tuple[LCVTemplateClassifier, Any]:
    """Do `final_classifier` for one picture."""
    X = image[None] if isinstance(image, np.ndarray) else [image]
    classifier, pictures = final_classifier(estimator, X)
    return classifier, pictures[0]
