"""A constrained Delaunay triangulation that follows an object's outline."""

import numpy as np
from numpy.typing import NDArray
from skimage.measure import find_contours

from skviews._image.delaunay import fill_polygons, polygon_edges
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
    corners = len(points) + polygon_edges([len(polygon) for polygon in outline])
    edges = index[corners]
    crossings, triangles = fill_polygons(
        to_xy(vertices[kept]), edges[edges[:, 0] != edges[:, 1]], may_cross=True
    )
    original = np.concatenate([kept, len(vertices) + np.arange(len(crossings))])
    vertices = np.append(vertices, crossings @ (1, 1j))
    return vertices, original[triangles].astype(np.uint32)
