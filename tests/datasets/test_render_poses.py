"""`render_views` with a camera, poses and depth, against rays cast at a box."""

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from skviews.datasets import render_views, view_sphere
from skviews.geometry import Camera, make_poses, rotation_from_viewpoint

HALF, CENTRE = np.array([30.0, 20, 45]), np.array([200.0, -50, 10])
BOX = trimesh.creation.box(2 * HALF).apply_translation(CENTRE)
K, SHAPE = np.array([[150, 0, 70.3], [0, 120, 41.6], [0, 0, 1]]), (96, 128)
LENS = np.array([-0.35, 0.1, 0.01, -0.005])


@pytest.fixture(params=["software", "pyrender"])
def renderer(request):
    if request.param == "pyrender":
        request.getfixturevalue("opengl")
    return request.param


def box_poses(centres):
    rotations = Rotation.random(len(centres), np.random.default_rng(0)).as_matrix()
    return make_poses(rotations, centres - rotations @ CENTRE)


def cast_rays(camera, pose, shape, shift=(0, 0)):
    """Give the depth of the box by the slab method."""
    pixels = np.dstack(np.indices(shape)[::-1]) + shift
    rays = np.dstack([camera.normalize(pixels), np.ones(shape)]) @ pose[:3, :3]
    eye = -pose[:3, 3] @ pose[:3, :3] - CENTRE
    planes = np.array([(-HALF - eye) / rays, (HALF - eye) / rays])
    enter, leave = planes.min(axis=0).max(axis=2), planes.max(axis=0).min(axis=2)
    return np.where((enter < leave) & (leave > 0), np.where(enter > 0, enter, leave), 0)


def assert_shows_the_box(data, tolerance=1e-5):
    shape, steps = data.masks.shape[1:], np.linspace(-0.4, 0.4, 5)
    shifts = [(x, y) for x in steps for y in steps]
    for index, pose in enumerate(data.poses):
        hits = [cast_rays(data.camera, pose, shape, shift) > 0 for shift in shifts]
        alpha, mask, depth = np.mean(hits, axis=0), data.masks[index], data.depth[index]
        assert mask[alpha == 1].all()
        assert not mask[alpha == 0].any()
        drawn = 1 - data.images[index] / 255
        assert abs(drawn - alpha).sum() <= 0.15 * np.count_nonzero(alpha % 1)
        np.testing.assert_array_equal(depth > 0, mask)
        error = abs(depth - cast_rays(data.camera, pose, shape))[alpha == 1]
        assert (error <= tolerance * depth[alpha == 1]).all()


@pytest.mark.parametrize(
    ("camera", "tolerance"),
    [
        (K, 1e-5),
        (Camera(K, LENS), 0.02),
        (Camera(K, -LENS), 0.02),
        (K + np.diag([20, 0], 1), 0.02),
    ],
    ids=["pinhole", "barrel", "pincushion", "skew"],
)
def test_poses_are_drawn_where_the_camera_sees_them(renderer, camera, tolerance):
    poses = box_poses([[0, 0, 300], [-70, 50, 260], [110, -60, 280]])
    options = {"poses": poses, "camera": camera, "depth": True, "color": 0}
    data = render_views(BOX, size=SHAPE, renderer=renderer, **options)
    assert data.images.shape == data.depth.shape == (3, *SHAPE)
    assert data.masks.any(axis=(1, 2)).all()
    np.testing.assert_allclose(data.poses, poses, atol=1e-12)
    assert_shows_the_box(data, tolerance)


def test_a_mesh_may_be_around_beside_or_behind_the_camera(renderer):
    poses = box_poses([[0, 0, 5], [45, 0, 35], [0, 0, -300], [900, 0, 100]])
    options = {"camera": K, "depth": True, "color": 0, "landmarks": 20}
    data = render_views(BOX, size=SHAPE, renderer=renderer, poses=poses, **options)
    assert data.masks.any(axis=(1, 2)).tolist() == [True, True, False, False]
    assert np.isnan(data.landmarks[2:]).all()
    assert_shows_the_box(data)


@pytest.mark.parametrize("options", [{}, {"camera": K}, {"distance": 2.5}])
def test_views_from_viewpoints_tell_their_true_poses(renderer, options):
    viewpoints, roll = view_sphere(3, hemisphere="full"), [10, -100, 170]
    data = render_views(
        BOX, viewpoints, SHAPE, renderer, roll=roll, depth=True, color=0, **options
    )
    assert_shows_the_box(data)
    again = render_views(
        BOX, None, SHAPE, renderer, poses=data.poses, camera=data.camera
    )
    np.testing.assert_array_equal(again.masks, data.masks)
    np.testing.assert_allclose(again.viewpoints, viewpoints, atol=1e-9)
    np.testing.assert_allclose(again.roll, roll)


@pytest.mark.parametrize("camera", [None, K, Camera(K, LENS)])
def test_by_default_a_ball_nearly_reaches_the_nearest_border(camera):
    ball = trimesh.creation.icosphere(4)
    data = render_views(ball, [0], SHAPE, "software", camera=camera)
    rows, columns = np.nonzero(data.masks[0])
    assert 1 <= min(*rows, *columns, 95 - rows.max(), 127 - columns.max()) <= 2


def test_the_viewpoint_of_a_pose_is_along_the_line_of_sight():
    pose = make_poses(rotation_from_viewpoint([0, 0]), [-10, 0, 10])
    data = render_views(trimesh.creation.box(), None, 8, "software", poses=pose)
    np.testing.assert_allclose([*data.viewpoints[0], *data.roll], [45, 0, 0], atol=1e-9)


def test_each_mesh_may_have_its_own_poses():
    meshes, poses = {"a": BOX, "b": BOX}, box_poses([[0, 0, 300]] * 3)
    options = {"size": 16, "renderer": "software"}
    every = render_views(meshes, poses=poses, **options)
    assert every.target.tolist() == ["a"] * 3 + ["b"] * 3
    for own in {"b": poses[1:], "a": poses[0]}, [poses[:1], poses[1:]]:
        some = render_views(meshes, poses=own, **options)
        assert some.target.tolist() == ["a", "b", "b"]
        np.testing.assert_array_equal(some.images, every.images[:3])


def test_landmarks_follow_the_lens():
    poses = box_poses([[40, 30, 260]] * 4)
    plain, bent = (
        render_views(BOX, None, SHAPE, "software", poses=poses, camera=c, landmarks=30)
        for c in (K, Camera(K, LENS))
    )
    seen = np.isfinite(plain.landmarks[..., 0])
    assert 0.2 < seen.mean() < 0.6
    rays = np.c_[plain.landmarks[seen], np.ones(seen.sum())] @ np.linalg.inv(K).T
    expected = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, LENS)[0][:, 0]
    np.testing.assert_allclose(bent.landmarks[seen], expected)
