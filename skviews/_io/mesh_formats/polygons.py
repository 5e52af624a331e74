"""Faces of any number of corners, convex or not, as triangles."""

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_formats.parts import rows_at


def triangulate(
    vertices: NDArray, corners: NDArray, sizes: NDArray
) -> tuple[NDArray, NDArray]:
    """Give ``(f, 3)`` places in `corners`, and the polygon that each triangle is of.

    `corners` holds the vertex indices of all polygons, and `sizes` their counts.
    """
    points, starts = rows_at(vertices, corners), np.cumsum(sizes) - sizes
    pieces = [starts[sizes == 3, None] + np.arange(3)]
    for size in np.unique(sizes[sizes > 3]):
        firsts = starts[sizes == size]
        polygons = points[firsts[:, None] + np.arange(size)]
        spokes = polygons[:, 1:] - polygons[:, :1]
        fan_normals = np.cross(spokes[:, :-1], spokes[:, 1:])
        normals = fan_normals.sum(axis=1)
        # A fan from the first corner covers a polygon unless it folds back on itself.
        folds = (np.vecdot(fan_normals, normals[:, None]) < 0).any(axis=1)
        fan = np.array([[0, corner, corner + 1] for corner in range(1, size - 1)])
        pieces.append((firsts[~folds, None, None] + fan).reshape(-1, 3))
        for index in np.flatnonzero(folds):
            pieces.append(firsts[index] + _clip_ears(polygons[index], normals[index]))
    triangles = np.vstack(pieces)
    owners = np.searchsorted(starts, triangles[:, 0], side="right") - 1
    order = np.argsort(owners, kind="stable")
    return triangles[order], owners[order]


def _clip_ears(polygon: NDArray, normal: NDArray) -> NDArray:
    """Triangulate in the coordinate plane that faces `normal`, keeping the winding."""
    axis = np.abs(normal).argmax()
    flat = np.ascontiguousarray(polygon[:, [(axis + 1) % 3, (axis + 2) % 3]], float)
    ears = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32))
    triangles = ears.reshape(-1, 3).astype(np.int64)  # They turn counter-clockwise.
    return triangles if normal[axis] > 0 else triangles[:, ::-1]
