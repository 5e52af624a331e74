"""A constrained Delaunay triangulation that follows an object's outline."""

from typing import Any

import numpy as np
import pythoncdt as cdt
from numpy.typing import NDArray
from skimage.measure import find_contours

from skviews.lcv._images.grid import Grid, to_xy

#: Cells between neighbouring vertices of the outline, and inside it.
OUTLINE_SPACING, INNER_SPACING = 3, 4


def inner_lattice(inside: NDArray, grid: Grid) -> NDArray:
    """Give evenly spaced points among the cells `inside`, clear of their edge."""
    core = inside[1:-1, 1:-1] & inside[:-2, 1:-1] & inside[2:, 1:-1]
    core &= inside[1:-1, :-2] & inside[1:-1, 2:]
    rows, columns = np.nonzero(core[::INNER_SPACING, ::INNER_SPACING])
    return grid.at(INNER_SPACING * (columns + 1j * rows) + (1 + 1j))


def trace_outline(inside: NDArray, grid: Grid) -> list[NDArray]:
    """Give closed polygons that run just outside the cells marked `inside`."""
    framed = np.zeros(grid.padded().shape)
    framed[1:-1, 1:-1] = inside
    polygons = []
    for contour in find_contours(framed, 0.1, fully_connected="high"):
        cells = contour[:-1] @ (1j, 1)
        if len(cells) >= 4 * OUTLINE_SPACING:
            cells = cells[::OUTLINE_SPACING]
        polygons.append(grid.padded().at(cells))
    return polygons


def triangulate(points: NDArray, outline: list[NDArray]) -> tuple[NDArray, NDArray]:
    """Fill an `outline`, but not its holes, with triangles that take in `points`.

    Return the vertices, which start with `points`, and ``(m, 3)`` indices into them.
    Each triangle turns from the x axis towards the y axis.
    """
    vertices = np.concatenate([points, *outline])
    # Where points coincide, the first stands for them all.
    _, kept, index = np.unique(
        vertices.round(6), return_index=True, return_inverse=True
    )
    ends = len(points) + np.cumsum([0] + [len(polygon) for polygon in outline])
    following = np.arange(len(points), len(vertices)) + 1
    following[ends[1:] - 1 - len(points)] = ends[:-1]
    edges = np.column_stack([index[len(points) :], index[following]]).astype(np.uintc)

    mesh: Any = cdt.Triangulation(
        cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.TRY_RESOLVE, 1e-6
    )
    mesh.insert_vertices(to_xy(vertices[kept]))
    mesh.insert_edges(edges[edges[:, 0] != edges[:, 1]])
    mesh.erase_outer_triangles_and_holes()

    crossings = mesh.vertices_array()[len(kept) :]
    original = np.concatenate([kept, len(vertices) + np.arange(len(crossings))])
    triangles = original[mesh.triangles_array()["vertices"]].astype(np.uint32)
    return np.append(vertices, crossings["x"] + 1j * crossings["y"]), triangles
