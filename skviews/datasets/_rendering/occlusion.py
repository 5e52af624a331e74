"""The compiled loop that finds which points lie behind a face."""

from numpy.typing import NDArray

from skviews._core.compiled import kernel

#: A face must be this much nearer to hide a point, so that none hides its own.
TOLERANCE = 1e-7


@kernel
def mark_hidden(
    corners: NDArray, faces: NDArray, points: NDArray, ranks: NDArray, hidden: NDArray
) -> None:
    """Set `hidden` for each of `points` that some face covers.

    `corners` and `points` come from `Camera.project`. The points are in order of x,
    and `ranks` counts those to the left of each corner.
    """
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        bx, by = corners[0, b] - corners[0, a], corners[1, b] - corners[1, a]
        cx, cy = corners[0, c] - corners[0, a], corners[1, c] - corners[1, a]
        to_b, to_c = corners[2, b] - corners[2, a], corners[2, c] - corners[2, a]
        area = bx * cy - cx * by
        if area == 0:
            continue
        beside = ranks[a], ranks[b], ranks[c]
        for point in range(min(beside), max(beside)):
            x, y = points[0, point] - corners[0, a], points[1, point] - corners[1, a]
            u, v = (x * cy - cx * y) / area, (bx * y - x * by) / area
            if u >= 0 and v >= 0 and u + v <= 1:
                nearness = corners[2, a] + u * to_b + v * to_c
                hidden[point] |= nearness > points[2, point] + TOLERANCE
