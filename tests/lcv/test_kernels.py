"""The compiled loops against plain references, and as Python, which checks indices."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from skviews.lcv._correspondence import _add_path_costs, _matching_costs
from skviews.lcv._objective import _compare, _gram_matrix
from skviews.lcv._pair import _interpolate, _rasterize


@pytest.fixture(params=["compiled", "python"])
def run(request):
    def call(kernel, *arguments):
        if request.param == "python":
            kernel = getattr(kernel, "py_func", kernel)
        with np.errstate(all="ignore"):
            return kernel(*arguments)

    return call


@pytest.fixture
def floats():
    random = np.random.default_rng(0)
    return lambda *shape: random.random(shape, dtype=np.float32)


def rasterize(run, cells, sources, *rest):
    points = np.column_stack([cells.real, cells.imag])
    design = np.column_stack([np.ones(len(sources)), sources])
    return run(_rasterize, points, design, *rest)


def test_interpolation_agrees_with_scipy_inside_and_beyond_the_frame(run, floats):
    planes, xy, out = floats(2, 5, 7), 24 * floats(2, 200) - 8, floats(2, 200)
    where = [(xy[1] + 1) / 2, (xy[0] + 3) / 2]
    expected = [
        ndimage.map_coordinates(p, where, order=1, mode="nearest") for p in planes
    ]
    run(_interpolate, planes.reshape(2, -1), 7, -3 - 1j, 2.0, xy, out)
    assert_allclose(out, expected, atol=2e-3)
    xy[:, :5] = np.nan, np.inf, -np.inf, 6, 1e30
    run(_interpolate, planes.reshape(2, -1), 7, 0j, 1.0, xy, out)
    assert np.isfinite(out).all()


def test_two_triangles_cover_a_square_once_with_affine_sources(run):
    cells = np.array([-2.5 - 0.5j, 4.5 - 0.5j, 4.5 + 9j, -2.5 + 9j])
    maps = np.array([[1, 0, 2, -1], [0, 1, 0.5, 3]])
    sources = np.column_stack([cells.real, cells.imag]) @ maps
    triangles = np.uint32([[0, 1, 2], [0, 2, 3]])
    pixels, found = rasterize(run, cells, sources, triangles, 6, 8)
    y, x = np.mgrid[:6, :5].reshape(2, -1)
    assert_array_equal(pixels, 8 * y + x)
    assert_allclose(found.T, np.column_stack([x, y]) @ maps, atol=1e-5)


def test_the_earliest_triangle_shows_and_a_folded_one_does_not(run):
    cells = np.tile([-1 - 1j, 9 - 1j, -1 + 9j], 3)
    sources = np.arange(3.0).repeat(12).reshape(9, 4)
    triangles = np.uint32([[0, 2, 1], [3, 4, 5], [6, 7, 8]])
    pixels, found = rasterize(run, cells, sources, triangles, 3, 3)
    assert len(pixels) == 9
    assert_allclose(found, 1)


@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e300, -1e18])
def test_wild_vertices_stay_within_the_frame(run, wild):
    cells = np.array([0, complex(wild, 1), complex(1, wild), 3 + 3j])
    triangles = np.uint32(list(itertools.permutations(range(4), 3)))
    pixels, _ = rasterize(run, cells, np.ones((4, 4)), triangles, 4, 5)
    assert (pixels < 20).all()


def test_matching_costs_compare_symmetrically(run, floats):
    features = floats(2, 3, 13, 4)
    first, second = features[:, :, 1:-1]
    costs = run(_matching_costs, features, 2)
    assert costs.shape == (4, 5, 4)
    for x, d in np.ndindex(4, 5):
        expected = np.abs(first[:, 2 * x + 4 - d] - second[:, 2 * x + d]).sum(axis=0)
        assert_allclose(costs[x, d], expected, rtol=1e-5)


@pytest.mark.parametrize("jump", [0.5, np.inf])
def test_path_costs_find_the_cheapest_of_all_paths(run, floats, jump):
    costs, penalties = 2 * floats(4, 5, 3), np.float32([0.1, 0.3, jump])
    paths = np.array(list(itertools.product(range(5), repeat=4)))
    changes = np.append(0, penalties)[np.abs(np.diff(paths)).clip(max=3)].sum(axis=1)
    totals = costs[range(4), paths].sum(axis=1) + changes[:, None]

    through = costs.copy()
    cheapest = run(_add_path_costs, costs, penalties, 2, through)
    assert_allclose(cheapest, [totals.min(axis=0)] * 2, rtol=1e-5)
    assert_array_equal(through.argmin(axis=1).T, paths[totals.argmin(axis=0)])


@pytest.mark.parametrize(("n_fits", "robustness"), [(0, 0.0), (1, 0.0), (0, 5.0)])
def test_residuals_are_those_of_the_composite(run, floats, n_fits, robustness):
    blended, (noise, ground) = floats(3, 6), floats(2, 2, 20)
    cells, colour, alpha = np.uint32([0, 3, 4, 11, 12, 19]), blended[:2], blended[2]
    target = 0.1 * noise
    target[:, cells] += 1.3 * colour + (1 - alpha) * ground[:, cells]
    wanted = (target[:, cells] - (1 - alpha) * ground[:, cells]).ravel()
    design = np.column_stack([colour.ravel(), np.tile(alpha, 2)])
    light = np.linalg.lstsq(design, wanted)[0] if n_fits else [1, 0]

    def loss(errors):
        return np.sum(errors**2 / (1 + (robustness * errors) ** 2))

    residuals, *found, explained = run(
        _compare, blended, cells, target - ground, ground, n_fits, robustness
    )
    assert_allclose(found, light, atol=1e-3)
    assert_allclose(residuals.ravel(), wanted - design @ light, atol=1e-3)
    before = loss((target - ground)[:, cells])
    assert explained == pytest.approx(before - loss(residuals), abs=1e-5)


@pytest.mark.parametrize("fit_brightness", [False, True])
def test_the_gram_matrix_is_that_of_the_plain_jacobian(run, floats, fit_brightness):
    sources, warped, blended = floats(4, 45), floats(2, 3, 45), floats(3, 45)
    (residuals, contrast, ground), by_weight = floats(3, 2, 45), floats(10)
    image = np.pad(
        (contrast - residuals).reshape(2, 5, 9), [(0, 0), (1, 1), (1, 1)], "edge"
    )
    dy, dx = (
        g[:, 1:-1, 1:-1].reshape(2, 45) / -2 for g in np.gradient(image, axis=(1, 2))
    )
    change = warped[1] - warped[0]
    change = 1.2 * change[:2] + (0.1 - ground) * change[2]
    rows = np.array([g * s for g in (dx, dy) for s in (1, *sources)])
    rows = np.array([*(rows + by_weight[:, None, None] * change), residuals]).reshape(
        11, -1
    )
    if fit_brightness:
        light = np.array([blended[:2].ravel(), np.tile(blended[2], 2)])
        rows = rows - rows @ np.linalg.pinv(light) @ light

    synthesis = np.arange(45, dtype=np.uint32), sources, warped, blended
    settings = (9, 2.0, 0.0, 0.0), (1.2, 0.1, fit_brightness), by_weight
    gram, *_ = run(_gram_matrix, *synthesis, residuals, contrast, ground, *settings)
    assert_allclose(gram[:11, :11], rows @ rows.T, atol=5e-3)


def test_block_variance_is_that_of_white_noise_and_grows_with_correlation(floats):
    ramp = np.indices((64, 64), np.float32).sum(axis=0).reshape(1, -1)
    synthesis = np.arange(4096, dtype=np.uint32), floats(4, 4096), floats(2, 2, 4096)
    settings = (64, 1.0, 1.0, 0.0), (1.0, 0.0, False), floats(10)

    def variances(noise):
        residuals = np.float32(noise).reshape(1, -1)
        arguments = *synthesis, floats(2, 4096), residuals, ramp, ramp, *settings
        return _gram_matrix(*arguments)[1:]

    white = np.random.default_rng(0).normal(0, 0.1, (30, 64, 64))
    paired = white[:, ::2, ::2].repeat(2, axis=1).repeat(2, axis=2)
    assert_allclose(np.mean([variances(n) for n in white], 0), [0.01, 0.01], rtol=0.1)
    assert_allclose(np.mean([variances(n) for n in paired], 0), [0.01, 0.04], rtol=0.1)
