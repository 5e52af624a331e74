import numpy as np
import pytest

from skviews._image.delaunay import fill_polygons, polygon_edges

SQUARE = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


def signed_areas(points, triangles):
    corners = points[triangles]
    return np.linalg.det(corners[:, 1:] - corners[:, :1]) / 2


@pytest.mark.parametrize("may_cross", [False, True])
def test_a_hole_is_left_open(may_cross):
    points = np.vstack([3 * SQUARE, SQUARE[:3]])
    added, triangles = fill_polygons(points, polygon_edges([4, 3]), may_cross=may_cross)
    assert len(added) == 0
    assert signed_areas(points, triangles).min() > 0
    assert signed_areas(points, triangles).sum() == pytest.approx(36 - 2)


def test_a_bow_tie_gets_a_point_where_it_crosses():
    points = np.add(SQUARE[[0, 2, 1, 3]], (5, 7))
    added, triangles = fill_polygons(points, polygon_edges([4]), may_cross=True)
    np.testing.assert_allclose(added, [[5, 7]])
    np.testing.assert_allclose(signed_areas(np.vstack([points, added]), triangles), 1)
