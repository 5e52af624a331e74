"""Scan conversion: which pixels a triangle covers.

Pixel centres lie on whole coordinates. A centre exactly on an edge belongs to the
triangle below or to the right of it, so triangles that share an edge cover each pixel
once. Ranges are half-open and clipped to the frame, whatever the coordinates.
"""

import math

from skviews._core.compiled import inline

Point = tuple[float, float]


@inline
def top_down(a: Point, b: Point, c: Point) -> tuple[Point, Point, Point]:
    """Sort three (x, y) corners by y, as `row_span` wants them."""
    if b[1] < a[1]:
        a, b = b, a
    if c[1] < b[1]:
        b, c = c, b
    if b[1] < a[1]:
        a, b = b, a
    return a, b, c


@inline
def pixel_range(low: float, high: float, size: int) -> tuple[int, int]:
    """Give the pixels i of ``range(size)`` with ``low <= i < high``; none for NaN."""
    if not (low < high and low < size and high > 0):
        return 0, 0
    return math.ceil(max(low, 0.0)), math.ceil(min(high, size))


@inline
def row_span(
    top: Point, middle: Point, bottom: Point, y: int, width: int
) -> tuple[int, int]:
    """Give the columns covered in row `y`, one of ``pixel_range(top y, bottom y)``."""
    long_side = _crossing(top, bottom, y)
    start, end = (top, middle) if y < middle[1] else (middle, bottom)
    short_side = _crossing(start, end, y)
    if long_side < short_side:
        return pixel_range(long_side, short_side, width)
    return pixel_range(short_side, long_side, width)


@inline
def _crossing(start: Point, end: Point, y: int) -> float:
    return start[0] + (y - start[1]) * (end[0] - start[0]) / (end[1] - start[1])
