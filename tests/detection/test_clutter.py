"""The parts of the search of scenes, against geometry."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skviews._io.sources import read_named
from skviews._rendering import edges as columns
from skviews._rendering.scenes import simulate_scene
from skviews._rendering.shapes import render
from skviews.datasets import make_part_meshes
from skviews.detection.clutter import cues, embedding, views
from skviews.detection.clutter.colors import Backprojection, color_histogram
from skviews.detection.clutter.comparison import flow_constraints
from skviews.detection.clutter.scan import ROLLS, TURNS, Templates
from skviews.detection.clutter.scene import Scene
from skviews.detection.index import TemplateIndex
from skviews.detection.windows import Picture
from skviews.geometry import make_poses
from skviews.pose.meshes import MeshModel


@pytest.fixture(scope="module")
def shapes():
    meshes = make_part_meshes(5, random_state=0).values()
    return [MeshModel.from_mesh(mesh).shape for mesh in meshes]


@pytest.mark.parametrize("roll", [3, 11, 26])
def test_a_rolled_mesh_matches_its_template_at_that_roll(shapes, roll):
    shape = shapes[roll % 5]
    shape = shape._replace(colors=(shape.vertices[shape.faces[:, 0]] + 1) / 2)
    rotation = Rotation.random(random_state=roll).as_matrix()
    turned = [rotation, TURNS[roll] @ rotation]
    described = [embedding.mesh_harmonics(shape, True, each) for each in turned]
    stored, query = Templates.of(described, turned, None).embeddings
    query = query.astype(np.float32).view(np.complex64)
    index = TemplateIndex([stored[None]])
    (cosines,) = index.similarities(query / np.linalg.norm(query), np.array([0]))
    assert ROLLS[cosines.argmax()] == ROLLS[roll]
    assert cosines.max() > 0.95


def test_a_views_points_project_to_their_cells(shapes):
    pose = make_poses(Rotation.random(random_state=0).as_matrix(), [0.2, -0.1, 5])
    view, points = views.mesh_view(
        shapes[0], False, pose, np.array([120.0, 120, 30, 33]), 64
    )
    y, x = np.nonzero(views.cell_means(view[..., views.ALPHA].copy()) == 1)
    assert len(y) > 10
    seen = 120 * points[y, x, :2] / points[y, x, 2:] + [30, 33]
    assert_allclose(seen, views.CELL * np.c_[x, y] + 1.5, atol=0.2)


@pytest.mark.parametrize("shift", [(2, 0), (0, -2), (-1, 2)])
def test_the_cues_pull_a_view_towards_its_object(shift):
    def disc(x, y):
        return cv2.circle(np.zeros((64, 64), np.float32), (x, y), 18, 1, -1)

    view = np.zeros((64, 64, views.N_CHANNELS), np.float32)
    view[..., views.ALPHA] = view[..., views.RED] = disc(32, 32)
    pixels = 90 + disc(*np.add(shift, 32).tolist())[..., None] * [120, 0, 0]
    found = cues.tracking_cues(views.photo_channels(pixels.astype(np.uint8)), view)
    for channel in cues.REGION, cues.NEAR, cues.FAR, cues.LIKE:
        pull = found[..., channel : channel + 2].sum(axis=(0, 1))
        assert_allclose(
            pull / np.linalg.norm(pull), shift / np.hypot(*shift), atol=0.25
        )


def test_constraints_give_back_the_flow():
    cells = np.random.default_rng(0).normal(size=(1, 1, 8)).astype(np.float32)
    rows, found = flow_constraints(
        cells, np.ones((1, 1), np.float32), np.ones((1, 1, 3))
    )
    flow = np.linalg.solve(rows[:, [columns.NORMAL_X, columns.NORMAL_Y]], found[:, 0])
    assert_allclose(flow, views.CELL * cells[0, 0, :2], rtol=1e-4)


def test_backprojection_finds_a_darker_patch_of_a_colour():
    pixels = np.random.default_rng(0).integers(256, size=(120, 160, 3), dtype=np.uint8)
    pixels[40:80, 100:140] = 40, 140, 60
    scene = Scene(Picture.from_named(read_named(pixels, "scene"), None))
    places = Backprojection(scene, np.array([[120, 60], [40, 60]]), np.array([20, 20]))
    share, around = places.shares(
        color_histogram(np.array([[0.2, 0.7, 0.3]]), np.ones(1))
    )
    assert share[0] > 3 * max(share[1], *around)


def test_a_simulated_scene_shows_each_shape_in_its_pose(shapes):
    scene = simulate_scene(
        shapes, np.full(5, 25.0), (96, 128), np.random.default_rng(1)
    )
    assert scene.pixels.shape == (96, 128, 3)
    alone = [
        render(shape, pose, scene.intrinsics, 96, 128).faces >= 0
        for shape, pose in zip(shapes, scene.poses, strict=True)
    ]
    for index, mask in enumerate(alone):
        assert mask[scene.owners == index].mean() > 0.85
    assert (np.any(alone, axis=0) == (scene.owners >= 0)).mean() > 0.98
