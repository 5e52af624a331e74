"""Constrained Delaunay triangulation of the area within closed polygons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pythoncdt as cdt
from numpy.typing import NDArray

#: A point this near to an edge of an untidy outline lies on it.
TOLERANCE = 1e-6


def polygon_edges(sizes: Sequence[int]) -> NDArray:
    """Give the ``(n, 2)`` edges of polygons whose corners are numbered in turn."""
    starts = np.cumsum([0, *sizes])
    corners = np.arange(starts[-1])
    following = corners + 1
    following[starts[1:] - 1] = starts[:-1]
    return np.column_stack([corners, following])


def fill_polygons(
    points: NDArray, edges: NDArray, *, may_cross: bool
) -> tuple[NDArray, NDArray]:
    """Fill what `edges` enclose, but not its holes, using distinct ``(n, 2)`` points.

    Return the points that had to be added where edges cross, which are numbered on from
    n, and ``(m, 3)`` triangles that turn from the x axis towards the y axis.
    """
    order, crossing = cdt.VertexInsertionOrder, cdt.IntersectingConstraintEdges
    mesh: Any = (
        cdt.Triangulation(order.AUTO, crossing.TRY_RESOLVE, TOLERANCE)
        if may_cross
        else cdt.Triangulation(order.AS_PROVIDED, crossing.NOT_ALLOWED, 0.0)
    )
    mesh.insert_vertices(np.ascontiguousarray(points, np.float64))
    mesh.insert_edges(np.ascontiguousarray(edges, np.uintc))
    mesh.erase_outer_triangles_and_holes()
    added = mesh.vertices_array()[len(points) :]
    triangles = mesh.triangles_array()["vertices"].astype(np.int64)
    return np.column_stack([added["x"], added["y"]]), triangles
