import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skviews.geometry import make_poses, transform_points
from skviews.pose.meshes import MAX_FACES, MeshModel


def test_a_pose_of_the_shape_is_the_same_view_of_the_mesh():
    mesh = trimesh.creation.cone(20, 50).apply_translation([4000, -300, 70])
    model = MeshModel.from_mesh(mesh)
    pose = make_poses(Rotation.random(random_state=0).as_matrix(), [0.5, -1, 6])
    kept = model.to_mesh()
    assert_allclose(kept.bounds, mesh.bounds, atol=1e-4)
    assert_allclose(
        transform_points(model.mesh_pose(pose), kept.vertices),
        transform_points(pose, model.shape.vertices) * model.radius,
        atol=1e-3,
    )
    assert_allclose(model.shape_pose(model.mesh_pose(pose)), pose, atol=1e-9)


@pytest.mark.parametrize("is_soup", [False, True])
def test_a_large_mesh_is_simplified_onto_its_own_surface(is_soup):
    ball = trimesh.creation.icosphere(6, radius=10)
    if is_soup:  # No two triangles share a corner, so no edge can collapse.
        corners = ball.triangles + np.random.default_rng(0).normal(
            0, 1e-3, (len(ball.faces), 3, 3)
        )
        ball = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners), process=False)
    kept = MeshModel.from_mesh(ball).to_mesh()
    assert len(kept.faces) <= 1.25 * MAX_FACES < len(ball.faces) / 5
    assert_allclose(np.linalg.norm(kept.vertices, axis=1), 10, rtol=0.005)
    assert kept.area == pytest.approx(400 * np.pi, rel=0.05)


@pytest.mark.parametrize("subdivisions", [2, 5])
def test_colours_stay_in_place(subdivisions):
    ball = trimesh.creation.icosphere(subdivisions)
    assert not MeshModel.from_mesh(ball).has_colors
    ball.visual.vertex_colors = np.where(ball.vertices[:, :1] > 0, [255, 0, 0], 255)
    kept = MeshModel.from_mesh(ball).to_mesh()
    x, green = kept.triangles_center[:, 0], kept.visual.face_colors[:, 1]
    assert green[x > 0.3].max() == 0
    assert green[x < -0.3].min() == 255
