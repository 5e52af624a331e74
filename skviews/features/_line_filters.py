"""The oriented low-pass filters k1..k4, and convolution with them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.compiled import kernel

N_FILTERS = 4
#: The filters' standard deviation along their line, as a share of the picture's side.
SPREAD = 3 / 16


def line_filters(resolution: int) -> NDArray:
    """Make Gaussians along a row, a column and the falling and rising diagonals."""
    spread = SPREAD * resolution
    radius = int(2 * spread)
    steps = np.arange(-radius, radius + 1)
    filters = np.zeros((N_FILTERS, len(steps), len(steps)), np.float32)
    for taps, (dy, dx) in zip(filters, [(0, 1), (1, 0), (1, 1), (-1, 1)], strict=True):
        weights = np.exp(-0.5 * (steps * np.hypot(dy, dx) / spread) ** 2)
        taps[radius + dy * steps, radius + dx * steps] = weights / weights.sum()
    return filters


def check_filters(kernels: Sequence[ArrayLike]) -> NDArray:
    """Centre the user's four kernels in one square of odd side."""
    arrays = [np.asarray(each, dtype=np.float32) for each in kernels]
    if len(arrays) != N_FILTERS or not all(
        each.ndim == 2 and each.size and np.isfinite(each).all() for each in arrays
    ):
        raise ValueError("filters must be True, False, or four finite 2-D kernels.")
    radius = max(max(each.shape) for each in arrays) // 2
    filters = np.zeros((N_FILTERS, 2 * radius + 1, 2 * radius + 1), np.float32)
    for taps, each in zip(filters, arrays, strict=True):
        top, left = radius - np.array(each.shape) // 2
        taps[top : top + each.shape[0], left : left + each.shape[1]] = each
    return filters


def convolve(images: NDArray, filters: NDArray) -> NDArray:
    """Equation 1: convolve r0..r4, zero outside, with k1..k4 to give v1..v4.

    The images are ``(n, m, r, r)``, and the result is ``(n, filters, m, r, r)``.
    """
    n, m, side, _ = images.shape
    radius = filters.shape[1] // 2
    # With the m images innermost and a gap between rows, a tap is one long shift.
    stride = side + radius
    padded = np.zeros((n, side + 2 * radius + 1, stride, m), np.float32)
    padded[:, radius : radius + side, radius:] = images.transpose(0, 2, 3, 1)
    which, y, x = np.nonzero(filters[:, ::-1, ::-1])
    weights = filters[which, -1 - y, -1 - x]
    out = np.empty((n, len(filters), m, side, side), np.float32)
    _sum_shifts(
        padded.reshape(n, -1), stride, which, (y * stride + x) * m, weights, out
    )
    return out


@kernel
def _sum_shifts(
    flat: NDArray,
    stride: int,
    which: NDArray,
    shifts: NDArray,
    weights: NDArray,
    out: NDArray,
) -> None:
    n, n_filters, m, side, _ = out.shape
    for i in range(n):
        totals = np.zeros((n_filters, side * stride * m), np.float32)
        for tap in range(len(which)):
            total, source = totals[which[tap]], flat[i, shifts[tap] :]
            weight = weights[tap]
            for j in range(len(total)):
                total[j] += weight * source[j]
        for k in range(n_filters):
            for image in range(m):
                for y in range(side):
                    row, total = (
                        out[i, k, image, y],
                        totals[k, y * stride * m + image :],
                    )
                    for x in range(side):
                        row[x] = total[x * m]
