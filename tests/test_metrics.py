import pickle
from typing import ClassVar

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skviews.metrics import angular_error, viewpoint_scorer
from skviews.model_selection import ViewpointSplit

AZIMUTHS = np.tile(np.arange(0.0, 360, 30), 2)
VIEWPOINTS = np.column_stack([AZIMUTHS, np.zeros(24)])
Y = np.repeat([0, 1], 12)
X = np.tile(AZIMUTHS[:, None, None], (1, 2, 2))


class DialReader(ClassifierMixin, BaseEstimator):
    """Reads the azimuth off a picture's first pixel, and errs by `bias`."""

    __metadata_request__fit: ClassVar = {"viewpoints": True}

    def __init__(self, bias=0):
        self.bias = bias

    def fit(self, X, y, viewpoints=None):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])

    def predict_viewpoint(self, X):
        return np.array([[picture[0, 0] + self.bias, 0] for picture in X])


def test_angular_error_is_the_angle_between_camera_axes():
    pairs = np.random.default_rng(0).uniform([-360, -90], [360, 90], (2, 200, 2))
    first, second = (
        Rotation.from_euler("YX", angles * [1, -1], degrees=True).apply([0, 0, 1])
        for angles in pairs
    )
    expected = np.degrees(np.arccos((first * second).sum(axis=1)))
    assert_allclose(angular_error(*pairs), expected)


def test_angular_error_is_exact_at_the_extremes():
    errors = angular_error([0, 0, 359], [1e-7, 180, 1])
    assert_allclose(errors, [1e-7, 180, 2])


def test_angular_error_does_not_broadcast():
    with pytest.raises(ValueError, match="1 entries for 2"):
        angular_error([0, 10], [5])


def test_ways_of_calling_the_scorer():
    model = DialReader(bias=7).fit(X, Y)
    named = DialReader(bias=7).fit(X, Y.astype(str).astype(object))
    scores = [
        viewpoint_scorer(model, X, Y, viewpoints=VIEWPOINTS),
        viewpoint_scorer(model, X, viewpoints=AZIMUTHS),
        viewpoint_scorer(model, X, VIEWPOINTS),
        viewpoint_scorer(model, X, AZIMUTHS),
        viewpoint_scorer(named, X, AZIMUTHS.astype(int)),
        viewpoint_scorer()(model, X, VIEWPOINTS),
        viewpoint_scorer.given(X, VIEWPOINTS)(model, X[::-5], Y[::-5]),
        viewpoint_scorer.given(list(X), AZIMUTHS)(model, [X[3].copy(order="F")]),
    ]
    assert_allclose(scores, -7)


def test_scorer_sees_through_pipelines_and_searches():
    add_five = FunctionTransformer(lambda pictures: pictures + 5)
    pipeline = make_pipeline(add_five, "passthrough", make_pipeline(DialReader(2)))
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, Y)
    assert viewpoint_scorer(search, X, VIEWPOINTS) == pytest.approx(-7)


@pytest.mark.parametrize(
    ("routing", "given"), [(True, False), (True, True), (False, True)]
)
def test_search_scores_each_fold_against_its_own_viewpoints(routing, given):
    scorer = viewpoint_scorer.given(X, VIEWPOINTS) if given else viewpoint_scorer
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), DialReader()),
        {"dialreader__bias": [-20, 3, 350]},
        scoring=pickle.loads(pickle.dumps(scorer)),
        cv=ViewpointSplit(3),
    )
    name = "viewpoints" if routing else "dialreader__viewpoints"
    with sklearn.config_context(enable_metadata_routing=routing):
        search.fit(X, Y, groups=VIEWPOINTS, **{name: VIEWPOINTS})
    assert_allclose(search.cv_results_["mean_test_score"], [-20, -3, -10])
    assert search.best_params_ == {"dialreader__bias": 3}


@sklearn.config_context(enable_metadata_routing=True)
def test_scorer_beside_accuracy_in_cross_validate():
    scores = cross_validate(
        DialReader(bias=4),
        X,
        Y,
        scoring={"accuracy": "accuracy", "viewpoint": viewpoint_scorer},
        params={"viewpoints": AZIMUTHS},
        cv=2,
        return_train_score=True,
    )
    assert_allclose([scores["test_viewpoint"], scores["train_viewpoint"]], -4)
    assert_allclose(scores["test_accuracy"], 0.5)


def test_identical_pictures_share_their_viewpoints():
    scorer = viewpoint_scorer.given(X[[0, 0, 1]], [0, 180, 30])
    assert scorer(DialReader().fit(X, Y), X[[0, 1]]) == pytest.approx(-45)


@pytest.mark.parametrize("y", [Y, Y.astype(float), Y.astype(str)])
def test_labels_are_never_taken_for_azimuths(y):
    with pytest.raises(ValueError, match=r"viewpoint_scorer\.given.*metadata_routing"):
        cross_validate(
            DialReader(), X, y, scoring=viewpoint_scorer, error_score="raise"
        )


def test_other_mistakes_are_explained():
    model = DialReader().fit(X, Y)
    with pytest.raises(ValueError, match=r"viewpoint_scorer\.given"):
        viewpoint_scorer(VIEWPOINTS)
    with pytest.raises(ValueError, match=r"viewpoint_scorer\.given"):
        viewpoint_scorer(X, VIEWPOINTS)
    with pytest.raises(ValueError, match="was not passed"):
        viewpoint_scorer.given(X, VIEWPOINTS)(model, X + 1)
    with pytest.raises(TypeError, match="predict_viewpoint, which DummyClassifier"):
        viewpoint_scorer(DummyClassifier().fit(X, Y), X, VIEWPOINTS)
    with pytest.raises(ValueError, match="Pass viewpoints to its fit"):
        viewpoint_scorer(DialReader(bias=np.nan).fit(X, Y), X, VIEWPOINTS)
