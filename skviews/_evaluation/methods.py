"""The methods that are compared, and how one is measured."""

import gc
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Bunch
from sklearn.utils.validation import has_fit_parameter

import skviews


@dataclass(frozen=True)
class Method:
    """An unfitted model, with the error that Blanz et al. report on their chairs."""

    name: str
    model: Pipeline
    paper_error: float | None = None


@dataclass(frozen=True)
class Result:
    """How a method did on the test views."""

    method: Method
    predicted: NDArray
    wrong: NDArray
    fit_seconds: float
    seconds_per_picture: float


def vote_method(name: str, paper_error: float | None, **features: Any) -> Method:
    """Make the oriented filters and threshold vote."""
    steps = (
        skviews.OrientedFilterFeatures(**features),
        skviews.ThresholdVoteClassifier(),
    )
    return Method(name, make_pipeline(*steps), paper_error)


def svm_method(name: str, paper_error: float | None, **features: Any) -> Method:
    """Make the support vector machine on r0..r4."""
    images = skviews.OrientedFilterFeatures(filters=False, **features)
    return Method(name, make_pipeline(images, skviews.OneVsRestSVC()), paper_error)


def default_methods(n_jobs: int | None = None) -> dict[str, Method]:
    """Give every method at its defaults, by its name on the command line."""
    return {
        "vote": vote_method("Threshold vote", 0.047, n_jobs=n_jobs),
        "svm": svm_method("SVM", 0.010, n_jobs=n_jobs),
        "lcv": Method(
            "Linear combination of views",
            make_pipeline(skviews.LCVTemplateClassifier(n_jobs=n_jobs)),
        ),
        "recognizer": Method(
            "ViewRecognizer", make_pipeline(skviews.ViewRecognizer(n_jobs=n_jobs))
        ),
    }


def measure(method: Method, train: Bunch, test: Bunch) -> Result:
    """Fit a copy of the model, and name the test views.

    Two pictures go through first, so that no time includes compilation.
    """
    gc.collect()  # The last model may linger in a cycle, with its caches.
    first_of_each_object = np.unique(train.target, return_index=True)[1]
    _fit(method.model, train, first_of_each_object[:2])
    start = perf_counter()
    model = _fit(method.model, train, slice(None))
    fit_seconds = perf_counter() - start
    model.predict(test.images[:2])
    start = perf_counter()
    predicted = model.predict(test.images)
    seconds_each = (perf_counter() - start) / len(predicted)
    wrong = predicted != test.target
    return Result(method, predicted, wrong, fit_seconds, seconds_each)


def _fit(model: Pipeline, train: Bunch, rows: NDArray | slice) -> Pipeline:
    name, last = model.steps[-1]
    extras = {}
    if train.viewpoints is not None and has_fit_parameter(last, "viewpoints"):
        extras[f"{name}__viewpoints"] = train.viewpoints[rows]
    return clone(model).fit(train.images[rows], train.target[rows], **extras)
