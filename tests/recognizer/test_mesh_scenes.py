"""`locate` and `refine_pose` for meshes, against the poses of drawn scenes."""

import pickle

import cv2
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from skimage import data

from skviews import ViewRecognizer
from skviews._image.boxes import box_iou, box_of
from skviews.datasets import load_bop, render_views
from skviews.geometry import Camera, make_poses
from skviews.metrics import mspd, pose_recall

SIZE, CAMERA = (240, 320), Camera([[400, 0, 165], [0, 400, 115], [0, 0, 1]])
#: The middles of some coins in scikit-image's photo.
COINS = [(44, 54), (100, 56), (45, 124), (154, 198), (244, 264)]


def solid(color, *boxes):
    """Join boxes, each given as its extents and its middle, in one colour."""
    parts = [trimesh.creation.box(size).apply_translation(at) for size, at in boxes]
    mesh = trimesh.util.concatenate(parts)
    mesh.visual.face_colors = color
    return mesh


@pytest.fixture(scope="module")
def meshes():
    red = ([80, 30, 40], [0, 0, 0]), ([25, 45, 25], [27, 30, 7])
    blue = ([70, 70, 20], [0, 0, 0]), ([20, 40, 50], [-25, 15, 25])
    return {"red": solid([200, 50, 40], *red), "blue": solid([40, 70, 200], *blue)}


@pytest.fixture(scope="module")
def model(meshes):
    return ViewRecognizer(n_views=200).fit(meshes=meshes)


def draw(meshes, background, camera=CAMERA):
    """Give a picture of the meshes side by side, and their views."""
    turns = Rotation.from_euler("zxy", [[20, 60, 30], [130, 150, -30]], degrees=True)
    poses = make_poses(turns.as_matrix(), [[-70, 10, 450], [75, -20, 480]])
    options = {"camera": camera, "size": SIZE, "color": "mesh", "renderer": "software"}
    views = render_views(
        meshes, poses=dict(zip(meshes, poses[:, None], strict=True)), **options
    )
    picture = background.copy()
    for image, mask in zip(views.images, views.masks, strict=True):
        picture[mask] = image[mask]
    return cv2.GaussianBlur(picture, (3, 3), 0.6), views


@pytest.fixture(scope="module")
def clutter():
    return cv2.resize(data.coins(), SIZE[::-1])[..., None].repeat(3, axis=2)


@pytest.fixture(scope="module")
def scene(meshes, clutter):
    return draw(meshes, clutter)


def assert_found(found, views, meshes, camera=CAMERA):
    assert sorted(each.label for each in found) == sorted(views.target)
    for each in found:
        (i,) = np.flatnonzero(views.target == each.label)
        assert mspd(views.poses[i], each.pose, meshes[each.label], camera) < 4
        assert_allclose(each.pose[:3, 3], views.poses[i, :3, 3], atol=20)
        assert (each.mask ^ views.masks[i]).sum() < 0.12 * views.masks[i].sum()
        assert box_iou(each.box, box_of(views.masks[i])) > 0.85
        assert each.visible > 0.85


@pytest.mark.parametrize("distortion", [None, [-0.25, 0.05, 0, 0]])
@pytest.mark.parametrize("is_plain", [True, False], ids=["tray", "clutter"])
def test_meshes_are_found_in_their_poses(model, meshes, clutter, is_plain, distortion):
    camera = Camera(CAMERA.matrix, distortion)
    picture, views = draw(meshes, 0 * clutter + 230 if is_plain else clutter, camera)
    assert_found(model.locate(picture, camera=camera), views, meshes, camera)


def test_with_no_camera_a_pose_has_only_a_rotation(model, scene):
    picture, views = scene
    found = {each.label: each for each in model.locate(picture)}
    for name, pose, mask in zip(views.target, views.poses, views.masks, strict=True):
        turn = Rotation.from_matrix(found[name].pose[:3, :3] @ pose[:3, :3].T)
        assert np.degrees(turn.magnitude()) < 10
        assert np.isnan(found[name].pose[:3, 3]).all()
        assert box_iou(found[name].box, box_of(mask)) > 0.85


def test_a_hidden_part_is_in_the_mask_but_not_visible(model, scene):
    picture, views = scene[0].copy(), scene[1]
    left = int(np.percentile(np.nonzero(views.masks[0])[1], 30))
    picture[80:170, left - 45 : left] = 60, 160, 60
    found = model.refine_pose(picture, "red", views.poses[0], CAMERA)
    assert found.visible == pytest.approx(0.7, abs=0.12)
    assert (found.mask ^ views.masks[0]).sum() < 0.15 * views.masks[0].sum()


def test_a_wrong_distance_or_scale_finds_nothing(model, scene):
    picture, _ = scene
    assert len(model.locate(picture, camera=CAMERA, distance=(400, 550))) == 2
    assert model.locate(picture, camera=CAMERA, distance=(700, 900)) == []
    assert len(model.locate(picture, scales=(0.3, 0.5))) == 2
    assert model.locate(picture, scales=(0.8, 1)) == []


def test_a_scene_with_no_known_object_gives_nothing(model, clutter):
    for picture in clutter, data.astronaut()[::2, ::2], 0 * clutter, clutter[:9, :400]:
        assert model.locate(picture) == []


def test_threads_and_pickling_change_nothing(model, scene):
    copy = pickle.loads(pickle.dumps(model)).set_params(n_jobs=2)
    poses = ([d.pose for d in m.locate(scene[0], camera=CAMERA)] for m in (model, copy))
    assert_array_equal(*poses)


def test_a_search_far_larger_than_any_use_is_refused(model, scene):
    with pytest.raises(ValueError, match="too small for this scene"):
        model.locate(scene[0], scales=(0.01, 1))


def test_poses_are_found_in_real_photos(real_data):
    truth = load_bop(real_data("lmo"))
    for key, value in truth.items():
        if isinstance(value, list):
            truth[key] = value[::20]
    model = ViewRecognizer(n_views=200).fit(meshes=truth.meshes)
    found = [
        model.locate(file, threshold=0, camera=camera, distance=(350, 1500))
        for file, camera in zip(truth.images, truth.cameras, strict=True)
    ]
    assert pose_recall(truth, found) > 0.15


def test_a_coin_is_no_block(model):
    coins = [data.coins()[y - 32 : y + 32, x - 32 : x + 32] for x, y in COINS]
    assert not model.recognize(coins).known.any()
