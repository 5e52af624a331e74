import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from skviews._image.boxes import box_iou
from skviews._io.sources import NamedPicture
from skviews.detection.proposals import propose_windows
from skviews.detection.windows import Picture, Window
from skviews.geometry import Camera

K = np.array([[1400.0, 0, 810], [0, 1350, 590], [0, 0, 1]])
DISTORTION = np.array([-0.2, 0.05, 0.001, 0])


def picture_of(pixels, camera=None, shape=None):
    return Picture.from_named(
        NamedPicture(pixels, shape or pixels.shape[:2], ""), camera
    )


@pytest.mark.parametrize("half_side", [40, 300])
def test_a_point_lands_where_the_virtual_camera_projects_it(half_side):
    """The picture is distorted, off-centre, and half the size that the camera knows."""
    point = np.array([0.3, -0.2, 1.0])
    pixel = cv2.projectPoints(point, np.zeros(3), np.zeros(3), K, DISTORTION)[0].ravel()
    x, y = (pixel + 0.5) / 2 - 0.5
    rows, columns = np.mgrid[:600, :800]
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (half_side / 10) ** 2)
    picture = picture_of(
        spot[..., None].astype(np.uint8), Camera(K, DISTORTION), (1200, 1600)
    )
    window = Window.from_box(
        picture, np.tile([x + 9, y - 5], 2) + half_side * np.repeat([-1, 1], 2)
    )
    seen, moments = window.rotation.T @ point, cv2.moments(window.pixels[..., 0])
    assert_allclose(
        np.array([moments["m10"], moments["m01"]]) / moments["m00"],
        seen[:2] / seen[2] * window.intrinsics[:2] + window.intrinsics[2:],
        atol=0.1,
    )


@pytest.mark.parametrize("side", [30, 120, 500])
@pytest.mark.parametrize("has_table_edge", [False, True])
def test_a_window_frames_an_object_of_any_size(side, has_table_edge):
    pixels = np.random.default_rng(0).normal(170, 3, (768, 1024, 3))
    if has_table_edge:
        pixels[:40] -= 60
    box = np.array([400, 200, 400 + side, 200 + side])
    pixels[box[1] : box[3], box[0] : box[2]] += [30, -90, -90]
    windows = propose_windows(picture_of(pixels.astype(np.uint8)))
    assert max(box_iou(window.box, box) for window in windows) > 0.5


@pytest.mark.parametrize("shape", [(9, 40_000), (40_000, 1), (1, 1)])
def test_a_picture_of_any_shape_has_a_window(shape):
    picture = picture_of(np.full((*shape, 1), 70, np.uint8))
    assert (Window.from_box(picture, picture.frame).pixels == 70).all()
    assert propose_windows(picture) == []


def test_a_lens_that_folds_over_is_refused():
    camera = Camera([[60, 0, 64], [0, 60, 64], [0, 0, 1]], [-0.9, 0, 0, 0])
    picture = picture_of(np.zeros((128, 128, 1), np.uint8), camera)
    with pytest.raises(ValueError, match="distortion cannot be undone"):
        Window.from_box(picture, picture.frame)
