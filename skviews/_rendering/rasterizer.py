"""The rasteriser: which face of a mesh is nearest at each pixel, and how near.

It works in homogeneous coordinates (Olano and Greer, 1997). The ray through a pixel
meets a face if it lies inside the three planes through the camera and the face's edges,
so faces that cross the camera's plane need no clipping.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering.spans import fill_span

Vector = tuple[float, float, float]

#: Samples lie this many pixels off the centres, so that none falls exactly on an edge
#: of a regular shape, where rounding could give it to neither face.
NUDGE_X, NUDGE_Y = 1.37e-7, 0.59e-7


@kernel
def rasterize(
    points: NDArray,
    faces: NDArray,
    fx: float,
    fy: float,
    cx: float,
    cy: float,
    inverse_depth: NDArray,
    face_index: NDArray,
) -> None:
    """Fill two C-contiguous ``(h, w)`` buffers with the nearest face at each pixel.

    `points` is ``(v, 3)`` float32 in the camera's frame, and `faces` ``(f, 3)`` int32.
    `inverse_depth` (float32) gets 1 / z, or 0 on the background; `face_index` (int32)
    gets the face, or -1. Both sides of a face are drawn. Faces with a corner that is
    not finite are not.
    """
    height, width = inverse_depth.shape
    if face_index.shape != inverse_depth.shape:
        raise ValueError("The two buffers must have the same shape.")
    for y in range(height):
        for x in range(width):
            inverse_depth[y, x] = 0
            face_index[y, x] = -1
    cx, cy = cx - NUDGE_X, cy - NUDGE_Y
    per_column, per_row = 1 / fx, 1 / fy
    for face, first, last in _faces_in_view(
        points, faces, fx, fy, cx, cy, height, width
    ):
        p, q, r, volume = edge_planes(points, faces, face)
        if not 0 < abs(volume) < np.inf:
            continue
        # Where a ray (u, v, 1) meets the face, 1 / z is linear in u and v.
        step = (p[0] + q[0] + r[0]) / volume * per_column
        by_v, middle = (p[1] + q[1] + r[1]) / volume, (p[2] + q[2] + r[2]) / volume
        p_slope, p_left, p_right = _edge(p, volume, fx, cx)
        q_slope, q_left, q_right = _edge(q, volume, fx, cx)
        r_slope, r_left, r_right = _edge(r, volume, fx, cx)
        for y in range(first, last):
            v = (y - cy) * per_row
            on_p, on_q, on_r = p_slope * v, q_slope * v, r_slope * v
            left = max(max(on_p + p_left, on_q + q_left), max(on_r + r_left, 0.0))
            right = min(min(on_p + p_right, on_q + q_right), min(on_r + r_right, width))
            start, stop = int(np.ceil(min(left, width))), int(np.ceil(max(right, 0.0)))
            near = middle + by_v * v + step * (start - cx)
            row = y * width
            fill_span(
                inverse_depth, face_index, row + start, row + stop, near, step, face
            )


@inline
def _faces_in_view(
    points: NDArray,
    faces: NDArray,
    fx: float,
    fy: float,
    cx: float,
    cy: float,
    height: int,
    width: int,
) -> NDArray:
    """List the faces whose box holds a pixel, each with its range of rows."""
    # The first column and row that are not before each point; -1 behind the camera.
    cells = np.empty((len(points), 2), np.int32)
    for index in range(len(points)):
        x, y, z = point_at(points, index)
        column, row = fx * x / z + cx, fy * y / z + cy
        column, row = (column if column > 0 else 0.0), (row if row > 0 else 0.0)
        cells[index, 0] = np.ceil(min(column, width))
        cells[index, 1] = np.ceil(min(row, height)) if z > 0 else -1
    found, count = np.empty((len(faces), 3), np.int32), np.uintp(0)
    for face in range(len(faces)):
        i, j = np.uintp(faces[face, 0]), np.uintp(faces[face, 1])
        k = np.uintp(faces[face, 2])
        first = min(cells[i, 1], cells[j, 1], cells[k, 1])
        last = max(cells[i, 1], cells[j, 1], cells[k, 1])
        is_wide = (cells[i, 0] != cells[j, 0]) | (cells[i, 0] != cells[k, 0])
        is_seen = (first < last) & (is_wide | (first < 0))
        # A face that crosses the camera's plane may reach any row.
        found[count, 0], found[count, 1] = face, max(first, 0)
        found[count, 2] = height if first < 0 else last
        count += np.uintp(is_seen)  # A branch here would be mispredicted often.
    return found[:count]


@inline
def edge_planes(
    points: NDArray, faces: NDArray, face: int
) -> tuple[Vector, Vector, Vector, float]:
    """Give the normals of the planes through the camera and each of a face's edges.

    The last value is the corners' triple product. Divided by it, they point inwards.
    """
    a = point_at(points, faces[np.uintp(face), 0])
    b = point_at(points, faces[np.uintp(face), 1])
    c = point_at(points, faces[np.uintp(face), 2])
    opposite_a = _cross(b, c)
    return opposite_a, _cross(c, a), _cross(a, b), dot(a, opposite_a)


@inline
def dot(a: Vector, b: Vector) -> float:
    """Give the scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def point_at(points: NDArray, index: int) -> Vector:
    """Give a row of `points` in double precision."""
    at = np.uintp(index)  # Unsigned indices spare numba its test for negative ones.
    x, y, z = points[at, 0], points[at, 1], points[at, 2]
    return np.float64(x), np.float64(y), np.float64(z)


@inline
def _cross(a: Vector, b: Vector) -> Vector:
    """Products of float32 are exact here, so two faces agree on their shared edge."""
    return (
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    )


@inline
def _edge(normal: Vector, volume: float, fx: float, cx: float) -> Vector:
    """Give an edge's column as a slope in v, and offsets as a left and a right bound.

    An edge bounds the face on one side only; its offset on the other is out of reach.
    """
    # A level edge is tilted by next to nothing, so that it is no special case.
    across = normal[0] if normal[0] != 0 else 1e-15 * (abs(normal[1]) + abs(normal[2]))
    scale = -fx / across
    offset = normal[2] * scale + cx
    is_left = across * volume > 0
    return (
        normal[1] * scale,
        (offset if is_left else -np.inf),
        (np.inf if is_left else offset),
    )
