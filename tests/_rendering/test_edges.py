import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skviews._rendering import edges as columns
from skviews._rendering.geometry_map import EDGE, EDGE_COS, MASK, NORMAL_X, draw_map
from skviews._rendering.photos import simulate_photo
from skviews._rendering.shapes import make_shape, render
from skviews.geometry import make_poses

INTRINSICS = np.array([900.0, 900, 99.5, 99.5])


def edges_of(mesh, rotation=None, colors=None):
    shape = make_shape(mesh.vertices, mesh.faces, colors)
    pose = make_poses(np.eye(3) if rotation is None else rotation, [0, 0, 10])
    buffers = render(shape, pose, INTRINSICS, 200, 200)
    return buffers, columns.find_edges(buffers, shape.colors, INTRINSICS)


def test_a_ball_has_only_its_outline_with_the_true_length_and_normals():
    _, edges = edges_of(trimesh.creation.icosphere(4))
    offsets, radius = edges[:, :2] - 99.5, 900 / np.sqrt(99)
    assert_allclose(np.hypot(*offsets.T), radius, atol=0.6)
    assert edges[:, columns.WEIGHT].sum() == pytest.approx(2 * np.pi * radius, rel=0.03)
    assert np.vecdot(offsets / radius, edges[:, 2:4]).min() > 0.9
    assert edges[:, columns.IS_SILHOUETTE].all()


@pytest.mark.parametrize("seed", range(4))
def test_the_edges_of_a_finely_divided_cube_lie_on_its_twelve(seed):
    rotation = Rotation.random(random_state=seed).as_matrix()
    cube = trimesh.creation.box()
    _, edges = edges_of(cube.subdivide().subdivide(), rotation)
    ends = cube.vertices[cube.face_adjacency_edges[cube.face_adjacency_angles > 1]]
    points = np.linspace(ends[:, 0], ends[:, 1], 200).reshape(-1, 3) @ rotation.T
    pixels = 900 * points[:, :2] / (points[:, 2:] + 10) + 99.5
    assert KDTree(pixels).query(edges[:, :2])[0].max() < 0.6
    assert edges[edges[:, columns.IS_SILHOUETTE] == 0, columns.WEIGHT].sum() > 80


def test_a_step_in_depth_or_in_colour_is_an_edge_between_parallel_faces():
    plate, boss = (
        trimesh.creation.box([1.6, 1.6, 0.1]),
        trimesh.creation.box([1, 1, 0.4]),
    )
    flush = trimesh.creation.box([1, 1, 0.102])
    red = np.repeat([[1, 1, 1], [1, 0, 0]], 12, axis=0)

    def inner_length(mesh, colors=None):
        edges = edges_of(mesh, colors=colors)[1]
        return edges[edges[:, columns.IS_SILHOUETTE] == 0, columns.WEIGHT].sum()

    assert inner_length(plate + boss) == pytest.approx(4 * 900 / 9.8, rel=0.03)
    assert inner_length(plate + flush, red) == pytest.approx(4 * 900 / 9.95, rel=0.03)
    assert inner_length(plate + flush) == 0


def test_a_map_keeps_area_normals_and_edge_length_at_any_reduction():
    tilt = Rotation.from_euler("y", 30, degrees=True).as_matrix()
    buffers, edges = edges_of(trimesh.creation.box([1.5, 1.5, 1e-4]), tilt)
    for reduction in (1, 2):
        geometry = draw_map(buffers, edges, reduction)
        area, normal = geometry[..., MASK].sum(), geometry[..., NORMAL_X].sum()
        assert area * reduction**2 == pytest.approx(
            135**2 * np.cos(np.pi / 6), rel=0.02
        )
        assert normal / area == pytest.approx(-0.5, abs=0.01)
        length = geometry[..., EDGE].sum() * reduction
        assert length == pytest.approx(270 * (1 + np.cos(np.pi / 6)), rel=0.03)
        row = geometry[len(geometry) // 2]  # It crosses only the upright sides.
        assert_allclose(row[:, EDGE_COS], row[:, EDGE], atol=1e-5)


def test_a_simulated_photo_is_seeded_and_shows_its_object_where_its_map_says():
    box = trimesh.creation.box([1.2, 1, 0.8])
    shape = make_shape(box.vertices, box.faces, np.tile([0.9, 0.1, 0.1], (12, 1)))

    def photo(seed):
        random = np.random.default_rng(seed)
        return simulate_photo(shape, 48, 0.6, random, keep_colors=True)

    assert_array_equal(photo(0).pixels, photo(0).pixels)
    correlations = []
    for pixels, truth, _ in map(photo, range(15)):
        assert max(np.ptp(np.nonzero(truth[..., MASK] > 0.1), axis=1)) in range(26, 31)
        redness = pixels[..., 0] / (pixels.sum(axis=2) + 30)
        correlations.append(
            np.corrcoef(redness.ravel(), truth[..., MASK].ravel())[0, 1]
        )
    assert np.median(correlations) > 0.9
