import numpy as np
import pytest

from skviews._core.camera import Camera, framing_distance
from skviews._core.viewpoints import camera_axes


def test_a_right_angle_of_view_worked_by_hand():
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, -1.0]])
    x, y, nearness = Camera(100, 90, 2).project(points, np.eye(3))
    np.testing.assert_allclose(x, [49.5, 74.5, 49.5, 49.5, 49.5])
    np.testing.assert_allclose(y, [49.5, 49.5, 24.5, 49.5, 49.5])
    np.testing.assert_allclose(nearness[3:], [1, 0])


def test_nearness_is_linear_across_the_picture_of_a_plane():
    random = np.random.default_rng(0)
    points = random.dirichlet(np.ones(3), 50) @ random.uniform(-0.5, 0.5, (3, 3))
    projected = Camera(64, 60, 1.5).project(points, camera_axes([40, 25]))
    assert np.linalg.matrix_rank(np.vstack([projected, np.ones(50)]), tol=1e-9) == 3


@pytest.mark.parametrize("field_of_view", [0.5, 30, 120])
def test_the_unit_sphere_nearly_fills_the_frame(field_of_view):
    points = np.random.default_rng(0).normal(size=(20_000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    camera = Camera(200, field_of_view, framing_distance(field_of_view))
    pixels = camera.project(points, np.eye(3))[:2]
    assert 95 < abs(pixels - 99.5).max() <= 96
