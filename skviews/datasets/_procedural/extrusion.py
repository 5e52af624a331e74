"""Flat outlines with holes, and the sheets that are cut from them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pythoncdt as cdt
from numpy.typing import ArrayLike, NDArray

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
    points, n = np.vstack(loops), sum(map(len, loops))
    indices = np.split(np.arange(n), np.cumsum([len(loop) for loop in loops])[:-1])
    start, end = np.arange(n), np.concatenate([np.roll(loop, -1) for loop in indices])
    cap = _triangulate(points, np.column_stack([start, end]))
    walls = np.transpose(
        [[start, end, end + n], [start, end + n, start + n]], (0, 2, 1)
    )
    vertices = np.column_stack([np.tile(points, (2, 1)), np.repeat([low, high], n)])
    return Solid(vertices, np.vstack([cap[:, ::-1], cap + n, *walls]))


def _triangulate(points: NDArray, edges: NDArray) -> NDArray:
    mesh: Any = cdt.Triangulation(
        cdt.VertexInsertionOrder.AS_PROVIDED,
        cdt.IntersectingConstraintEdges.NOT_ALLOWED,
        0.0,
    )
    mesh.insert_vertices(np.ascontiguousarray(points))
    mesh.insert_edges(edges.astype(np.uintc))
    mesh.erase_outer_triangles_and_holes()
    return mesh.triangles_array()["vertices"].astype(np.int64)
