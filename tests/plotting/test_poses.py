import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skviews import ViewRecognizer
from skviews.geometry import Camera, make_poses
from skviews.plotting import PoseDisplay

K = np.array([[200.0, 0, 70], [0, 180, 65], [0, 0, 1]])
IMAGE = np.zeros((120, 160), np.uint8)
BOX = trimesh.creation.box([40, 60, 80])
POSE = make_poses(Rotation.from_rotvec([0.5, 0.7, 0.2]).as_matrix(), [30, -10, 250])


def drawn(lines):
    return np.reshape(lines.get_segments(), (-1, 2))


@pytest.mark.parametrize("lens", [None, np.array([-0.4, 0.1, 0, 0])])
def test_a_box_shows_its_nine_visible_edges_and_its_axes(lens):
    def project(points):
        turn = cv2.Rodrigues(POSE[:3, :3])[0]
        return cv2.projectPoints(points, turn, POSE[:3, 3], K, lens)[0][:, 0]

    eye = -POSE[:3, 3] @ POSE[:3, :3]
    faces_eye = np.vecdot(BOX.face_normals, eye - BOX.triangles_center) > 0
    shows = faces_eye[BOX.face_adjacency].any(axis=1) & (BOX.face_adjacency_angles > 1)
    assert shows.sum() == 9
    ends = np.array(BOX.vertices[BOX.face_adjacency_edges[shows]])
    true = project(np.linspace(ends[:, 0], ends[:, 1], 500).reshape(-1, 3))

    display = PoseDisplay(IMAGE, BOX, POSE, Camera(K, lens)).plot()
    edges = drawn(display.edges_[0])
    assert KDTree(true).query(edges)[0].max() < 0.3
    assert KDTree(edges).query(true)[0].max() < 0.3
    axes = drawn(display.axes_[0])
    np.testing.assert_allclose(axes[::2], project(np.zeros((3, 3))))
    np.testing.assert_allclose(axes[1::2], project(40 * np.eye(3)))
    assert display.ax_.get_xlim() == (-0.5, 159.5)


def test_a_step_between_parallel_faces_is_an_edge():
    stud = trimesh.creation.box([10, 10, 10]).apply_translation([0, 0, -45])
    pose = make_poses(np.eye(3), [0, 0, 250])
    edges = drawn(PoseDisplay(IMAGE, BOX + stud, pose, K).plot().edges_[0])
    assert abs(edges - [70, 65]).max(axis=1).min() == pytest.approx(4.5, abs=0.2)


def test_objects_hide_each_other_and_only_those_that_show_are_named():
    places = [[0, 0, 200], [40, 0, 400], [0, 0, 600], [900, 0, 300], [0, 0, -300]]
    poses = make_poses(np.eye(3), places)
    display = PoseDisplay(IMAGE, BOX, poses, K, list("abcde")).plot()
    assert [text.get_text() for text in display.captions_] == ["a", "b"]
    near, far = (drawn(lines)[:, 0] for lines in display.edges_[:2])
    assert near.max() == pytest.approx(95, abs=0.2)
    assert far.min() == pytest.approx(95, abs=0.2)
    assert PoseDisplay(IMAGE, {"box": BOX}, [], K, []).plot().edges_ == []


@pytest.mark.parametrize("has_camera", [True, False])
def test_from_estimator_lays_the_mesh_on_the_picture(cad, cad_model, shots, has_camera):
    image, camera = shots.images[2], shots.camera
    given = camera if has_camera else None
    display = PoseDisplay.from_estimator(cad_model, image, camera=given)
    true = PoseDisplay(image, cad["b"], shots.poses[2], camera).plot()
    gaps = KDTree(drawn(true.edges_[0])).query(drawn(display.edges_[0]))[0]
    assert np.quantile(gaps, 0.9) < 1.5
    assert display.captions_[0].get_text() == "b"


def test_an_object_with_no_mesh_has_no_pose_to_draw(shots):
    model = ViewRecognizer().fit(shots.images[:1], ["mug"])
    with pytest.raises(ValueError, match="'mug', which has no mesh"):
        PoseDisplay.from_estimator(model, shots.images[0])


@pytest.mark.parametrize(
    ("meshes", "labels", "message"),
    [
        ([BOX, BOX], None, "meshes has 2 entries for 1"),
        (BOX, ["a", "b"], "labels has 2 entries for 1"),
        ({"box": BOX}, ["mug"], "no entry for 'mug'"),
        ("box.stl", None, "not a Trimesh"),
    ],
)
def test_bad_input_is_named(meshes, labels, message):
    with pytest.raises(ValueError, match=message):
        PoseDisplay(IMAGE, meshes, POSE, K, labels).plot()
