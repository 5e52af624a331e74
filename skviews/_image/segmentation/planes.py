"""Pictures as planes, the windows cut from them, and the filling of their gaps."""

import numpy as np
from numpy.typing import NDArray

from skviews._image.boxes import Window
from skviews._image.resampling import block_means
from skviews._image.segmentation.filters import double, halve


def to_planes(pixels: NDArray, factor: int = 1) -> NDArray:
    """Turn uint8 ``(h, w, c)`` pixels to planes, averaging blocks `factor` wide."""
    planes = block_means(pixels, factor)
    return planes if factor == 1 else np.rint(planes, out=planes)


def is_grey(planes: NDArray) -> bool:
    """Tell whether all planes are equal, as one alone is."""
    return all(np.array_equal(planes[0], other) for other in planes[1:])


def enlarge_window(window: Window, factor: int) -> Window:
    """Give the same box in a picture `factor` times as large."""
    rows, columns = (slice(s.start * factor, s.stop * factor) for s in window)
    return rows, columns


def within(planes: NDArray, window: Window) -> NDArray:
    """Cut a window from the last two axes, C-contiguous as the kernels want it."""
    return np.ascontiguousarray(planes[..., window[0], window[1]])


def inpaint(planes: NDArray, known: NDArray) -> NDArray:
    """Spread the `known` pixels smoothly over the whole frame; black if there is none.

    This is push-pull interpolation: halve until no gap is left, then fill the gaps of
    each level from the coarser one. Detail finer than four pixels is not kept.
    """
    weight = known.astype(np.float32)[None]
    half = np.concatenate([halve(planes * weight), halve(weight)])
    filled = _fill_gaps(4 * halve(half))
    return double(double(filled, *half.shape[1:]), *known.shape)


def _fill_gaps(sums: NDArray) -> NDArray:
    """Turn weighted sums, whose last plane is the weight, to colours everywhere."""
    weight = sums[-1]
    if weight.size == 1 or weight.min() >= 1:
        return sums[:-1] / np.maximum(weight, 1e-9)
    sums = sums / np.maximum(weight, 1)
    coarser = double(_fill_gaps(4 * halve(sums)), *weight.shape)
    return sums[:-1] + (1 - sums[-1]) * coarser
