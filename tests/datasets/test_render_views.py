"""What `render_views` draws, checked against geometry with each renderer."""

import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.creation import box, icosphere

from skviews.datasets import make_chair_meshes, render_views, view_sphere

SQUARE = trimesh.Trimesh(
    [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], [[0, 1, 2], [0, 2, 3]]
)
FRONT = [[0, 0]]


@pytest.fixture(params=["software", "pyrender"])
def render(request):
    if request.param == "pyrender":
        request.getfixturevalue("opengl")

    def render(meshes, viewpoints, size=64, **options):
        return render_views(meshes, viewpoints, size, request.param, **options)

    return render


@pytest.fixture(scope="module")
def chairs():
    return make_chair_meshes(3)


def cast_rays(mesh, viewpoint, size, field_of_view, distance):
    """Find by brute force the face that each pixel's centre sees, or -1."""
    azimuth, elevation = np.radians(viewpoint)
    level = np.cos(elevation)
    back = np.array(
        [np.sin(azimuth) * level, np.sin(elevation), np.cos(azimuth) * level]
    )
    right = np.cross([0, 1, 0], back) / level
    steps = (
        (2 * np.arange(size) + 1 - size) / size * np.tan(np.radians(field_of_view / 2))
    )
    rays = steps[:, None] * right - steps[:, None, None] * np.cross(back, right) - back
    triangles = mesh.triangles - mesh.bounds.mean(axis=0)
    triangles = triangles / np.linalg.norm(triangles, axis=2).max() - distance * back
    weights = np.einsum("yxi,fij->yxfj", rays, np.linalg.inv(triangles))
    nearness = np.where((weights > 0).all(axis=-1), weights.sum(axis=-1), 0)
    return np.where(nearness.any(axis=-1), nearness.argmax(axis=-1), -1)


@pytest.mark.parametrize("seed", range(4))
def test_crossing_triangles_match_a_ray_caster(render, seed):
    random = np.random.default_rng(seed)
    soup = trimesh.Trimesh(random.normal(size=(18, 3)), np.arange(18).reshape(6, 3))
    codes = np.array(list(np.ndindex(2, 2, 2)))[1:]
    soup.visual.face_colors = np.uint8(255 * codes[:6])
    viewpoint = random.uniform([0, -80], [360, 80])
    lens = {"field_of_view": random.uniform(20, 70), "distance": random.uniform(1.2, 3)}
    data = render(soup, [viewpoint], 128, color="mesh", **lens)
    seen = cast_rays(soup, viewpoint, 128, **lens)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(seen, 1, "edge"), (3, 3))
    clear = np.ptp(around, axis=(2, 3)) == 0
    assert ((data.images[0] > 0) == codes[seen]).all(axis=-1)[clear].mean() > 0.998
    assert (data.masks[0] == (seen >= 0)).mean() > 0.985


def test_a_ball_has_the_area_that_perspective_gives_it(render):
    data = render(
        icosphere(4), [[70, 35]], 128, field_of_view=60, distance=2.5, color=0
    )
    radius = 64 * np.tan(np.arcsin(1 / 2.5)) / np.tan(np.radians(30))
    ink = 1 - data.images[0] / 255
    assert ink.sum() == pytest.approx(np.pi * radius**2, rel=0.003)
    assert len(np.unique(ink)) == 5, "the outline is antialiased with four samples"
    np.testing.assert_allclose(np.argwhere(data.masks[0]).mean(axis=0), 63.5, atol=0.05)


def test_the_default_look(render, chairs):
    data = render(chairs, [*view_sphere(20, hemisphere="full"), (0, 90), (0, -90)])
    assert (data.images.dtype, data.masks.dtype) == (np.uint8, bool)
    assert data.images.shape == data.masks.shape == (66, 64, 64)
    assert (data.images[:, [0, -1]] == 255).all()
    assert (data.images[:, :, [0, -1]] == 255).all()
    assert data.images[data.masks].max() < 225


def test_roll_is_counter_clockwise(render, chairs):
    chair, views = chairs["dining_001"], [[30, 20]] * 2
    upright, rolled = render(chair, views, roll=[0, 90], light=(0, 0)).images
    assert abs(np.rot90(upright) - rolled.astype(int)).mean() < 0.1


@pytest.mark.parametrize("angle", [0, 60, 120])
@pytest.mark.parametrize("side", [0, 180])
def test_both_sides_of_a_face_follow_the_cosine_law(render, angle, side):
    level = render(SQUARE, [side], light=(angle, 0), color=1).images[0, 32, 32]
    expected = 255 * (0.5 + 0.5 * max(np.cos(np.radians(angle)), 0))
    assert level == pytest.approx(expected, abs=1)


def test_the_light_moves_with_the_camera(render):
    picture = render(icosphere(4), [[140, -30]], light=(60, 30), background=0).images[0]
    y, x = np.argwhere(picture == picture.max()).mean(axis=0)
    assert (x > 42, y < 26) == (True, True)


@pytest.mark.parametrize(
    ("color", "background", "figure", "ground"),
    [
        (0.2, "black", 51, 0),
        ("red", 0.2, [255, 0, 0], [51, 51, 51]),
        (1, (0, 0.4, 1), [255, 255, 255], [0, 102, 255]),
        ("mesh", "white", [191, 191, 191], [255, 255, 255]),
        ("white", "white", 255, 255),
    ],
)
def test_colours(render, color, background, figure, ground):
    data = render(SQUARE, FRONT, light=(0, 0), color=color, background=background)
    assert data.images[0, 32, 32].tolist() == figure
    assert data.images[0, 0, 0].tolist() == ground
    assert data.masks[0, [32, 0], [32, 0]].tolist() == [True, False]


def test_a_texture_is_drawn_the_right_way_round(render):
    texels = np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [9, 9, 9]]])
    square = SQUARE.copy()
    uv = (square.vertices[:, :2] + 1) / 2
    square.visual = trimesh.visual.TextureVisuals(uv, image=Image.fromarray(texels))
    picture = render(square, FRONT, light=(0, 0), color="mesh").images[0]
    np.testing.assert_array_equal(picture[28:36:7, 28:36:7], texels)


def test_vertex_colours_blend_across_a_face(render):
    square = SQUARE.copy()
    square.visual.vertex_colors = np.uint8(255 * (square.vertices[:, [0, 0, 0]] > 0))
    row = render(square, FRONT, light=(0, 0), color="mesh").images[0, 32, 12:52, 0]
    assert np.corrcoef(row, np.arange(40))[0, 1] > 0.995


def test_stray_vertices_and_lines_do_not_move_the_object(render):
    cube = box()
    vertices = [*cube.vertices, (50, 0, 0), (0, 70, 0)]
    untidy = trimesh.Trimesh(vertices, [*cube.faces, (0, 8, 8)], process=False)
    np.testing.assert_array_equal(*render([cube, untidy], [[30, 20]]).images)
    assert untidy.vertices.max() == 70


def test_workers_and_batches_do_not_change_the_pictures(render, chairs):
    views = view_sphere(101)
    whole = render(chairs, views, 24, n_jobs=2)
    alone = render(chairs["office_002"], views[-3:], 24)
    np.testing.assert_array_equal(whole.images[199:202], alone.images)
    np.testing.assert_array_equal(whole.masks[199:202], alone.masks)
