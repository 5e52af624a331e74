"""Flat outlines with holes, and the sheets that are cut from them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._image.delaunay import fill_polygons, polygon_edges
from skviews.datasets._procedural.solids import Solid, circle


def hole(x: float, y: float, radius: float) -> NDArray:
    """Give the outline of a round hole."""
    return circle(radius, 16) + np.array([x, y])


def bolt_circle(count: int, pitch_radius: float, radius: float) -> list[NDArray]:
    """Give the outlines of holes spaced evenly round the origin."""
    return [hole(x, y, radius) for x, y in circle(pitch_radius, count)]


def extrude(
    outline: ArrayLike, holes: Iterable[NDArray], low: float, high: float
) -> Solid:
    """Fill a counter-clockwise outline, but for its holes, from z = `low` to `high`."""
    loops = [np.asarray(outline, dtype=np.float64), *(loop[::-1] for loop in holes)]
    points, edges = np.vstack(loops), polygon_edges([len(loop) for loop in loops])
    _, cap = fill_polygons(points, edges, may_cross=False)
    # The points at `low` come first, and each one's twin at `high` is n further on.
    n, (start, end) = len(points), edges.T
    vertices = np.column_stack([np.tile(points, (2, 1)), np.repeat([low, high], n)])
    lower_walls = np.column_stack([start, end, end + n])
    upper_walls = np.column_stack([start, end + n, start + n])
    return Solid(vertices, np.vstack([cap[:, ::-1], cap + n, lower_walls, upper_walls]))
