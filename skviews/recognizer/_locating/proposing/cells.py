"""The coarse description of a window: edge channels, averaged over a grid of cells."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from skviews._image.resampling import resample
from skviews.recognizer._locating.gradients import FLOOR

#: A window is this many cells across, as is a stored view.
CELLS = 12
#: The multiples of an edge's angle whose cosine and sine are channels.
HARMONICS = np.array([2, 4, 6])
#: The mean strength of the edges in clutter.
ROUGHNESS = 0.8


def edge_channels(energy: NDArray, square: NDArray) -> NDArray:
    """Give planes of roughness and of `HARMONICS`, alike for all clear edges."""
    channels = np.empty((1 + 2 * len(HARMONICS), *energy.shape), np.float32)
    strength = np.divide(energy, energy + FLOOR**2, out=channels[0])
    direction = square * (1 / (energy + 1e-6))
    harmonic = direction * strength
    for cosine, sine in zip(channels[1::2], channels[2::2], strict=True):
        cosine[:], sine[:] = harmonic.real, harmonic.imag
        harmonic *= direction
    channels[0] -= ROUGHNESS
    return channels


def pool(channels: NDArray, cell: float) -> NDArray:
    """Average ``(c, h, w)`` planes in squares `cell` pixels wide, to ``(h, w, c)``."""
    rows, columns = (max(round(side / cell), 1) for side in channels.shape[1:])
    start = (cell - 1) / 2
    return resample(channels, (start, start), cell, (rows, columns)).transpose(1, 2, 0)


def windows(cells: NDArray) -> NDArray:
    """View ``(h, w, c)`` cells as ``(rows, columns, CELLS, CELLS * c)`` windows."""
    height, _, depth = cells.shape
    rows = cells.reshape(height, -1)
    return sliding_window_view(rows, (CELLS, CELLS * depth))[:, ::depth]
