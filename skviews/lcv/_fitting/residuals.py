"""Compiled loops over the n pixels that a template covers: misfit and its slopes.

A template of colour-times-coverage P and coverage A explains a target T on a ground G
as ``T = gain * P + offset * A + (1 - A) * G``.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel

#: The grid is cut into this many blocks a side, to see how far errors are correlated.
BLOCKS_PER_SIDE = 8


@kernel
def blend(
    first: NDArray,
    second: NDArray,
    weight: float,
    pixels: NDArray,
    contrast: NDArray,
    ground: NDArray,
) -> NDArray:
    """Give the ``(4, c, n)`` rows P, A, T - (1 - A) G, and T - G.

    `contrast`, which is T - G, and `ground` are ``(c, h * w)``.
    """
    channels, n, share = len(contrast), len(pixels), np.float32(weight)
    rows = np.empty((4, channels, n), np.float32)
    for c in range(channels):
        for i in range(n):
            cover = first[channels, i] + share * (
                second[channels, i] - first[channels, i]
            )
            seen = contrast[c, pixels[i]]
            rows[0, c, i] = first[c, i] + share * (second[c, i] - first[c, i])
            rows[1, c, i] = cover
            rows[2, c, i] = seen + cover * ground[c, pixels[i]]
            rows[3, c, i] = seen
    return rows


@kernel
def brightness_moments(rows: NDArray) -> tuple[float, float, float, float, float]:
    """Give the sums PP, PA, AA, PT and AT over the ``(4, m)`` rows of `blend`."""
    pp = pa = aa = pt = at = np.float32(0)
    for i in range(rows.shape[1]):
        paint, cover, target = rows[0, i], rows[1, i], rows[2, i]
        pp += paint * paint
        pa += paint * cover
        aa += cover * cover
        pt += paint * target
        at += cover * target
    return float(pp), float(pa), float(aa), float(pt), float(at)


@kernel
def misfit(rows: NDArray, gain: float, offset: float) -> tuple[NDArray, float]:
    """Give the residuals of ``(4, m)`` rows, and the sum of squares they remove."""
    residuals, explained = np.empty(rows.shape[1], np.float32), 0.0
    scale, lift = np.float32(gain), np.float32(offset)
    for i in range(len(residuals)):
        residual = rows[2, i] - scale * rows[0, i] - lift * rows[1, i]
        residuals[i] = residual
        explained += np.float64(rows[3, i]) ** 2 - np.float64(residual) ** 2
    return residuals, explained


@kernel
def slopes(
    backdrop: NDArray, model: NDArray, pixels: NDArray, residuals: NDArray
) -> tuple[NDArray, float]:
    """Differentiate ``(c, h, w)`` `backdrop` plus the ``(c, n)`` `model` at `pixels`.

    Return the ``(2, c, n)`` slopes along x and y, and the variance that independent
    noise would need to pull a block of cells as hard as the `residuals` do.
    """
    channels, height, width = backdrop.shape
    n, half = len(pixels), np.float32(0.5)
    found = np.empty((2, channels, n), np.float32)
    pulls = np.zeros((2, BLOCKS_PER_SIDE * BLOCKS_PER_SIDE))
    block, stiffness = np.float32(BLOCKS_PER_SIDE / max(height, width)), 1e-12
    row = np.uint32(width)
    for c in range(channels):
        plane = backdrop[c].flatten()
        for i in range(n):
            plane[pixels[i]] += model[c, i]
        for i in range(n):
            at = np.int64(pixels[i])
            y = np.int64(np.uint32(pixels[i] // row))
            x = at - y * width
            dx = half * (
                plane[np.uint64(at + (x < width - 1))] - plane[np.uint64(at - (x > 0))]
            )
            dy = half * (
                plane[np.uint64(at + width * (y < height - 1))]
                - plane[np.uint64(at - width * (y > 0))]
            )
            found[0, c, i], found[1, c, i] = dx, dy
            cell = np.uint64(int(y * block) * BLOCKS_PER_SIDE + int(x * block))
            pulls[0, cell] += dx * residuals[c, i]
            pulls[1, cell] += dy * residuals[c, i]
            stiffness += dx * dx + dy * dy
    total = 0.0
    for i in range(pulls.shape[1]):
        total += pulls[0, i] ** 2 + pulls[1, i] ** 2
    return found, total / stiffness
