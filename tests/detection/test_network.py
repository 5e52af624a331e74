import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import correlate

from skviews._rendering.geometry_map import EDGE, MASK
from skviews._rendering.photos import simulate_photo
from skviews.datasets import make_part_meshes
from skviews.detection import network
from skviews.pose.meshes import MeshModel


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
        network._correlate(*arrays, side, stride, np.float32(0)),
        (truth[::stride, ::stride] + weights[-1]).clip(0),
        atol=1e-4,
    )


def test_the_shipped_weights_find_masks_and_edges():
    random, overlaps, correlations = np.random.default_rng(0), [], []
    for mesh in make_part_meshes(14, random_state=7).values():
        pixels, truth, _ = simulate_photo(
            MeshModel.from_mesh(mesh).shape, 96, 0.9, random
        )
        estimate, _ = network.estimate_geometry(pixels)
        first, second = (each[..., MASK] > 0.5 for each in (estimate, truth))
        overlaps.append((first & second).sum() / (first | second).sum())
        edges = (each[..., EDGE].ravel() for each in (estimate, truth))
        correlations.append(np.corrcoef(*edges)[0, 1])
    assert np.median(overlaps) > 0.93
    assert np.median(correlations) > 0.75
