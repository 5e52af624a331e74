"""Means of blocks, against a plain loop."""

import numpy as np
import pytest

from skviews._image.resampling import block_means


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("seed", range(8))
def test_block_means_match_a_plain_loop(dtype, seed):
    random = np.random.default_rng(seed)
    height, width, channels, factor = random.integers(1, [30, 30, 5, 9]).tolist()
    pixels = random.integers(3, size=(height, width, channels)).astype(dtype)[:, ::-1]
    expected = [
        [
            pixels[y : y + factor, x : x + factor].mean(axis=(0, 1))
            for x in range(0, width, factor)
        ]
        for y in range(0, height, factor)
    ]
    means = block_means(pixels, factor).transpose(1, 2, 0)
    np.testing.assert_allclose(means, expected, rtol=1e-5)
