import numpy as np

from skviews._rendering.geometry_map import EDGE, MASK
from skviews._rendering.photos import simulate_photo
from skviews.datasets import make_part_meshes
from skviews.detection import network
from skviews.pose.meshes import MeshModel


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
