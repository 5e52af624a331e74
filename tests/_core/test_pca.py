import numpy as np
import pytest
from numpy.testing import assert_allclose

from skviews._core.pca import principal_axes


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
@pytest.mark.parametrize("unit", [0, 1j])
def test_the_axes_are_the_leading_singular_vectors(shape, unit):
    real, imaginary = np.random.default_rng(0).normal(size=(2, *shape))
    rows = real + unit * imaginary
    truth = np.linalg.svd(rows)[2][:5]
    assert_allclose(abs(truth @ principal_axes(rows, 5)), np.eye(5), atol=1e-8)
