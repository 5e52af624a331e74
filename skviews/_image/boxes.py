"""Boxes (x0, y0, x1, y1), whose pixels are ``picture[y0:y1, x0:x1]``."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: Rows, then columns.
Window = tuple[slice, slice]


def bounding_window(mask: NDArray, margin: int = 0) -> Window:
    """Give the box round a mask, with a margin; the whole frame if it is empty."""
    rows, columns = (_span(np.asarray(mask.any(axis)), margin) for axis in (1, 0))
    return rows, columns


def _span(occupied: NDArray, margin: int) -> slice:
    before, after = int(occupied.argmax()), int(occupied[::-1].argmax())
    return slice(max(before - margin, 0), len(occupied) - max(after - margin, 0))


def box_of(mask: NDArray) -> tuple[int, int, int, int]:
    """Give the smallest box that holds a mask."""
    rows, columns = bounding_window(mask)
    return int(columns.start), int(rows.start), int(columns.stop), int(rows.stop)


def box_iou(first: ArrayLike, second: ArrayLike) -> NDArray:
    """Give the intersection over union of ``(..., 4)`` boxes, which broadcast."""
    a, b = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(min=0).prod(axis=-1)
    area_a, area_b = ((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (a, b))
    return shared / np.maximum(area_a + area_b - shared, 1e-12)
