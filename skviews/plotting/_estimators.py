"""The estimator at the end of a fitted Pipeline or search."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def final_estimator(estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """Give the last step of the best estimator, and `X` as that step receives it."""
    check_is_fitted(estimator)
    if isinstance(estimator, Pipeline):
        if X is not None and len(estimator) > 1:
            X = estimator[:-1].transform(X)
        return final_estimator(estimator[-1], X)
    if hasattr(estimator, "cv_results_"):
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError(
                "The search has no best estimator; fit it with refit=True."
            )
        return final_estimator(estimator.best_estimator_, X)
    return estimator, X


def final_recognizer(estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """Do `final_estimator`, and refuse any but a `ViewRecognizer`."""
    model, X = final_estimator(estimator, X)
    if not hasattr(model, "recognize"):
        raise ValueError(
            "This display needs a ViewRecognizer, or a Pipeline or search that ends in "
            f"one; got {type(model).__name__}."
        )
    return model, X
