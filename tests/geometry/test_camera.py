import json
import pickle

import cv2
import numpy as np
import pytest

from skviews.geometry import Camera, check_camera, check_distance

K = np.array([[570.5, 0, 325.25], [0, 580.0, 242.0], [0, 0, 1]])
LENS = np.array([-0.3, 0.12, 0.002, -0.001, -0.02])
ROS = """# From camera_calibration
image_width: 640
image_height: 480
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: [570.5,   0.     , 325.25,
           0.     , 580, 242.,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.3, 0.12, 2e-3, -1.0e-03, -0.02]
projection_matrix:
  rows: 3
  cols: 4
  data: [500, 0, 300, 0, 0, 500, 200, 0, 0, 0, 1, 0]
"""


@pytest.mark.parametrize("lens", [None, LENS[:4], LENS, [*LENS, 0.01, 0.02, 0.0]])
def test_projects_as_opencv_does_and_normalize_undoes_it(lens):
    points = np.random.default_rng(0).uniform([-5, -4, 9], [5, 4, 20], (200, 3))
    lens = None if lens is None else np.array(lens)
    camera = Camera(K, lens)
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), K, lens)[0][:, 0]
    np.testing.assert_allclose(camera.project(points), pixels, atol=1e-9)
    rays = points[:, :2] / points[:, 2:]
    np.testing.assert_allclose(camera.normalize(pixels), rays, atol=1e-8)
    assert (
        camera.project(points[:0]).shape == camera.normalize(rays[:0]).shape == (0, 2)
    )
    assert np.isnan(camera.project([[1, 1, 0], [1, 1, -5]])).all()


def test_skew_worked_by_hand():
    camera = Camera([[100, 10, 50], [0, 100, 40], [0, 0, 1]])
    np.testing.assert_allclose(camera.project([1, 2, 10]), [62, 60])
    np.testing.assert_allclose(camera.normalize([62, 60]), [0.1, 0.2])


def test_cannot_be_changed_even_after_pickling():
    matrix = K.copy()
    camera = Camera(matrix, LENS[None])
    matrix[0, 0] = 1
    for each in camera, pickle.loads(pickle.dumps(camera)):
        assert each == Camera(K, LENS) != Camera(K)
        with pytest.raises(ValueError, match="read-only"):
            each.matrix[0, 0] = 1
        with pytest.raises(ValueError, match="read-only"):
            each.distortion[0] = 1
        with pytest.raises(AttributeError):
            each.matrix = K


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        (np.eye(4), "3 x 3"),
        (500, "3 x 3"),
        (None, "3 x 3"),
        (K.T, "transposed"),
        (K * [1, np.nan, 1], "not finite"),
        (K * [-1, 1, 1], "positive focal"),
        (K * [1, 0, 1], "positive focal"),
        (2 * K, "last row"),
        ([[1, 2], [3]], "numbers"),
        ("camera.yaml", "from_file"),
    ],
)
def test_a_bad_matrix_is_refused_with_the_cause(camera, cause):
    with pytest.raises(ValueError, match=cause):
        check_camera(camera)


@pytest.mark.parametrize("lens", [[0.1], np.zeros(6), np.eye(4), [0, 0, 0, np.nan]])
def test_bad_distortion_is_refused(lens):
    with pytest.raises(ValueError, match="distortion"):
        Camera(K, lens)


def test_distance_is_a_range_and_needs_a_camera():
    assert check_distance(None, None) is None
    assert check_distance(np.array([350, 1500]), K) == (350, 1500)
    with pytest.raises(ValueError, match="needs a camera"):
        check_distance((1, 2), None)
    for bad in 500, (2, 1), (0, 1), (1, np.inf), (np.nan, 1), (1, 2, 3):
        with pytest.raises(ValueError, match="near, far"):
            check_distance(bad, K)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_reads_what_opencv_writes(tmp_path, suffix):
    file = tmp_path / f"camera{suffix}"
    storage = cv2.FileStorage(str(file), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Mon Jan 1")
    storage.write("camera_matrix", K)
    storage.write("distortion_coefficients", LENS[:, None])
    storage.release()
    assert Camera.from_file(file) == Camera(K, LENS)


def test_reads_ros_and_bop(tmp_path):
    file, flat = tmp_path / "camera", K.ravel().tolist()
    file.write_text(ROS)
    assert Camera.from_file(file) == Camera(K, LENS)
    file.write_text(json.dumps({"fx": 570.5, "fy": 580, "cx": 325.25, "cy": 242}))
    assert Camera.from_file(file) == Camera(K)
    file.write_text(json.dumps({"3": {"cam_K": flat}, "8": {"cam_K": flat}}))
    assert Camera.from_file(file) == Camera(K)
    file.write_text(json.dumps({"3": {"cam_K": [9, *flat[1:]]}, "8": {"cam_K": flat}}))
    assert Camera.from_file(file, image_id=8) == Camera(K)
    with pytest.raises(ValueError, match="different cameras"):
        Camera.from_file(file)


def test_reads_yaml_with_one_number_to_a_line(tmp_path):
    rows = "".join(f"- - {a}\n  - {b}\n  - {c}\n" for a, b, c in K)
    numbers = "".join(f"  - {number}\n" for number in LENS)
    file = tmp_path / "camera.yaml"
    file.write_text(f"camera_matrix:\n{rows}dist_coeff:\n  data:\n{numbers}")
    assert Camera.from_file(file) == Camera(K, LENS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no camera_matrix"),
        ("width: 640", "no camera_matrix"),
        ("{broken", "Expecting"),
        ("<a><b>", "not YAML"),
        (ROS.replace("plumb_bob", "equidistant"), "equidistant"),
        (ROS.replace("570.5", "0"), "positive focal"),
        ('{"cam_K": [1, 2]}', "3 x 3"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "lens.yaml").write_text(text)
    with pytest.raises(ValueError, match=f"lens.yaml.*{cause}"):
        Camera.from_file(tmp_path / "lens.yaml")
