"""The compiled loop that looks along each edge point's normal for the scene's edge."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews.recognizer._locating.scene import DIRECTION, RIDGE

F = np.float32
COSINE, SINE = DIRECTION.start, DIRECTION.start + 1
#: What is left of an edge's worth if the colour beside it is wrong.
MISCOLOURED = F(0.15)
#: The pixels that are read on either side of a point, half a reach apart.
N_STEPS = 4


@kernel
def probe(
    field: NDArray,
    points: NDArray,
    normals: NDArray,
    colours: NDArray,
    tolerances: NDArray,
    reaches: NDArray,
    insets: NDArray,
    out: NDArray,
) -> None:
    """Find edges that run the right way, with the right colour `insets` beyond them.

    For ``(sketches, n)`` points, `out` gets the distance to such edges within twice
    `reaches`, the worth of the best in 0..1, and the same regardless of colour.
    """
    bottom, right = F(field.shape[0] - 1), F(field.shape[1] - 1)
    one, half = F(1), F(0.5)
    for s in range(points.shape[0]):
        reach, inset = reaches[s], insets[s]
        for p in range(points.shape[1]):
            x, y = points[s, p].real, points[s, p].imag
            nx, ny = normals[s, p].real, normals[s, p].imag
            tolerance = F(3) * tolerances[s, p] * tolerances[s, p]
            total, moment, best, bare = F(1e-6), F(0), F(0), F(0)
            for k in range(-N_STEPS, N_STEPS + 1):
                u = np.rint(x + F(k) * half * reach * nx)
                v = np.rint(y + F(k) * half * reach * ny)
                if not (0 <= u <= right and 0 <= v <= bottom):
                    continue
                i, j = np.uint32(v), np.uint32(u)
                # The cosine of twice the angle between the edge's normal and ours.
                along = field[i, j, COSINE] * (nx * nx - ny * ny)
                along = max(along + field[i, j, SINE] * (nx + nx) * ny, F(0))
                distance = (u - x) * nx + (v - y) * ny
                far = half * distance / reach
                fit = along * along / (one + far * far)
                edge = field[i, j, RIDGE] * fit * fit
                # The pixel that should have the object's colour.
                i = np.uint32(min(max(v + inset * ny + half, F(0)), bottom))
                j = np.uint32(min(max(u + inset * nx + half, F(0)), right))
                error = tolerance
                for c in range(3):
                    difference = field[i, j, c] - colours[s, p, c]
                    error += difference * difference
                worth = edge * (MISCOLOURED + (one - MISCOLOURED) * tolerance / error)
                best, bare = max(best, worth), max(bare, edge)
                total += worth * worth
                moment += worth * worth * distance
            out[0, s, p], out[1, s, p], out[2, s, p] = moment / total, best, bare
