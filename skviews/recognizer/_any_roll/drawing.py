"""A compiled loop that draws edges into the cells of a square or a polar map."""

import math

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews.recognizer._any_roll.edges import IS_OUTLINE, NORMAL_X, NORMAL_Y, X, Y

F = np.float32

#: A cell holds the length of all edges and their doubled direction, then the length of
#: the outline and its direction. These are their weights.
GAINS = (1.1, 0.45, 0.45, 1.0, 0.7, 0.7)
CHANNELS = len(GAINS)
#: Lengths count by their square root from about this many cell widths up.
SOFTNESS = 0.6


def square_map(edges: NDArray, affine: NDArray, cells: int) -> NDArray:
    """Draw edges, moved by a 2 x 3 matrix into -1..1, as a flat vector."""
    out = np.zeros((cells, cells, CHANNELS), F)
    _draw(edges, affine * (cells / 2), False, out)
    return out.ravel()


def polar_map(edges: NDArray, affine: NDArray, rings: int, sectors: int) -> NDArray:
    """Draw edges, moved into the unit circle, with directions taken from the radius."""
    out = np.zeros((rings, sectors, CHANNELS), F)
    _draw(edges, affine * rings, True, out)
    return out


@kernel
def _draw(edges: NDArray, affine: NDArray, polar: bool, out: NDArray) -> None:
    """Share each edge among its four nearest cells, then soften every cell."""
    rows, columns, _ = out.shape
    a, b, c, d = affine[0, 0], affine[0, 1], affine[1, 0], affine[1, 1]
    for edge in edges:
        x = a * edge[X] + b * edge[Y] + affine[0, 2]
        y = c * edge[X] + d * edge[Y] + affine[1, 2]
        # A normal moves by the cofactors, so it keeps the length of its moved piece.
        u = d * edge[NORMAL_X] - c * edge[NORMAL_Y]
        v = a * edge[NORMAL_Y] - b * edge[NORMAL_X]
        length = math.sqrt(u * u + v * v) + 1e-9
        if polar:
            radius = math.sqrt(x * x + y * y) + 1e-9
            u, v = (u * x + v * y) / radius, (v * x - u * y) / radius
            row = radius - 0.5
            column = (math.atan2(y, x) / (2 * math.pi) + 0.5) * (columns - 1e-6)
        else:
            row = y + (rows - 1) / 2
            column = min(max(x + (columns - 1) / 2, 0.0), columns - 1.001)
        row = min(max(row, 0.0), rows - 1.001)
        top, left = np.uint32(row), np.uint32(column)
        cos, sin = (u * u - v * v) / length, 2 * u * v / length
        for i in range(top, top + 2):
            for j in range(left, left + 2):
                share = (1 - abs(row - i)) * (1 - abs(column - j))
                cell = out[i, j - columns if j >= columns else j]
                cell[0] += share * length
                cell[1] += share * cos
                cell[2] += share * sin
                share *= edge[IS_OUTLINE]
                cell[3] += share * length
                cell[4] += share * u
                cell[5] += share * v

    for cell in out.reshape(-1, CHANNELS):
        if cell[0] > 0:
            of_all = F(1) / np.sqrt(cell[0] + F(SOFTNESS))
            of_outline = F(1) / np.sqrt(cell[3] + F(SOFTNESS))
            for k in range(CHANNELS):
                cell[k] *= F(GAINS[k]) * (of_all if k < 3 else of_outline)
