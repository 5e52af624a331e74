"""The edges of a rendered shape, which no light changes.

They lie between neighbouring pixels whose depths, normals or colours differ. Working
on pixels asks nothing of a mesh's topology, so parts may overlap or leave gaps.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering.shapes import BACKGROUND, Buffers

F: Any = np.float32

#: The columns of `find_edges`. The normal points away from the nearer side, the weight
#: is length times strength, and the 3-D point is in the camera's frame.
X, Y, NORMAL_X, NORMAL_Y, WEIGHT, IS_SILHOUETTE, POINT = range(7)
N_COLUMNS = POINT + 3
#: Faces meet in no edge up to the first angle, which passes a 16-sided cylinder, and in
#: a full edge from the second.
SMOOTH, SHARP = math.cos(math.radians(24)), math.cos(math.radians(36))
#: The step in depth, in radii, and the step in colour that make a full edge.
DEPTH_STEP, COLOR_STEP = 0.03, 0.3


@kernel
def find_edges(buffers: Buffers, colors: NDArray, intrinsics: NDArray) -> NDArray:
    """Give a row for each pixel's length of visible edge."""
    faces = buffers.faces
    height, width = faces.shape
    rays = _rays(intrinsics, height, width)
    edges, n = np.empty((2 * faces.size, N_COLUMNS), F), 0
    for dy in range(2):
        dx = 1 - dy
        for y in range(1, height - 1 - dy):
            here, there = faces[y], faces[y + dy, dx:]
            for x in range(np.uintp(1), np.uintp(width - 1 - dx)):
                if here[x] != there[x]:
                    n += _add_edge(buffers, colors, rays, y, int(x), dy, edges, n)
    return edges[:n]


@inline
def _rays(intrinsics: NDArray, height: int, width: int) -> NDArray:
    """Give x / z for each column, and y / z for each row."""
    rays = np.empty((2, max(height, width)), F)
    for axis in range(2):
        for i in range(rays.shape[1]):
            rays[axis, i] = (i - intrinsics[2 + axis]) / intrinsics[axis]
    return rays


@inline
def _add_edge(
    buffers: Buffers,
    colors: NDArray,
    rays: NDArray,
    y: int,
    x: int,
    dy: int,
    edges: NDArray,
    row: int,
) -> int:
    """Write the edge between a pixel and the next, and tell whether there is one."""
    faces, inverse_depth, planes = buffers
    dx = 1 - dy
    a, b = faces[y, x], faces[y + dy, x + dx]
    near_a, near_b = inverse_depth[y, x], inverse_depth[y + dy, x + dx]
    nearest = max(near_a, near_b)
    strength, is_silhouette = F(1), min(a, b) == BACKGROUND
    if not is_silhouette:
        # Faces that join have planes that cross between the two pixels.
        gap_a = near_a - _on_plane(planes, b, rays[0, x], rays[1, y])
        gap_b = _on_plane(planes, a, rays[0, x + dx], rays[1, y + dy]) - near_b
        step = min(abs(gap_a), abs(gap_b)) * (gap_a * gap_b > 0) / nearest**2
        strength = max(
            F(2 / DEPTH_STEP) * step - F(1),
            (F(SMOOTH) - _cosine(planes, a, b)) / F(SMOOTH - SHARP),
            F(2 / COLOR_STEP) * _color_step(colors, a, b) - F(1),
        )
        if strength <= 0:
            return 0
    # The slope is how far the crossing moves between the lines on either side.
    slope = F(0)
    for across in (-1, 1):
        for along in range(-1, 3):
            i, j = y + along * dy + across * dx, x + along * dx + across * dy
            if i >= len(faces) or j >= faces.shape[1]:
                continue
            face = faces[i, j]
            if is_silhouette:
                is_a = (face == BACKGROUND) == (a == BACKGROUND)
            elif face in (a, b):
                is_a = face == a
            elif face == BACKGROUND:
                is_a = near_a < near_b
            else:
                u, v, near = rays[0, j], rays[1, i], inverse_depth[i, j]
                is_a = _unlike(planes, colors, face, a, u, v, near) < _unlike(
                    planes, colors, face, b, u, v, near
                )
            slope += F(0.5) * across * is_a
    if abs(slope) > 1:  # The scan in the other direction finds this edge.
        return 0
    length = np.sqrt(F(1) + slope * slope)
    outwards = (F(1) if near_a > near_b else F(-1)) / length
    edges[row, X], edges[row, Y] = x + dx / 2, y + dy / 2
    edges[row, NORMAL_X] = outwards * (dx - slope * dy)
    edges[row, NORMAL_Y] = outwards * (dy - slope * dx)
    edges[row, WEIGHT] = min(strength, 1) * length / (2 if abs(slope) == 1 else 1)
    edges[row, IS_SILHOUETTE] = is_silhouette
    edges[row, POINT] = (rays[0, x] + rays[0, x + dx]) / (2 * nearest)
    edges[row, POINT + 1] = (rays[1, y] + rays[1, y + dy]) / (2 * nearest)
    edges[row, POINT + 2] = 1 / nearest
    return 1


@inline
def _on_plane(planes: NDArray, face: int, u: float, v: float) -> float:
    """Give the inverse depth at which a ray meets a face's plane."""
    i = np.uintp(face)
    return (planes[i, 0] * u + planes[i, 1] * v + planes[i, 2]) * planes[i, 3]


@inline
def _cosine(planes: NDArray, a: int, b: int) -> float:
    i, j = np.uintp(a), np.uintp(b)
    along_x, along_y = planes[i, 0] * planes[j, 0], planes[i, 1] * planes[j, 1]
    return along_x + along_y + planes[i, 2] * planes[j, 2]


@inline
def _color_step(colors: NDArray, a: int, b: int) -> float:
    i, j = np.uintp(a), np.uintp(b)
    red, green = abs(colors[i, 0] - colors[j, 0]), abs(colors[i, 1] - colors[j, 1])
    return max(red, green, abs(colors[i, 2] - colors[j, 2]))


@kernel
def _unlike(
    planes: NDArray,
    colors: NDArray,
    face: int,
    other: int,
    u: float,
    v: float,
    inverse_depth: float,
) -> float:
    """Measure how far a pixel of `face` is from continuing the `other` face."""
    step = abs(inverse_depth - _on_plane(planes, other, u, v)) / inverse_depth**2
    turn = F(1) - _cosine(planes, face, other)
    return min(step * F(4), F(1)) + turn + _color_step(colors, face, other)
