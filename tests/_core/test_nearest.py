import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from skviews._core import nearest


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    return random.normal(size=(8000, 4)) @ random.normal(size=(4, 16))


@pytest.mark.parametrize("kind", [nearest.ViewIndex, nearest.CellIndex.cluster])
@pytest.mark.parametrize("k", [1, 7])
def test_finds_the_nearest_views_that_are_not_barred(rows, kind, k):
    queries, keys = rows[:40] + 0.01, np.arange(8000) % 10
    distances = cdist(queries, rows)
    index = kind(rows)
    assert_array_equal(index.nearest(queries, k), distances.argsort()[:, :k])
    distances[keys[:40, None] == keys] = np.inf
    found = index.nearest(queries, k, (keys, keys[:40]))
    assert_array_equal(found, distances.argsort()[:, :k])


@pytest.mark.parametrize("n_added", [0, 300])
def test_edited_cells_find_the_nearest_of_the_new_rows(rows, monkeypatch, n_added):
    monkeypatch.setattr(nearest, "MAX_EXHAUSTIVE", 0)
    kept, added = np.arange(7000) % 7 > 0, rows[7000 : 7000 + n_added]
    index = nearest.make_index(rows[:7000]).edited(kept, added)
    queries = rows[6980:7020] + 0.01
    distances = cdist(queries, np.vstack([rows[:7000][kept], added]))
    assert_array_equal(index.nearest(queries, 3), distances.argsort()[:, :3])


def test_cells_cope_with_identical_views():
    found = nearest.CellIndex.cluster(np.ones((6000, 3))).nearest(np.zeros((1, 3)), 5)
    assert len(set(found[0])) == 5
