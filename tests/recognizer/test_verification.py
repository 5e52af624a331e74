import numpy as np
from numpy.testing import assert_allclose

from skviews.features._pooling import N_COLUMNS
from skviews.recognizer._photos import verification
from skviews.recognizer._photos.verification import BLOCKS, Verifier, block_distances


def test_residuals_are_those_of_the_nearest_views_of_the_given_object(monkeypatch):
    table = np.random.default_rng(0).integers(0, 2000, (9, N_COLUMNS)).astype(np.uint16)
    noise = np.full((9, len(BLOCKS)), 9e3, np.float32)
    verifier = Verifier(table, noise, [np.arange(8), np.array([8])])
    between = (0.7 * table[2] + 0.3 * table[5]).astype(np.uint16)
    queries, codes = np.array([between] * 3), np.array([0, 1, 0])
    residuals, nearest = verifier.residuals(queries, codes, np.array([-1, -1, 2]))
    assert nearest.tolist() == [2, 8, 5]
    assert_allclose(residuals[1:2], block_distances(queries[:1], table[8:]) / 1e4, 1e-3)
    assert residuals[0].sum() < 0.01 * residuals[2].sum()
    monkeypatch.setattr(verification, "_nearest", verification._nearest.py_func)
    assert_allclose(
        verifier.residuals(queries[1:2], codes[1:2])[0], residuals[1:2], 1e-3
    )
