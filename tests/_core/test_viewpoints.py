import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skviews._core import viewpoints as vp

ANGLES = np.random.default_rng(0).uniform([0, -89, -180], [360, 89, 180], (50, 3))


def test_the_convention():
    assert_allclose(
        vp.to_directions([[90, 0], [17, 90], [0, 0]]), np.eye(3), atol=1e-12
    )


def test_directions_turn_back_into_viewpoints():
    views = ANGLES[:, :2]
    assert_allclose(vp.to_viewpoints(3 * vp.to_directions(views)), views)
    assert vp.to_viewpoints([-1e-20, 0, 1])[0] == 0


def test_camera_axes_are_a_turn_a_tilt_and_a_roll():
    truth = Rotation.from_euler("yxz", ANGLES * [-1, 1, 1], degrees=True).as_matrix()
    assert_allclose(vp.camera_axes(ANGLES[:, :2], ANGLES[:, 2]), truth, atol=1e-12)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([1, 2], "2 entries for 3 pictures"),
        (np.zeros((3, 3)), "shape"),
        ([1, 2, np.nan], "NaN"),
        ([[0, 120]] * 3, "elevation"),
        (["a", "b", "c"], "degrees"),
    ],
)
def test_bad_viewpoints_are_refused(bad, message):
    with pytest.raises(ValueError, match=message):
        vp.check_viewpoints(bad, 3)
