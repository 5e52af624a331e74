import numpy as np
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier

from skviews.plotting import ViewSphereDisplay


def test_errors_are_drawn_where_they_were_made():
    X, y = np.zeros((3, 1)), ["cup", "cup", "mug"]
    display = ViewSphereDisplay.from_estimator(
        DummyClassifier().fit(X, y), X, y, viewpoints=[[0, 90], [0, 0], [90, 0]]
    )
    display.figure_.canvas.draw()
    to_unit_square = display.ax_.transData - display.ax_.transAxes
    views, errors = (
        to_unit_square.transform(each.get_offsets())
        for each in (display.views_, display.errors_)
    )
    assert_allclose(views, [[0.5, 0.5], [0.5, 0]], atol=1e-9)
    assert_allclose(errors, [[1, 0.5]], atol=1e-9)
