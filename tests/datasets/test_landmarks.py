import numpy as np
import pytest
import trimesh
from scipy.ndimage import maximum_filter
from scipy.spatial.distance import pdist
from trimesh.creation import box, icosphere

from skviews._core.viewpoints import camera_axes
from skviews.datasets import make_chair_meshes, render_views, view_sphere

VIEWS = view_sphere(40, hemisphere="full")
SIZE, DISTANCE, FOCAL_LENGTH = 64, 3.0, 64.0
LENS = {"distance": DISTANCE, "field_of_view": np.degrees(2 * np.arctan(0.5))}


def render(mesh, viewpoints=VIEWS, **options):
    return render_views(mesh, viewpoints, SIZE, "software", **LENS | options)


def triangulate(data):
    """Find each landmark in space, checking that all its rays meet there."""
    axes = camera_axes(data.viewpoints, data.roll)
    points = []
    for track in data.landmarks.transpose(1, 0, 2):
        seen = np.isfinite(track[:, 0])
        slopes = (track[seen] - (SIZE - 1) / 2) * [1, -1] / FOCAL_LENGTH
        rows = axes[seen, :2] + slopes[..., None] * axes[seen, 2:]
        point, residual, *_ = np.linalg.lstsq(
            rows.reshape(-1, 3), DISTANCE * slopes.ravel()
        )
        assert residual.item() < 1e-20
        points.append(point)
    return np.array(points)


def test_landmarks_are_exact_and_hidden_just_when_their_face_is_turned_away():
    data = render(box(), landmarks=30, roll=np.arange(40) * 9)
    points = triangulate(data)
    on_face = np.isclose(abs(points), 1 / np.sqrt(3), atol=1e-9, rtol=0)
    assert (on_face.sum(axis=1) == 1).all()
    cameras = DISTANCE * camera_axes(VIEWS)[:, 2]
    facing = np.vecdot(cameras[:, None] - points, on_face * points) > 0
    np.testing.assert_array_equal(np.isfinite(data.landmarks).all(axis=2), facing)


def test_landmarks_spread_over_the_outside_only():
    nested = trimesh.util.concatenate([icosphere(3), icosphere(3, radius=0.9)])
    points = triangulate(render(nested, landmarks=30))
    assert np.linalg.norm(points, axis=1).min() > 0.99
    assert pdist(points).min() > 0.7 * np.sqrt(4 * np.pi / 30)


def test_visible_landmarks_lie_on_the_part_that_the_picture_shows():
    """Two cubes of different colours hide each other."""
    cubes = trimesh.util.concatenate(
        [box().apply_translation([x, 0, 0]) for x in (-1, 1)]
    )
    cubes.visual.face_colors = np.uint8([[255, 0, 0]] * 12 + [[0, 0, 255]] * 12)
    data = render(cubes, landmarks=60, color="mesh", background="black")
    own_channel = np.where(triangulate(data)[:, 0] < 0, 0, 2)
    view, point = np.nonzero(np.isfinite(data.landmarks[..., 0]))
    x, y = np.rint(data.landmarks[view, point]).astype(int).T
    within_a_pixel = maximum_filter(data.images, size=3, axes=(1, 2))
    assert within_a_pixel[view, y, x, own_channel[point]].all()


def test_separate_calls_follow_the_same_points():
    chair = make_chair_meshes(1)
    first = render(chair, landmarks=20).landmarks[5:8]
    again = render(chair, VIEWS[5:8], landmarks=20, color="mesh").landmarks
    np.testing.assert_array_equal(first, again)


def test_landmarks_out_of_the_frame_are_hidden():
    landmarks = render(icosphere(), landmarks=200, field_of_view=15).landmarks
    assert np.nanmin(landmarks) == pytest.approx(0, abs=0.5)
    assert np.nanmax(landmarks) == pytest.approx(SIZE - 1, abs=0.5)
