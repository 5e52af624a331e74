"""Poses from meshes, against those in which the pictures were drawn."""

import cv2
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.spatial.transform import Rotation

from skviews import ViewRecognizer
from skviews.datasets import render_views
from skviews.geometry import Camera, make_poses

#: The middle of the meshes in `cad`, in their own frame.
MIDDLE = np.array([300, -200, 100, 1])


def degrees_off(found, true):
    turns = found[..., :3, :3] @ np.swapaxes(true[..., :3, :3], -1, -2)
    return np.degrees(Rotation.from_matrix(turns).magnitude())


def assert_close(found, true):
    """Allow 3 degrees, and 3% of the distance."""
    assert np.max(degrees_off(found, true)) < 3
    assert np.linalg.norm((found - true) @ MIDDLE, axis=-1).max() < 100


def project(points, pose, camera):
    turn = cv2.Rodrigues(pose[:3, :3])[0]
    lens = camera.matrix, camera.distortion
    return cv2.projectPoints(np.array(points), turn, pose[:3, 3], *lens)[0][:, 0]


def test_a_pose_is_in_the_meshs_own_origin_and_units(cad, cad_model, shots):
    poses = cad_model.predict_pose(shots.images, camera=shots.camera.matrix.tolist())
    assert_close(poses, shots.poses)
    for name, found, true in zip(shots.target, poses, shots.poses, strict=True):
        ours, theirs = (
            project(cad[name].vertices, p, shots.camera) for p in (found, true)
        )
        assert np.linalg.norm(ours - theirs, axis=1).mean() < 1


def test_without_a_camera_only_the_translation_is_nan(cad, cad_model):
    views = render_views(cad, [[50, 25]], 160, "software", roll=70)
    answers = cad_model.recognize(views.images, return_pose=True)
    assert np.isnan(answers.pose[:, :3, 3]).all()
    assert_array_equal(answers.pose[:, 3], [[0, 0, 0, 1]] * 3)
    assert degrees_off(answers.pose, views.poses).max() < 4
    assert_allclose(answers.roll, 70, atol=4)
    assert_allclose(cad_model.predict_viewpoint(views.images), views.viewpoints, atol=4)


def test_each_picture_may_have_its_own_camera_and_lens(cad, cad_model, shots):
    wide = Camera([[400, 0, 100], [0, 400, 150], [0, 0, 1]], [-0.4, 0.1, 0, 0])
    options = {"size": (240, 320), "renderer": "software", "camera": wide}
    (bent,) = render_views(cad["a"], poses=shots.poses[0], **options).images
    pictures, cameras = [shots.images[1], bent], [shots.camera.matrix, wide]
    assert_close(cad_model.predict_pose(pictures, cameras), shots.poses[[1, 0]])
    in_a_group = cad_model.predict_pose(pictures, cameras, groups=["one", "one"])
    assert_close(in_a_group, shots.poses[[1, 0]])


@pytest.fixture(scope="module")
def large(shots, tmp_path_factory):
    """Give the first shot, ten times as large, as a file; and that file's camera."""
    path = tmp_path_factory.mktemp("large") / "photo.jpg"
    Image.fromarray(shots.images[0]).resize((3200, 2400)).save(path, quality=95)
    return path, [[10, 0, 4.5], [0, 10, 4.5], [0, 0, 1]] @ shots.camera.matrix


@pytest.mark.parametrize("as_array", [False, True])
def test_the_camera_refers_to_a_large_picture_as_given(
    cad_model, shots, large, as_array
):
    picture, camera = large
    if as_array:
        with Image.open(picture) as image:
            picture = np.asarray(image)
    assert_close(cad_model.predict_pose([picture], camera), shots.poses[:1])
    found = cad_model.refine_pose(picture, "a", shots.poses[0], camera)
    assert_close(found.pose, shots.poses[0])
    assert found.mask.shape == (2400, 3200)


def test_refine_pose_comes_back_from_a_nearby_pose(cad_model, shots):
    true = shots.poses[2]
    turn = Rotation.from_rotvec([4, -4, 3], degrees=True).as_matrix()
    middle = (true @ MIDDLE)[:3]
    start = make_poses(turn, middle - turn @ middle + [30, -25, 120]) @ true
    given = start.copy()
    found = cad_model.refine_pose(shots.images[2], "b", start, shots.camera)
    assert_array_equal(start, given)
    assert_close(found.pose, true)
    assert (found.label, found.known) == ("b", True)
    assert (found.mask ^ shots.masks[2]).sum() < 0.2 * shots.masks[2].sum()
    x, y, width, height = cv2.boundingRect(shots.masks[2].astype(np.uint8))
    assert_allclose(found.box, [x, y, x + width, y + height], atol=2)
    blank = np.full_like(shots.images[2], 255)
    assert not cad_model.refine_pose(blank, "b", true, shots.camera).known


def test_refine_pose_names_what_is_wrong(cad_model, shots):
    image, pose, camera = shots.images[0], shots.poses[0], shots.camera
    behind = np.diag([-1, 1, -1, 1]) @ pose
    for arguments, cause in [
        (("mug", pose, camera), "none for 'mug'"),
        ((["a"], pose, camera), r"none for \['a'\]"),
        (("a", pose[:3], camera), "4 x 4"),
        (("a", behind, camera), "in front of the camera"),
        (("a", pose, None), "camera"),
    ]:
        with pytest.raises(ValueError, match=cause):
            cad_model.refine_pose(image, *arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"camera": np.eye(4)}, "3 x 3"),
        ({"camera": 500}, "3 x 3"),
        ({"camera": np.zeros((3, 3))}, "camera"),
        ({"camera": [[420, 0, 0], [0, 410, 0], [150, 125, 1]]}, "transpose"),
        ({"camera": "camera.yml"}, "from_file"),
        ({"camera": [np.eye(3)] * 2}, "camera has 2 entries for 6"),
        ({"distance": (1, 2)}, "distance needs a camera"),
        ({"camera": np.eye(3), "distance": (2, 1)}, "near <= far"),
        ({"groups": [1, 2]}, "groups has 2 entries for 6"),
        ({"groups": [1, 1, 2, 2, None, 3]}, "None or NaN"),
        ({"groups": "abcdef"}, "one entry for each picture"),
    ],
)
def test_bad_arguments_are_named(cad_model, shots, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        cad_model.recognize(shots.images, **arguments)


def test_a_distance_tells_two_sizes_of_one_part_apart(cad, cad_model, shots):
    sizes = {"large": cad["a"].copy().apply_scale(1.3), "small": cad["a"]}
    model = ViewRecognizer(n_views=200).fit(meshes=sizes)
    assert (model.confusable_, cad_model.confusable_) == ([("large", "small")], [])
    picture, camera = shots.images[:1], shots.camera
    assert model.predict_proba(picture, camera).max() < 0.8
    assert model.predict(picture, camera, (3700, 4200)) == ["large"]
    near = model.recognize(picture, camera, (2800, 3300), return_pose=True)
    assert (near.label, near.probability > 0.9, near.known) == ("small", True, True)
    assert_close(near.pose, shots.poses[:1])
    assert not model.recognize(picture, camera, (500, 1000)).known


def test_up_changes_the_angles_and_not_the_pose(cad):
    to_z_up = make_poses(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), np.zeros(3))
    model = ViewRecognizer(up="z", hemisphere="upper", max_roll=20, n_views=100)
    model.fit(meshes=cad["a"].copy().apply_transform(to_z_up))
    seen = [[50, 25], [50, -60], [50, 25]]
    views = render_views(cad["a"], seen, 160, "software", roll=[10, 10, 150])
    answers = model.recognize(views.images, views.camera, return_pose=True)
    assert_close(answers.pose[0] @ to_z_up, views.poses[0])
    angles = answers.azimuth[0], answers.elevation[0], answers.roll[0]
    assert_allclose(angles, [50, 25, 10], atol=3)
    assert answers.elevation[1] > -45
    assert abs(answers.roll[2]) < 90 or answers.elevation[2] > 60


def test_symmetries_give_one_pose_and_an_uncertain_viewpoint():
    brick = trimesh.creation.box([20, 40, 70]).apply_translation([5, 6, 7])
    model = ViewRecognizer(n_views=200).fit(meshes={"brick": brick})
    rotations = model.symmetries_["brick"]
    assert_allclose(rotations[0], np.eye(3), atol=1e-6)
    signs = sorted(np.diagonal(rotations, axis1=1, axis2=2).round(2).tolist())
    assert signs == [[-1, -1, 1], [-1, 1, -1], [1, -1, -1], [1, 1, 1]]
    views = render_views(brick, [[40, 25], [220, 25]], 160, "software")
    answers = model.recognize(views.images, views.camera, return_pose=True)
    assert degrees_off(answers.pose, views.poses[0]).max() < 4
    assert (answers.viewpoint_std > 30).all()
    back = model.refine_pose(views.images[1], "brick", views.poses[1], views.camera)
    assert degrees_off(back.pose, views.poses[1]) < 4
