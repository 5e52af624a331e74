"""The compiled loop that finds which points lie behind a face."""

from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.rasterizer import dot, edge_planes, point_at

#: A face must be this much nearer to hide a point, so that none hides its own.
TOLERANCE = 2e-7


@kernel
def mark_hidden(
    corners: NDArray, faces: NDArray, points: NDArray, ranks: NDArray, hidden: NDArray
) -> None:
    """Set `hidden` for each of `points` that some face covers.

    `corners` and `points` are in the camera's frame. The points are in order of x / z,
    and `ranks` counts those to the left of each corner.
    """
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        first, last = (
            min(ranks[a], ranks[b], ranks[c]),
            max(ranks[a], ranks[b], ranks[c]),
        )
        if min(corners[a, 2], corners[b, 2], corners[c, 2]) <= 0:
            first, last = 0, len(points)
        if first == last:
            continue
        p, q, r, volume = edge_planes(corners, faces, face)
        for index in range(first, last):
            # The point as a sum of the corners; on the face, the weights add up to 1.
            point = point_at(points, index)
            u, v, w = (
                dot(p, point) / volume,
                dot(q, point) / volume,
                dot(r, point) / volume,
            )
            if u >= 0 and v >= 0 and w >= 0:
                hidden[index] |= (u + v + w - 1) * point[2] > TOLERANCE
