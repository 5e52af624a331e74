"""The compiled loops against plain references, and as Python, which checks indices."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from skviews.lcv._correspondence.scanlines import add_path_costs, matching_costs
from skviews.lcv._fitting.residuals import blend, brightness_moments, misfit, slopes
from skviews.lcv._images.sampling import bilinear
from skviews.lcv._warp import trace_sources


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


def test_bilinear_agrees_with_scipy_inside_and_beyond_the_frame(run, floats):
    planes, (x, y) = floats(2, 5, 7), 24 * floats(2, 200) - 8
    expected = [
        ndimage.map_coordinates(
            plane, [(y + 1) / 2, (x + 3) / 2], order=1, mode="nearest"
        )
        for plane in planes
    ]
    assert_allclose(run(bilinear, planes, -3 - 1j, 2.0, x, y), expected, atol=1e-5)
    wild = np.float32([np.nan, np.inf, -np.inf, 6, 1e30])
    assert np.isfinite(run(bilinear, planes, 0j, 1.0, wild, wild)).all()


def test_two_triangles_cover_a_square_once_with_affine_sources(run):
    cells = np.array([-2.5 - 0.5j, 4.5 - 0.5j, 4.5 + 9j, -2.5 + 9j])
    maps = np.array([[1, 0, 2, -1], [0, 1, 0.5, 3]])
    sources = np.column_stack([cells.real, cells.imag]) @ maps
    triangles = np.uint32([[0, 1, 2], [0, 2, 3]])
    pixels, found = run(trace_sources, cells, sources, triangles, 6, 8)
    y, x = np.mgrid[:6, :5].reshape(2, -1)
    assert_array_equal(pixels, 8 * y + x)
    assert_allclose(found.T, np.column_stack([x, y]) @ maps, atol=1e-5)


def test_the_earliest_triangle_shows_and_a_folded_one_does_not(run):
    cells = np.tile([-1 - 1j, 9 - 1j, -1 + 9j], 3)
    sources = np.arange(3.0).repeat(12).reshape(9, 4)
    triangles = np.uint32([[0, 2, 1], [3, 4, 5], [6, 7, 8]])
    pixels, found = run(trace_sources, cells, sources, triangles, 3, 3)
    assert len(pixels) == 9
    assert_allclose(found, 1)


@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e300, -1e18])
def test_wild_vertices_stay_within_the_frame(run, wild):
    cells = np.array([0, complex(wild, 1), complex(1, wild), 3 + 3j])
    triangles = np.uint32(list(itertools.permutations(range(4), 3)))
    pixels, _ = run(trace_sources, cells, np.ones((4, 4)), triangles, 4, 5)
    assert (pixels < 20).all()


def test_matching_costs_compare_symmetrically(run, floats):
    first, second = floats(2, 3, 11, 4)
    costs = run(matching_costs, first, second, 2)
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
    for backwards in (False, True):
        cheapest = run(add_path_costs, costs, penalties, backwards, through)
        assert_allclose(cheapest, totals.min(axis=0), rtol=1e-5)
    assert_array_equal(through.argmin(axis=1).T, paths[totals.argmin(axis=0)])


def test_residuals_are_those_of_the_composite(run, floats):
    (first, second), (target, ground) = floats(2, 3, 6), floats(2, 2, 20)
    pixels = np.uint32([0, 3, 4, 11, 12, 19])
    rows = run(blend, first, second, 0.25, pixels, target - ground, ground).reshape(
        4, -1
    )
    *paint, cover = 0.75 * first + 0.25 * second
    composite = 1.2 * np.array(paint) + 0.1 * cover + (1 - cover) * ground[:, pixels]
    expected = (target[:, pixels] - composite).ravel()

    residuals, explained = run(misfit, rows, 1.2, 0.1)
    assert_allclose(residuals, expected, atol=1e-6)
    before = np.square(target - ground)[:, pixels].sum()
    assert explained == pytest.approx(before - expected @ expected, abs=1e-5)
    products = (rows @ rows.T)[[0, 0, 1, 0, 1], [0, 1, 1, 2, 2]]
    assert_allclose(run(brightness_moments, rows), products, rtol=1e-5)


def test_slopes_are_central_differences(run, floats):
    backdrop, model = floats(2, 5, 9), floats(2, 45)
    found, _ = run(slopes, backdrop, model, np.arange(45, dtype=np.uint32), model)
    padded = np.pad(backdrop + model.reshape(2, 5, 9), [(0, 0), (1, 1), (1, 1)], "edge")
    dy, dx = (each[:, 1:-1, 1:-1] for each in np.gradient(padded, axis=(1, 2)))
    assert_allclose(found.reshape(2, 2, 5, 9), [dx, dy], atol=1e-6)


def test_block_variance_is_that_of_white_noise_and_grows_with_correlation(floats):
    random = np.random.default_rng(0)
    ramp = np.indices((1, 64, 64), np.float32).sum(axis=0)
    pixels, nothing = np.arange(4096, dtype=np.uint32), np.zeros((1, 4096), np.float32)

    def variance(noise):
        return slopes(ramp, nothing, pixels, np.float32(noise).reshape(1, -1))[1]

    white = random.normal(0, 0.1, (30, 64, 64))
    assert np.mean([variance(each) for each in white]) == pytest.approx(0.01, rel=0.1)
    paired = white[:, ::2, ::2].repeat(2, axis=1).repeat(2, axis=2)
    assert np.mean([variance(each) for each in paired]) == pytest.approx(0.04, rel=0.1)
