import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from skviews._core.compiled import kernel
from skviews._rendering.depth import render_depth_and_normals
from skviews._rendering.rasterizer import rasterize
from skviews.geometry import Camera, make_poses


def draw(points, faces, intrinsics, shape):
    """Rasterise between guard rows, which must stay as they are."""
    guarded = shape[0] + 2, shape[1]
    inverse, index = np.full(guarded, -7, "f4"), np.full(guarded, -7, "i4")
    points, faces = np.array(points, "f4"), np.array(faces, "i4").reshape(-1, 3)
    rasterize(points, faces, *map(float, intrinsics), inverse[1:-1], index[1:-1])
    assert (inverse[[0, -1]] == -7).all()
    assert (index[[0, -1]] == -7).all()
    return inverse[1:-1], index[1:-1]


def cast_rays(triangles, intrinsics, shape):
    """Solve a + s (b - a) + t (c - a) = z ray for every pixel and triangle."""
    fx, fy, cx, cy = intrinsics
    y, x = np.indices(shape)
    rays = np.dstack([(x - cx) / fx, (y - cy) / fy, np.ones(shape)])
    depths = []
    for a, b, c in triangles.astype(float):
        system = np.stack(np.broadcast_arrays(a - b, a - c, rays), axis=-1)
        s, t, z = np.moveaxis(np.linalg.solve(system, a), -1, 0)
        depths.append(np.where((s >= 0) & (t >= 0) & (s + t <= 1) & (z > 0), z, np.inf))
    nearest = np.min(depths, axis=0)
    return 1 / nearest, np.where(np.isinf(nearest), -1, np.argmin(depths, axis=0))


@pytest.mark.parametrize("distance", [0, 1, 5], ids=["around", "crossing", "ahead"])
@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_ray_casting(seed, distance):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(3, 60, 2))
    intrinsics = *random.uniform(10, 60, 2), *random.uniform(0.2, 0.8, 2) * shape[::-1]
    sizes = random.choice([0.1, 0.4, 1.5], (40, 1, 1))
    triangles = random.normal(size=(40, 1, 3)) + sizes * random.normal(size=(40, 3, 3))
    triangles = np.float32(triangles + np.array([0, 0, distance]))
    inverse, index = draw(triangles.reshape(-1, 3), range(120), intrinsics, shape)
    true_inverse, true_index = cast_rays(triangles, intrinsics, shape)
    assert (true_index >= 0).any()
    np.testing.assert_array_equal(index, true_index)
    np.testing.assert_allclose(inverse, true_inverse, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_edges_through_pixel_centres_leave_no_cracks(scale):
    box = trimesh.creation.box([2, 2, 2]).subdivide().subdivide()
    points = (box.vertices + np.array([0, 0, 3])) * scale
    inverse, index = draw(points, box.faces, (16, 16, 10, 10), (21, 21))
    expected = np.zeros((21, 21))
    expected[2:18, 2:18] = 0.5
    np.testing.assert_allclose(inverse * scale, expected, rtol=1e-6)
    np.testing.assert_array_equal(index >= 0, expected > 0)


@pytest.mark.parametrize(
    "corner", [[np.nan, 0, 1], [0, 0, np.nan], [np.inf, 0, 1], [0, 0, 0], [1, -1, 1]]
)
def test_a_broken_or_degenerate_face_draws_nothing(corner):
    points = [[-1, -1, 1], [1, -1, 1], corner]
    inverse, index = draw(points, [0, 1, 2], (4, 4, 8, 8), (16, 16))
    assert not inverse.any()
    assert (index == -1).all()


@kernel
def covered_pixels(points, faces):
    inverse, index = np.empty((8, 8), np.float32), np.empty((8, 8), np.int32)
    rasterize(points, faces, 1.0, 1.0, -0.5, -0.5, inverse, index)
    return (index == 0).sum()


def test_another_kernel_can_call_it():
    points = np.float32([[0, 0, 1], [4.2, 0, 1], [0, 4.2, 1]])
    assert covered_pixels(points, np.int32([[0, 1, 2]])) == 4 + 3 + 2 + 1


@pytest.mark.parametrize("distortion", [None, [-0.3, 0.1, 0.01, -0.01]])
def test_depth_and_normals_are_those_of_a_sphere(distortion):
    camera = Camera([[90, 0, 40], [0, 110, 35], [0, 0, 1]], distortion)
    ball = trimesh.creation.icosphere(5, radius=30).apply_translation([100, 0, 0])
    faces = ball.faces.copy()
    faces[::2] = faces[::2, ::-1]
    rotation, centre = Rotation.from_rotvec([1, 2, 3]), np.array([50, 10, 150])
    pose = make_poses(rotation.as_matrix(), centre - rotation.apply([100, 0, 0]))
    depth, normals = render_depth_and_normals(
        ball.vertices, faces, pose, camera, (80, 100)
    )
    pixels = np.dstack(np.indices((80, 100))[::-1])
    rays = np.dstack([camera.normalize(pixels), np.ones((80, 100))])
    miss = np.linalg.norm(np.cross(rays, centre), axis=2) / np.linalg.norm(rays, axis=2)
    assert depth[miss < 29.5].all()
    assert not depth[miss > 30.5].any()
    assert not normals[miss > 30.5].any()
    outward = (rays * depth[..., None] - centre)[depth > 0] / 30
    np.testing.assert_allclose(np.linalg.norm(outward, axis=1), 1, atol=0.015)
    np.testing.assert_allclose(normals[depth > 0], outward, atol=0.04)
