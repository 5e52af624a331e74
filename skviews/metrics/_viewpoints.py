"""Measures of how well viewpoints are recovered."""

from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from skviews._core.viewpoints import angle_between, check_viewpoints


def angular_error(true: ArrayLike, predicted: ArrayLike) -> NDArray:
    """Measure the great-circle angle between two lists of viewpoints.

    Parameters
    ----------
    true, predicted : array-like of shape (n, 2) or (n,)
        Azimuth and elevation in degrees, or a turntable's azimuth.

    Returns
    -------
    ndarray of shape (n,)
        Angles in degrees, from 0 to 180.

    Examples
    --------
    >>> from skviews.metrics import angular_error
    >>> angular_error([[350, 0], [0, 90]], [[10, 0], [180, 85]]).round(6)
    array([20.,  5.])
    """
    true = check_viewpoints(true)
    return angle_between(true, check_viewpoints(predicted, len(true)))


class _ViewpointScorer:
    """Score an estimator by minus its mean angular error, in degrees.

    Pass it as `scoring`, or call ``viewpoint_scorer(estimator, X, viewpoints=true)``.
    The estimator needs `predict_viewpoint`, and may end a Pipeline or be a fitted
    search's best. Every picture counts, whether or not its object is recognised.

    scikit-learn hands a scorer the test fold's `viewpoints` only under metadata
    routing. Without routing, use ``scoring=viewpoint_scorer.given(X, viewpoints)``.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from skviews.metrics import viewpoint_scorer
    >>> class NearestView(KNeighborsRegressor):
    ...     predict_viewpoint = KNeighborsRegressor.predict
    >>> model = NearestView(1).fit([[0.0], [1.0]], [0, 90])
    >>> round(viewpoint_scorer(model, [[0.1], [0.8]], viewpoints=[10, 70]), 6)
    -15.0
    """

    def __call__(
        self,
        estimator: Any = None,
        X: Any = None,
        y: ArrayLike | None = None,
        *,
        viewpoints: ArrayLike | None = None,
    ) -> Any:
        """Score `estimator` on `X`. `y` may hold the viewpoints in place of labels.

        With no arguments, give the scorer itself: ``scoring=viewpoint_scorer()``.
        """
        if estimator is None and viewpoints is None:
            return self
        if viewpoints is None and _holds_viewpoints(y, estimator):
            viewpoints = y
        if viewpoints is None or X is None:
            raise ValueError(
                "viewpoint_scorer needs an estimator, pictures and their true "
                "viewpoints: viewpoint_scorer(estimator, X, viewpoints=viewpoints). In "
                "cross-validation, use scoring=viewpoint_scorer.given(X, viewpoints), "
                "or sklearn.set_config(enable_metadata_routing=True) and pass "
                "viewpoints=viewpoints."
            )
        return -float(
            angular_error(viewpoints, _predict_viewpoint(estimator, X)).mean()
        )

    def given(self, X: Any, viewpoints: ArrayLike) -> "_LookUpScorer":
        """Make a scorer that knows the viewpoints of `X`, and so needs no routing.

        Parameters
        ----------
        X : array-like or list of length n
            All the pictures that will be split into folds.
        viewpoints : array-like of shape (n, 2) or (n,)
            Their true viewpoints.

        Returns
        -------
        callable
            A scorer for any subset of `X`.
        """
        return _LookUpScorer(X, viewpoints)

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask scikit-learn for the viewpoints of the test fold."""
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="viewpoints", alias=True)
        return request

    def __repr__(self) -> str:
        return "viewpoint_scorer"


viewpoint_scorer = _ViewpointScorer()


class _LookUpScorer:
    """A `viewpoint_scorer` that finds each picture's true viewpoint by its content."""

    def __init__(self, X: Any, viewpoints: ArrayLike) -> None:
        self._viewpoints = check_viewpoints(viewpoints, len(X))
        self._rows: dict[str, list[int]] = {}
        for row, fingerprint in enumerate(_fingerprints(X)):
            self._rows.setdefault(fingerprint, []).append(row)

    def __call__(self, estimator: Any, X: Any, y: ArrayLike | None = None) -> float:
        try:
            twins = [self._rows[fingerprint] for fingerprint in _fingerprints(X)]
        except KeyError:
            raise ValueError(
                "X holds a picture that was not passed to viewpoint_scorer.given."
            ) from None
        # A symmetric object looks the same from several viewpoints: each counts alike.
        errors = [
            angle_between(self._viewpoints[rows], predicted).mean()
            for rows, predicted in zip(
                twins, _predict_viewpoint(estimator, X), strict=True
            )
        ]
        return -float(np.mean(errors))

    def __repr__(self) -> str:
        return "viewpoint_scorer.given(...)"


def _fingerprints(X: Any) -> list[str]:
    pictures = X if isinstance(X, list | tuple) else np.asarray(X)
    return [joblib.hash(np.ascontiguousarray(picture)) for picture in pictures]


def _holds_viewpoints(y: Any, estimator: Any) -> bool:
    """Tell viewpoints from labels: they are pairs, or numbers unlike the classes."""
    if np.ndim(y) != 1:
        return np.shape(y)[1:] == (2,)
    kind = np.asarray(y).dtype.kind
    classes = np.array(list(getattr(estimator, "classes_", y)))
    unlike = {"i": "U", "u": "U", "f": "Uiu"}.get(kind, "")
    return classes.dtype.kind in unlike


def _predict_viewpoint(estimator: Any, X: Any) -> NDArray:
    if hasattr(estimator, "best_estimator_"):
        return _predict_viewpoint(estimator.best_estimator_, X)
    if isinstance(estimator, Pipeline):
        transformed = estimator[:-1].transform(X) if len(estimator) > 1 else X
        return _predict_viewpoint(estimator[-1], transformed)
    name = type(estimator).__name__
    if not hasattr(estimator, "predict_viewpoint"):
        raise TypeError(
            f"viewpoint_scorer needs predict_viewpoint, which {name} lacks."
        )
    predicted = estimator.predict_viewpoint(X)
    if np.isnan(predicted).any():
        raise ValueError(f"{name} predicts NaN viewpoints. Pass viewpoints to its fit.")
    return check_viewpoints(predicted, len(X))
