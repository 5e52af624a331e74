import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from skviews import OneVsRestSVC, OrientedFilterFeatures


def peer_of(ours):
    shared = ["kernel", "degree", "C", "gamma", "coef0"]
    return OneVsRestClassifier(SVC(**{name: getattr(ours, name) for name in shared}))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"coef0": 0, "degree": 2},
        {"kernel": "rbf", "gamma": "auto"},
        {"gamma": 0.01},
    ],
)
def test_agrees_with_one_svc_for_each_class(n_classes, options):
    X, y = make_blobs(160, 6, centers=n_classes, cluster_std=3, random_state=0)
    ours = OneVsRestSVC(n_jobs=2, **options).fit(X[:100], y[:100])
    peer = peer_of(ours).fit(X[:100], y[:100])
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-2)
    assert set(ours.support_) == {i for svc in peer.estimators_ for i in svc.support_}


def test_agrees_on_float32_features_in_several_blocks(monkeypatch, chairs):
    monkeypatch.setattr("skviews._core.nearest.BLOCK_ENTRIES", 500)
    X = OrientedFilterFeatures(filters=False).fit_transform(chairs.images)
    ours = OneVsRestSVC().fit(X[::2], chairs.target[::2])
    peer = peer_of(ours).fit(X[::2], chairs.target[::2])
    assert_array_equal(ours.predict(X), peer.predict(X))
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-2)


def test_an_overflowing_kernel_is_refused():
    X = np.float32([[1e4, 0], [0, 1e4]])
    with pytest.raises(ValueError, match="overflows"):
        OneVsRestSVC(gamma=1.0).fit(X, [0, 1])


def test_too_many_views_are_refused():
    with pytest.raises(ValueError, match=r"at most 20,000.*ViewRecognizer"):
        OneVsRestSVC().fit(np.zeros((20_001, 1)), np.arange(20_001) % 2)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="only one class, 'cup'"):
        OneVsRestSVC().fit(np.eye(3), ["cup"] * 3)


def test_data_far_from_the_origin_is_still_learnt():
    X, y = make_blobs(80, centers=[[100, 103], [103, 100]], random_state=0)
    assert OneVsRestSVC().fit(X, y).score(X, y) > 0.9


def test_from_paper_is_equation_5_with_a_homogeneous_kernel():
    X, y = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3
    model = OneVsRestSVC.from_paper(gamma=1.0).fit(X, y)
    expected = (X @ model.support_vectors_.T) ** 5 @ model.dual_coef_.T
    np.testing.assert_allclose(model.decision_function(X), expected + model.intercept_)
    assert np.abs(model.dual_coef_).max() == pytest.approx(10 / 2)
