"""Pictures as planes, the windows cut from them, and the filling of their gaps."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from skviews._core.segmentation.filters import double, halve

#: Rows, then columns.
Window = tuple[slice, slice]


def to_planes(pixels: NDArray, factor: int = 1) -> NDArray:
    """Turn uint8 ``(h, w, c)`` pixels to planes, averaging blocks `factor` wide."""
    if factor > 1:
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        pixels = np.atleast_3d(np.asarray(image.reduce(factor)))
    return pixels.transpose(2, 0, 1).astype(np.float32, order="C")


def bounding_window(mask: NDArray, margin: int = 0) -> Window:
    """Give the box round a mask, with a margin; the whole frame if it is empty."""

    def span(occupied: NDArray) -> slice:
        start, stop = (
            int(occupied.argmax()),
            len(occupied) - int(occupied[::-1].argmax()),
        )
        return slice(max(start - margin, 0), min(stop + margin, len(occupied)))

    return span(mask.any(axis=1)), span(mask.any(axis=0))


def enlarge_window(window: Window, factor: int) -> Window:
    """Give the same box in a picture `factor` times as large."""
    rows, columns = (slice(s.start * factor, s.stop * factor) for s in window)
    return rows, columns


def within(planes: NDArray, window: Window) -> NDArray:
    """Cut a window from the last two axes, C-contiguous as the kernels want it."""
    return np.ascontiguousarray(planes[..., window[0], window[1]])


def inpaint(planes: NDArray, known: NDArray, n_halvings: int = 1) -> NDArray:
    """Spread the `known` pixels smoothly over the whole frame; black if there is none.

    This is push-pull interpolation: halve until no gap is left, then fill the gaps of
    each level from the level below. The finest `n_halvings` levels keep no detail.
    """
    level = np.empty((len(planes) + 1, *known.shape), np.float32)
    level[-1] = known
    np.multiply(planes, level[-1], out=level[:-1])
    levels = [level]
    while level[0].size > 1:
        level = halve(level)
        level /= np.maximum(level[-1], 0.25 if level[0].size > 1 else 1e-9)
        levels.append(level)
    filled = levels.pop()[:-1]
    while levels:
        level = levels.pop()
        filled = double(filled, *level.shape[1:])
        if len(levels) >= n_halvings:
            filled *= 1 - level[-1]
            filled += level[:-1]
    return filled
