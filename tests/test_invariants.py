"""scikit-learn's invariants on whole pictures and meshes.

Its own checks use rows of a few numbers, which no estimator here crops or matches.
"""

import copy
import inspect
import pickle
from dataclasses import dataclass
from functools import cached_property

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

import skviews
from skviews.datasets import load_images, make_part_meshes, render_views, view_sphere

PUBLIC = [getattr(skviews, name) for name in skviews.__all__]
NAMES = [
    each.__name__
    for each in PUBLIC
    if inspect.isclass(each) and issubclass(each, BaseEstimator)
]
#: These take rows of features, and all others take pictures.
ON_ROWS = "LocalRidgeClassifier", "OneVsRestSVC", "ThresholdVoteClassifier"
METHODS = "transform", "predict", "predict_proba", "decision_function"
#: How far rounding may move an answer: in degrees, or as a share of the greatest.
DEGREES, SHARE = 0.5, 5e-3
ANGLES = "azimuth", "elevation", "roll", "viewpoint_std", "predict_viewpoint"


@dataclass
class Case:
    """An estimator, the arguments of its `fit`, and new pictures or rows."""

    estimator: BaseEstimator
    training: dict
    X: np.ndarray

    @cached_property
    def model(self):
        return with_jobs(clone(self.estimator), 1).fit(**self.training)

    @cached_property
    def expected(self):
        return answers(self.model, self.X)

    def check(self, model, X, rows=slice(None)):
        """Assert that `model` answers for `X` as ours does for those of our `rows`."""
        for name, found in answers(model, X).items():
            expected = self.expected[name]
            if expected.dtype.kind not in "fu":
                assert_array_equal(found, expected[rows], name)
            elif name in ANGLES:
                gap = (found - expected[rows] + 180) % 360 - 180
                assert_allclose(gap, 0, atol=DEGREES, err_msg=name)
            else:
                atol = SHARE * abs(expected).max()
                assert_allclose(found, expected[rows], 0, atol, err_msg=name)


def with_jobs(model, n_jobs):
    return model.set_params(n_jobs=n_jobs) if hasattr(model, "n_jobs") else model


def answers(model, X):
    if hasattr(model, "recognize"):
        return model.recognize(X)
    names = [name for name in (*METHODS, "predict_viewpoint") if hasattr(model, name)]
    return {name: getattr(model, name)(X) for name in names}


def frozen(value):
    if isinstance(value, np.ndarray):
        value = value.copy()
        value.flags.writeable = False
    return value


def picture_case(name, X, y, viewpoints, new):
    estimator = getattr(skviews, name)()
    if name in ON_ROWS:
        features = skviews.OrientedFilterFeatures().fit(X)
        X, new = features.transform(X), features.transform(new)
    training = {"X": X, "y": y}
    if has_fit_parameter(estimator, "viewpoints"):
        training["viewpoints"] = viewpoints
    return Case(estimator, training, new)


@pytest.fixture(scope="module", params=[*NAMES, "colour photos", "meshes"])
def case(request, chairs, new_chair_views, real_data):
    if request.param == "meshes":
        meshes = dict(list(make_part_meshes(8).items())[::4])
        viewpoints = view_sphere(2, "random", random_state=0)
        options = {"size": 128, "roll": 40, "renderer": "software"}
        new = render_views(meshes, viewpoints, **options).images
        return Case(skviews.ViewRecognizer(n_views=60), {"meshes": meshes}, new)
    if request.param == "colour photos":
        data = load_images(real_data("coil-100-part"))
        old, new = np.s_[:216:12], data.images[2:216:54]
        training = data.images[old], data.target[old], data.viewpoints[old]
        return picture_case("ViewRecognizer", *training, new)
    training = chairs.images[:72:2], chairs.target[:72:2], chairs.viewpoints[:72:2]
    return picture_case(request.param, *training, new_chair_views.images[:30:8])


def test_the_order_of_the_pictures_does_not_matter(case):
    order = [2, 0, 3, 1]
    case.check(case.model, case.X[order], order)


def test_a_picture_alone_gets_the_same_answer(case):
    for row in 0, 3:
        case.check(case.model, case.X[[row]], [row])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint16])
def test_the_type_of_the_numbers_does_not_matter(case, dtype):
    if case.X.dtype != np.uint8:
        X = case.X.astype(np.promote_types(dtype, np.float32))
    else:
        X = case.X * dtype(257) if dtype is np.uint16 else case.X / dtype(255)
    case.check(case.model, X)


def test_input_may_be_read_only_and_strided(case):
    case.check(case.model, frozen(case.X.repeat(2, axis=1))[::-1, ::2], np.s_[::-1])


def test_a_pickled_model_gives_the_same_answers(case):
    case.check(pickle.loads(pickle.dumps(case.model)), case.X)


def test_answering_changes_neither_the_model_nor_the_input(case):
    model, X = pickle.loads(pickle.dumps(case.model)), case.X.copy()
    before = joblib.hash(model)
    answers(model, X)
    assert joblib.hash(model) == before
    assert_array_equal(X, case.X)


def test_fitting_again_in_threads_on_read_only_data_gives_the_same_model(case):
    model = with_jobs(copy.deepcopy(case.model), 2)
    model.fit(**{name: frozen(value) for name, value in case.training.items()})
    rows = np.arange(20) % 4  # They make more than one chunk.
    case.check(model, case.X[rows], rows)
