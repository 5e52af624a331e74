"""The compiled loops of the software renderer.

A buffer has four rows of samples for each row of pixels. A sample is one integer with
its nearness in the high bits and its grey level in the low byte, so the depth test is
a maximum, and 0 is the ground.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._core.triangles import pixel_range, row_span, top_down

#: How far each row's samples lie from the pixels' centres: OpenGL's rotated grid.
SHIFTS = (0.125, -0.375, 0.375, -0.125)
ROWS = len(SHIFTS)
#: The samples of nearness 0 and 1, with room for rounding at either end.
FARTHEST, NEAREST = 2.0**20, 2.0**31 - 2.0**20
DEPTH_RANGE = NEAREST - FARTHEST


@kernel
def draw_faces(
    points: NDArray, faces: NDArray, levels: NDArray, samples: NDArray
) -> None:
    """Keep the nearest face at each sample. `points` come from `Camera.project`."""
    height, width = samples.shape
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        a = points[0, i], points[1, i] * ROWS + (ROWS - 1) / 2
        b = points[0, j], points[1, j] * ROWS + (ROWS - 1) / 2
        c = points[0, k], points[1, k] * ROWS + (ROWS - 1) / 2
        top, middle, bottom = top_down(a, b, c)
        first, last = pixel_range(top[1], bottom[1], height)
        area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
        if first == last or abs(area) < 1e-9:
            continue
        at_a = FARTHEST + DEPTH_RANGE * points[2, i]
        to_b, to_c = points[2, j] - points[2, i], points[2, k] - points[2, i]
        per_x = DEPTH_RANGE * (to_b * (c[1] - a[1]) - to_c * (b[1] - a[1])) / area
        per_y = DEPTH_RANGE * (to_c * (b[0] - a[0]) - to_b * (c[0] - a[0])) / area
        # A steeper face is too thin to cover two samples of a row.
        step, level = int(min(max(per_x, -NEAREST), NEAREST)), np.int32(levels[face])
        for y in range(first, last):
            shift = SHIFTS[y % ROWS]
            start, stop = row_span(
                (top[0] - shift, top[1]),
                (middle[0] - shift, middle[1]),
                (bottom[0] - shift, bottom[1]),
                y,
                width,
            )
            near = int(at_a + per_x * (start + shift - a[0]) + per_y * (y - a[1]))
            # Unsigned indices spare numba its test for negative ones.
            for x in range(np.uintp(start), np.uintp(stop)):
                sample = np.int32(near & ~255 | level)
                samples[np.uintp(y), x] = max(samples[np.uintp(y), x], sample)
                near += step


@kernel
def resolve(samples: NDArray, ground: int, picture: NDArray, mask: NDArray) -> None:
    """Average each pixel's samples. The mask marks those at least half covered."""
    for y in range(picture.shape[0]):
        rows = samples[ROWS * y : ROWS * (y + 1)]
        for x in range(picture.shape[1]):
            total = bare = np.int32(0)
            for row in range(ROWS):
                total = np.int32(total + (rows[row, x] & 255))
                bare = np.int32(bare + (rows[row, x] == 0))
            picture[y, x] = np.int32(total + bare * ground + ROWS // 2) // ROWS
            mask[y, x] = bare <= ROWS // 2
