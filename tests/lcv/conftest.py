"""Small rendered scenes whose truth is known."""

import numpy as np
import pytest

from skviews import LCVTemplateClassifier
from skviews._core.viewpoints import camera_axes
from skviews.datasets import make_chair_meshes, render_views, view_sphere


@pytest.fixture(scope="package")
def meshes():
    return make_chair_meshes(3, random_state=0)


@pytest.fixture(scope="package")
def render(meshes):
    """Give a function that renders the first `n` chairs."""

    def views(viewpoints, n=1, size=96, **options):
        chosen = dict(list(meshes.items())[:n])
        return render_views(chosen, viewpoints, size, "software", **options)

    return views


@pytest.fixture(scope="package")
def train(render):
    return render(view_sphere(60), n=3)


@pytest.fixture(scope="package")
def held_out(render):
    return render(view_sphere(8, sampling="random", random_state=0), n=3)


@pytest.fixture(scope="package")
def model(train):
    return LCVTemplateClassifier().fit(train.images, train.target, train.viewpoints)


@pytest.fixture(scope="package")
def turn(render):
    """Two basis views 24 degrees apart, and a target between them."""
    return render([[50, 35], [74, 35], [60, 35]], size=64, landmarks=60)


@pytest.fixture(scope="package")
def fit_turn(turn):
    """Give a function that fits an estimator, given or made, on `turn`."""

    def fit(estimator=None, **params):
        estimator = estimator or LCVTemplateClassifier(**params)
        return estimator.fit(turn.images[:2], ["chair"] * 2, turn.viewpoints[:2])

    return fit


@pytest.fixture(scope="package")
def project():
    """Give a cloud of points' exact orthographic pixels, in a 96 x 96 frame."""
    cloud = np.random.default_rng(0).uniform(-20, 20, (12, 3))

    def pixels(viewpoint, roll=0.0, scale=1.0, shift=(0, 0)):
        right, up, _ = camera_axes(viewpoint, roll) @ cloud.T
        return scale * np.column_stack([right, -up]) + shift + 47.5

    return pixels
