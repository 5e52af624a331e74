"""The ways in which an object may be partly hidden: from one of twelve sides."""

import numpy as np
from numpy.typing import NDArray

SIDES = np.exp(-2j * np.pi * np.arange(12) / 12).astype(np.complex64)
#: The share of an object that is taken to show.
SHOWN = 0.7


def cut_lines(points: NDArray) -> NDArray:
    """Give, for each side, the line that leaves `SHOWN` of the points x + iy."""
    return np.sort(_depths(points))[:, int(SHOWN * len(points))]


def shown(points: NDArray, lines: NDArray) -> NDArray:
    """Weigh ``(..., n)`` points by 1 or 0 for each side, as ``(..., sides, n)``."""
    return (_depths(points) < lines[..., None]).astype(np.float32)


def _depths(points: NDArray) -> NDArray:
    return (points[..., None, :] * SIDES[:, None]).real
