import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skviews._core.viewpoints import to_viewpoints
from skviews.geometry import (
    check_pose,
    check_poses,
    make_poses,
    rotation_from_viewpoint,
    viewpoint_from_rotation,
)

ROTATIONS = Rotation.random(200, np.random.default_rng(0)).as_matrix()
POSE = make_poses(ROTATIONS[0], [10, -20, 500])


def test_viewpoints_worked_by_hand():
    x, y, z = np.eye(3)
    # From the front, the mesh's +Y is up in the picture and its +Z faces the camera.
    np.testing.assert_allclose(rotation_from_viewpoint([0, 0]), np.diag([1, -1, -1]))
    np.testing.assert_allclose(rotation_from_viewpoint([90, 0]) @ x, -z, atol=1e-12)
    np.testing.assert_allclose(rotation_from_viewpoint([0, 90]) @ y, -z, atol=1e-12)
    np.testing.assert_allclose(rotation_from_viewpoint([0, 0], 90) @ x, -y, atol=1e-12)


def test_any_rotation_survives_the_round_trip():
    back = rotation_from_viewpoint(*viewpoint_from_rotation(ROTATIONS))
    np.testing.assert_allclose(back, ROTATIONS, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("elevation", [90, -90, 90 - 1e-9, 1e-4 - 90, 89.99])
def test_so_does_one_at_a_pole(elevation, dtype):
    azimuth, roll = np.random.default_rng(0).uniform(-180, 180, (2, 50))
    rotations = rotation_from_viewpoint(np.c_[azimuth, [elevation] * 50], roll)
    viewpoints, roll = viewpoint_from_rotation(rotations.astype(dtype))
    back = rotation_from_viewpoint(viewpoints, roll)
    np.testing.assert_allclose(back, rotations, atol=3e-6)
    if abs(elevation) == 90:
        np.testing.assert_allclose(roll, 0, atol=1e-4)


def test_off_the_axis_the_viewpoint_is_the_direction_to_the_camera():
    centres = np.random.default_rng(0).normal(size=(200, 3))
    viewpoints, _ = viewpoint_from_rotation(ROTATIONS, centres)
    to_camera = np.einsum("nij,ni->nj", ROTATIONS, -centres)
    np.testing.assert_allclose(viewpoints, to_viewpoints(to_camera), atol=1e-9)


def test_a_nearly_rigid_pose_is_made_rigid_in_a_copy():
    rough = POSE @ np.diag([1.015, 0.99, 1, 1])
    np.testing.assert_allclose(check_pose(rough), POSE, atol=1e-12)
    assert not np.allclose(rough, POSE)


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (POSE.T, "transposed"),
        (2 * POSE, "last row"),
        (POSE @ np.diag([1.03, 1, 1, 1]), "not rigid"),
        (POSE @ np.diag([-1, 1, 1, 1]), "mirror"),
        (POSE * [1, 1, 1, np.nan], "NaN"),
    ],
)
def test_a_bad_pose_is_refused_with_its_place_and_the_cause(pose, cause):
    with pytest.raises(ValueError, match=rf"poses\[1\] .*{cause}"):
        check_poses([POSE, pose])


def test_the_shape_is_checked():
    with pytest.raises(ValueError, match="4 x 4"):
        check_poses(POSE[:3])
    with pytest.raises(ValueError, match="one 4 x 4"):
        check_pose([POSE, POSE])
