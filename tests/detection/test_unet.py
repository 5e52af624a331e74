import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import correlate

from skviews.detection import unet


@pytest.mark.parametrize(("side", "stride"), [(1, 1), (3, 1), (3, 2), (4, 2)])
def test_a_layer_is_a_correlation(side, stride):
    random = np.random.default_rng(side)
    x, weights = (
        random.normal(size=(36, 40, 3)),
        random.normal(size=(3 * side**2 + 1, 2)),
    )
    padded = np.pad(x, [((side - 1) // 2,) * 2] * 2 + [(0, 0)])
    kernels = weights[:-1].T.reshape(2, side, side, 3)
    truth = np.dstack([correlate(padded, kernel, "valid") for kernel in kernels])
    arrays = x.astype(np.float32), weights.astype(np.float32)
    assert_allclose(
        unet._correlate(*arrays, side, stride, np.float32(0)),
        (truth[::stride, ::stride] + weights[-1]).clip(0),
        atol=1e-4,
    )
