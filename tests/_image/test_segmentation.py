"""The segmenter's compiled steps, against SciPy and brute force."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from skviews._image.resampling import resample
from skviews._image.segmentation import filters
from skviews._image.segmentation.contrast import compare, distance
from skviews._image.segmentation.cut import cheapest_cut
from skviews._image.segmentation.planes import inpaint


@pytest.fixture(params=[(1, 1, 1), (3, 2, 9), (1, 7, 4), (3, 16, 13)], ids=str)
def planes(request):
    return np.random.default_rng(0).uniform(0, 255, request.param).astype(np.float32)


def test_blur_and_dilate_match_scipy(planes):
    taps = np.outer([1, 2, 1], [1, 2, 1])[None] / 16
    expected = ndimage.convolve(planes, taps, mode="nearest")
    assert_allclose(filters.blur(planes), expected, rtol=1e-5)
    assert_array_equal(filters.dilate(planes[0]), ndimage.maximum_filter(planes[0], 3))


def test_halve_and_double_match_pillow(planes):
    halved = filters.halve(planes)
    assert_allclose(halved[-1], Image.fromarray(planes[-1]).reduce(2), rtol=1e-5)
    _, height, width = planes.shape
    image = Image.fromarray(halved[-1])
    doubled = image.resize((2 * image.width, 2 * image.height), Image.BILINEAR)
    expected = np.asarray(doubled)[:height, :width]
    assert_allclose(filters.double(halved, height, width)[-1], expected, rtol=1e-5)


@pytest.mark.parametrize("size", [10, 40, 64])
def test_resample_matches_pillow_inside_the_frame(size):
    plane = np.random.default_rng(0).random((60, 60), np.float32)
    step = 40 / size
    origin = 10 + step / 2 - 0.5, 8 + step / 2 - 0.5
    box = 10, 8, 50, 48
    expected = Image.fromarray(plane).resize((size, size), Image.BILINEAR, box)
    assert_allclose(
        resample(plane[None], origin, step, (size, size))[0], expected, 1e-4
    )


def test_a_shadow_has_no_tint():
    ground = np.float32([40, 90, 200])[:, None, None].repeat(2, axis=2)
    cells = np.dstack([ground[..., 0] / 2, np.float32([[64], [64], [64]])])
    contrast = compare(cells, ground)
    assert contrast.tint[0, 0] < 1 < 25 < contrast.tint[0, 1]
    assert_allclose(
        contrast.lighter[0, 0] / contrast.background_level[0, 0], -0.5, 0.02
    )
    expected = np.sqrt(np.square(cells - ground).mean(axis=0))
    assert_allclose([contrast.distance, distance(cells, ground)], [expected] * 2, 1e-5)


def test_inpainting_follows_a_slope_and_ignores_what_is_hidden():
    slope = np.tile(np.linspace(100, 160, 61, dtype=np.float32), (1, 50, 1))
    known = np.ones((50, 61), bool)
    known[15:35, 20:40] = False
    assert_allclose(inpaint(slope * known, known), slope, atol=4)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("seed", range(5))
def test_the_cut_of_a_chain_is_the_cheapest_of_all(axis, seed):
    rng = np.random.default_rng(seed)
    evidence, bonds = rng.normal(size=10), rng.uniform(0, 1.5, size=10)
    best = max(
        itertools.product([0, 1], repeat=10),
        key=lambda figure: evidence @ figure - bonds[:-1] @ np.abs(np.diff(figure)),
    )
    shape = np.roll([10, 1], axis)
    grid_bonds = np.float32([bonds.reshape(shape)] * 2)
    found = cheapest_cut(np.float32(evidence).reshape(shape), grid_bonds, n_rounds=2)
    assert_array_equal(found.ravel(), best)


def test_no_kernel_reads_out_of_bounds():
    code = """if True:
        import numpy as np
        from skviews._image.crop import crop_object
        from skviews._image.segmentation import cells
        rng = np.random.default_rng(0)
        for cells.MAX_CELLS in 10**4, 300:
            for shape in (8, 8, 1), (17, 23, 3), (8, 45, 1), (3, 5, 3):
                picture = rng.integers(200, 206, shape, dtype=np.uint8)
                picture[2:6, 2:6] = 20
                crop_object(picture, size=7)
                crop_object(picture, size=7, mask=picture[..., 0] < 99)
                crop_object(picture // 100 * 100, size=7)
    """
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
