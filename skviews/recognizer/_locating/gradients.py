"""The strength and direction of edges in ``(c, h, w)`` planes of levels 0..255."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._image.segmentation.filters import dilate

F = np.float32
#: A change of hue counts this many times as much as one of brightness.
CHROMA = 1.7
#: The gradient, in levels a pixel, below which a picture is flat.
FLOOR = 1.1


class Edges(NamedTuple):
    """A picture's gradient, squared in two ways and averaged over its planes."""

    #: Its squared length.
    energy: NDArray
    #: Its square as a complex number. That doubles the angle, so an edge is the same
    #: whichever side is brighter, as an outline on an unknown ground must be.
    square: NDArray


def gradient(plane: NDArray) -> NDArray:
    """Give Scharr's gradient of one plane as x + iy, in levels a pixel."""
    padded = np.empty(np.add(plane.shape, 2), F)
    padded[1:-1, 1:-1], padded[0, 1:-1], padded[-1, 1:-1] = plane, plane[0], plane[-1]
    padded[:, 0], padded[:, -1] = padded[:, 1], padded[:, -2]
    slopes = np.empty(plane.shape, np.complex64)
    _scharr(padded, slopes.view(F))
    return slopes


def measure_edges(planes: NDArray) -> Edges:
    """Measure the edges of brightness and of hue at each pixel."""
    grey = F(CHROMA - 1) * planes.mean(axis=0)
    energy, square = np.zeros(grey.shape, F), np.zeros(grey.shape, np.complex64)
    for plane in planes:
        slopes = gradient(F(CHROMA) * plane - grey)
        energy += squared(slopes)
        square += np.square(slopes, out=slopes)
    energy /= len(planes)
    square *= F(1 / len(planes))
    return Edges(energy, square)


def erode(cover: NDArray) -> NDArray:
    """Give the part of a coverage that the slope of its outline does not reach."""
    return 1 - dilate(1 - cover)


def squared(vectors: NDArray) -> NDArray:
    """Give the squared lengths of complex numbers."""
    return np.square(vectors.real) + np.square(vectors.imag)


@kernel
def _scharr(padded: NDArray, out: NDArray) -> None:
    side, middle = F(3 / 32), F(10 / 32)
    for y in range(out.shape[0]):
        above, row, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(out.shape[1] // 2):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            across, down = row[x + 2] - row[x], below[x + 1] - above[x + 1]
            out[y, 2 * x] = side * (falling + rising) + middle * across
            out[y, 2 * x + 1] = side * (falling - rising) + middle * down
