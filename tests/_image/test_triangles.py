import numpy as np
import pytest
from scipy.spatial import Delaunay

from skviews._image.triangles import pixel_range, row_span, top_down

HEIGHT, WIDTH = 20, 24


def cover(triangle):
    """Count how often the scan conversion visits each pixel."""
    corners = top_down(*(tuple(map(float, corner)) for corner in triangle))
    counts = np.zeros((HEIGHT, WIDTH), int)
    for y in range(*pixel_range(corners[0][1], corners[2][1], HEIGHT)):
        start, stop = row_span(*corners, y, WIDTH)
        assert 0 <= start <= stop <= WIDTH
        counts[y, start:stop] += 1
    return counts


def test_covers_the_pixels_whose_barycentric_weights_are_positive():
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    centres = np.stack([x, y, np.ones_like(x)], axis=-1)
    for triangle in np.random.default_rng(0).uniform(-10, 35, (200, 3, 2)):
        weights = centres @ np.linalg.inv(np.column_stack([triangle, np.ones(3)]))
        np.testing.assert_array_equal(cover(triangle), (weights > 0).all(axis=-1))


@pytest.mark.parametrize("seed", range(5))
def test_a_tiling_covers_each_pixel_once_though_its_edges_cross_centres(seed):
    inner = np.random.default_rng(seed).integers(0, HEIGHT, (40, 2))
    points = np.vstack([inner, [(-1, -1), (30, -1), (-1, 30), (30, 30)]])
    assert (sum(map(cover, points[Delaunay(points).simplices])) == 1).all()


def test_top_and_left_edges_are_in_and_the_others_out():
    covered = cover([(2, 2), (4, 2), (2, 4)])
    assert np.argwhere(covered).tolist() == [[2, 2], [2, 3], [3, 2]]


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e300, -1e300])
@pytest.mark.parametrize("index", range(6))
def test_wild_coordinates_stay_inside_the_frame(wild, index):
    triangle = np.array([2.0, 3, 18, 5, 9, 17])
    triangle[index] = wild
    assert cover(triangle.reshape(3, 2)).max() <= 1


def test_a_line_covers_nothing():
    assert not cover([(1, 1), (5, 5), (9, 9)]).any()
