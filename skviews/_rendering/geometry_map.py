"""Geometry maps: the one form in which a photo and a mesh are compared.

A map is ``(h, w, 6)`` float32. A mesh's is rendered, and a photo's is estimated.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering import edges as columns
from skviews._rendering.shapes import BACKGROUND, Buffers

F = np.float32

#: The channels: the share of a pixel that the object covers; the x and y of its
#: normal, times that; the length of edge in the pixel; and that length times the
#: cosine and sine of twice the angle of the edge's normal.
MASK, NORMAL_X, NORMAL_Y, EDGE, EDGE_COS, EDGE_SIN = range(6)
N_CHANNELS = 6


@kernel
def draw_map(buffers: Buffers, edges: NDArray, reduction: int) -> NDArray:
    """Draw a render and its edges, with `reduction` of its pixels to a map's side."""
    faces, planes = buffers.faces, buffers.planes
    height, width = faces.shape[0] // reduction, faces.shape[1] // reduction
    out, share = np.zeros((height, width, N_CHANNELS), F), F(1 / reduction**2)
    for y in range(height * reduction):
        line, seen = out[y // reduction], faces[y]
        for x in range(np.uintp(width)):
            for k in range(np.uintp(reduction)):
                face = seen[x * np.uintp(reduction) + k]
                if face != BACKGROUND:
                    line[x, MASK] += share
                    line[x, NORMAL_X] += share * planes[np.uintp(face), 0]
                    line[x, NORMAL_Y] += share * planes[np.uintp(face), 1]
    for row in range(len(edges)):
        u = (edges[row, columns.X] + F(0.5)) / F(reduction) - F(0.5)
        v = (edges[row, columns.Y] + F(0.5)) / F(reduction) - F(0.5)
        nx, ny = edges[row, columns.NORMAL_X], edges[row, columns.NORMAL_Y]
        length = edges[row, columns.WEIGHT] / F(reduction)
        for i in range(int(v), min(int(v) + 2, height)):
            for j in range(int(u), min(int(u) + 2, width)):
                part = length * (F(1) - abs(v - F(i))) * (F(1) - abs(u - F(j)))
                out[i, j, EDGE] += part
                out[i, j, EDGE_COS] += part * (nx * nx - ny * ny)
                out[i, j, EDGE_SIN] += part * F(2) * nx * ny
    return out
