import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from trimesh import creation

from skviews.datasets import make_chair_meshes, make_part_meshes
from skviews.geometry import make_poses
from skviews.pose.meshes import MeshModel
from skviews.pose.symmetries import find_twins

LEFT, RIGHT = list(make_part_meshes(4).values())[2:]


def moved(mesh, seed):
    rotation = Rotation.random(random_state=seed).as_matrix()
    return mesh.copy().apply_transform(make_poses(rotation, [30, -7, 2])).apply_scale(3)


def with_stud(mesh):
    return mesh + creation.box([0.08] * 3).apply_translation([0.2, 0.1, 0.52])


@pytest.mark.parametrize(
    ("mesh", "order", "n_axes"),
    [
        (creation.box([1, 2, 3]), 4, 0),
        (creation.box([1, 1, 3]), 8, 0),
        (creation.box(), 24, 0),
        (creation.icosahedron(), 60, 0),
        (creation.cylinder(1, 1, sections=5), 10, 0),
        (creation.cone(1, 2, sections=7), 7, 0),
        (creation.cone(1, 2, sections=64), 120, 1),
        (creation.cylinder(1, 3, sections=61), 240, 1),
        (creation.icosphere(3), 60, 3),
        (with_stud(creation.box()), 1, 0),
        (make_chair_meshes(1).popitem()[1], 1, 0),
    ],
)
def test_the_known_groups_are_found_however_a_solid_is_placed(mesh, order, n_axes):
    rotations, axes = MeshModel.from_mesh(moved(mesh, order)).symmetries
    assert (len(rotations), len(axes)) == (order, n_axes)
    assert_allclose(rotations[0], np.eye(3), atol=1e-9)


def test_a_colour_breaks_a_symmetry_and_the_triangulation_does_not():
    box = creation.box([1, 2, 3])
    uneven = box.subdivide(face_index=[0, 3])
    assert len(MeshModel.from_mesh(uneven).symmetries.rotations) == 4
    box.visual.face_colors = np.where(box.face_normals[:, 2:] > 0.5, [255, 0, 0], 200)
    assert len(MeshModel.from_mesh(box).symmetries.rotations) == 2


@pytest.mark.parametrize("mesh", [creation.box([1, 1, 3]), creation.cylinder(1, 3, 64)])
def test_rotations_that_look_alike_have_one_canonical_form(mesh):
    symmetries = MeshModel.from_mesh(mesh).symmetries
    rotation, reference = Rotation.random(2, random_state=1).as_matrix()
    spin = 0.123 if len(symmetries.axes) else np.pi / 2
    alike = rotation @ Rotation.from_euler("zx", [spin, np.pi]).as_matrix()
    canonical = symmetries.canonical(rotation, reference)
    assert_allclose(symmetries.canonical(alike, reference), canonical, atol=1e-3)
    assert abs(canonical[:, 2] @ rotation[:, 2]) == pytest.approx(1)


def test_twins_differ_in_size_and_placement_but_are_no_mirror_images():
    meshes = [LEFT, RIGHT, moved(LEFT, 0), trimesh.creation.box()]
    assert find_twins([MeshModel.from_mesh(mesh).shape for mesh in meshes]) == [(0, 2)]
