"""Equations 1 and 2, against exact projections and a plain warp."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.draw import polygon2mask

from skviews._core.viewpoints import angle_between
from skviews.lcv import ViewPair
from skviews.lcv._correspondence import triangulate
from skviews.lcv._geometry import to_coefficients, to_parameters, viewpoint_of
from skviews.lcv._views import Grid

FIRST = np.array([0, 1, 0, 0, 0, 0, 0, 1, 0, 0.0])
SECOND = np.array([0, 0, 0, 1, 0, 0, 0, 0, 0, 1.0])
DISC = 0.8 * (np.hypot(*(np.indices((96, 96)) - 47.5)) < 42)


def carry(coefficients, landmarks):
    """Equation 1, written out."""
    rows = np.column_stack([np.ones(landmarks.shape[1]), *(landmarks - 47.5)])
    return rows @ coefficients.reshape(2, 5).T + 47.5


def nearest_rigid(pair, coefficients):
    parameters = to_parameters(pair.basis, "rigid", coefficients)
    return to_coefficients(pair.basis, "rigid", parameters)[0]


@pytest.mark.parametrize("theta", [-20, -7, 0, 13, 30])
def test_solve_gives_the_closed_form_for_a_turn_about_the_vertical(project, theta):
    pair = ViewPair(DISC, DISC, [project([-20, 0]), project([20, 0])])
    a1, a3 = np.sin(np.radians([20 - theta, 20 + theta])) / np.sin(np.radians(40))
    expected = [0, a1, 0, a3, 0, 0, 0, 0.5, 0, 0.5]
    assert_allclose(pair.solve(project([theta, 0])), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_any_view_is_a_combination_and_gives_back_its_viewpoint(project, seed):
    random = np.random.default_rng(seed)
    centre = random.uniform([0, -50], [360, 50])
    first, second, target = centre + random.uniform(-18, 18, (3, 2))
    landmarks = np.array([project(first), project(second, scale=1.1, shift=(2, -3))])
    pair = ViewPair(DISC, DISC, landmarks, viewpoints=[first, second])
    wanted = project(target, random.uniform(-180, 180), 0.8, (4, 1))

    coefficients = pair.solve(wanted)
    assert_allclose(carry(coefficients, landmarks), wanted, atol=1e-8)
    found = viewpoint_of(pair.basis, coefficients)
    assert angle_between(found, target) < 1e-4
    rigid = nearest_rigid(pair, coefficients)
    assert_allclose(carry(rigid, landmarks), wanted, atol=1e-4)


def test_the_rigid_jacobian_is_the_derivative(project):
    basis = ViewPair(DISC, DISC, [project([0, 20]), project([30, 35])]).basis
    for point in np.random.default_rng(0).normal(0, 0.4, (5, 7)):
        at, jacobian = to_coefficients(basis, "rigid", point)
        moved = [
            to_coefficients(basis, "rigid", p)[0] for p in point + 1e-7 * np.eye(7)
        ]
        assert_allclose(jacobian, (moved - at) / 1e-7, atol=1e-5)


def test_rigidity_refuses_a_shear(project):
    landmarks = np.array([project([-20, 0]), project([20, 0])])
    pair = ViewPair(DISC, DISC, landmarks)
    sheared = project([5, 0]) @ [[1, 0], [0.3, 1]]
    rigid = nearest_rigid(pair, pair.solve(sheared))
    assert np.abs(carry(rigid, landmarks) - sheared).max() > 1


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("color", [0.75, (0.9, 0.5, 0.2)])
def test_each_basis_view_reproduces_itself(render, given, color):
    views = render([[10, 30], [35, 40]], landmarks=80, color=color)
    pair = ViewPair(*views.images, views.landmarks if given else None)
    for image, landmarks, exact in zip(
        views.images, pair.landmarks, (FIRST, SECOND), strict=True
    ):
        for coefficients in (exact, pair.solve(landmarks)):
            error = np.abs(pair.synthesize(coefficients) - image / 255)
            assert error.max() < 0.1
            assert error.mean() < 1e-4


def test_a_moved_basis_view_is_drawn_from_itself_alone(project):
    landmarks = [project([0, 20]), project([30, 35])]
    pair = ViewPair(DISC, DISC, landmarks)
    moved = pair.solve(project([0, 20], roll=70, scale=0.7, shift=(3, 3)))
    assert_allclose(pair.weights(moved), [1, 0], atol=1e-6)
    assert_allclose(pair.weights((FIRST + 3 * SECOND) / 4), [0.25, 0.75], atol=0.01)


def test_synthesis_is_the_weighted_blend_of_two_plain_warps(project):
    random = np.random.default_rng(0)
    images = ndimage.gaussian_filter(random.random((2, 96, 96)), (0, 2, 2))
    first = project([0, 0])
    pair = ViewPair(*images, [first, first + np.array([4, 0])], masks=[DISC > 0] * 2)
    coefficients = np.array([1.3, 0.7, 0.1, 0.3, 0, -2.2, 0, 0.5, 0, 0.5])
    y, x = np.mgrid[30:66, 30:66] - 47.5
    source_y = y + 2.2
    source_x = x - 1.3 - 0.1 * source_y - 0.3 * 4
    warps = [
        ndimage.map_coordinates(
            image, [source_y + 47.5, source_x + 47.5 + step], order=1
        )
        for image, step in zip(images, (0, 4), strict=True)
    ]
    found = pair.synthesize(coefficients)[30:66, 30:66]
    assert_allclose(found, 0.7 * warps[0] + 0.3 * warps[1], atol=1e-4)


def test_only_the_objects_pixels_form_the_template():
    clutter = np.where(DISC > 0, DISC, np.random.default_rng(0).random(DISC.shape))
    pair = ViewPair(clutter, clutter, masks=[DISC > 0] * 2, background="black")
    assert_allclose(pair.synthesize(FIRST), DISC, atol=1e-4)


def test_given_landmarks_are_used_as_they_are(turn):
    landmarks = turn.landmarks[:2]
    pair = ViewPair(*turn.images[:2], landmarks)
    both = landmarks[:, ~np.isnan(landmarks).any(axis=(0, 2))]
    assert_array_equal(pair.landmarks, landmarks)
    assert_allclose(pair.vertices[:, : both.shape[1]], both, atol=1e-6)
    assert np.isin(np.arange(both.shape[1]), pair.triangles).all()
    synthesis = pair.synthesize(pair.solve(turn.landmarks[2]))
    target, unwarped = turn.images[2] / 255, turn.images[:2].mean(axis=0) / 255
    assert (
        np.square(synthesis - target).sum() < 0.4 * np.square(unwarped - target).sum()
    )


@pytest.mark.parametrize("viewpoints", [None, [50, 74], [74, 50]])
def test_found_landmarks_follow_the_true_motion(render, viewpoints):
    views = render([[50, 35], [74, 35]], size=128, landmarks=300)
    pair = ViewPair(*views.images, viewpoints=viewpoints)
    true = views.landmarks[:, ~np.isnan(views.landmarks).any(axis=(0, 2))]
    nearest = np.linalg.norm(true[0, :, None] - pair.landmarks[0], axis=2).argmin(
        axis=1
    )
    motion, found = true[1] - true[0], (pair.landmarks[1] - pair.landmarks[0])[nearest]
    error = np.median(np.linalg.norm(found - motion, axis=1))
    assert error < 0.4 * np.median(np.linalg.norm(motion, axis=1))


def test_triangles_fill_the_outline_and_spare_its_holes():
    radius = np.hypot(*(np.indices((40, 40)) - 19.5))
    grid = Grid(0j, 1.0, (40, 40))
    ring = (radius > 8) & (radius < 17)
    vertices, triangles = triangulate(np.array([20 + 7j]), np.uint8(ring), grid)
    corners = np.stack([vertices.imag, vertices.real], axis=-1)[triangles]
    covered = np.any([polygon2mask((40, 40), each) for each in corners], axis=0)
    assert covered[ring].all()
    assert not covered[(radius < 6) | (radius > 19)].any()
    assert 0 in triangles


@pytest.mark.parametrize("scale", [0.0, 1.0, 30.0, 1e6, 1e150])
def test_wild_coefficients_give_a_finite_picture(turn, scale):
    pair = ViewPair(*turn.images[:2])
    for coefficients in scale * np.random.default_rng(0).normal(size=(20, 10)):
        picture = pair.synthesize(coefficients)
        assert ((picture > -1e-3) & (picture < 1.001)).all()


def test_a_template_turned_over_or_out_of_frame_leaves_the_ground(turn):
    pair = ViewPair(*turn.images[:2])
    assert_allclose(pair.synthesize(FIRST + 500 * np.eye(10)[0]), 1)
    assert pair.synthesize([0, -0.5, 0, -0.5, 0, 0, 0, 0.5, 0, 0.5]).mean() > 0.999


def test_solve_and_synthesize_refuse_what_they_cannot_use(project):
    pair = ViewPair(DISC, DISC, [project([-20, 0]), project([20, 0])])
    with pytest.raises(ValueError, match="shape"):
        pair.solve(np.zeros((3, 2)))
    with pytest.raises(ValueError, match="Only 0 landmarks"):
        pair.solve(np.full((12, 2), np.nan))
    with pytest.raises(ValueError, match="10 finite"):
        pair.synthesize([np.nan] * 10)
    with pytest.raises(ValueError, match="differ in shape"):
        ViewPair(DISC, DISC[1:])
