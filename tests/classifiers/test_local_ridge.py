import numpy as np
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge

from skviews import LocalRidgeClassifier


def test_with_every_neighbour_it_is_kernel_ridge_regression():
    X, y = make_blobs(90, 4, cluster_std=4, random_state=0)
    ours = LocalRidgeClassifier(n_neighbors=60).fit(X[:60], y[:60])
    peer = KernelRidge(alpha=0.01, kernel="rbf", gamma=0.5 / X[:60].var(axis=0).sum())
    peer.fit(X[:60], np.eye(3)[y[:60]])
    assert_allclose(ours.decision_function(X[60:]), peer.predict(X[60:]), atol=1e-8)


def test_names_do_not_settle_a_far_query():
    model = LocalRidgeClassifier().fit([[0.0], [1.0], [2.0]], ["a", "b", "c"])
    assert list(model.predict([[-1e3], [1e3]])) == ["a", "c"]
