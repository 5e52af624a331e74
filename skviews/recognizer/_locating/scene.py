"""The picture to be searched, in octaves that are worked out when first needed."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._image.background import flatten_alpha
from skviews._image.segmentation.filters import dilate, halve
from skviews._image.segmentation.planes import is_grey, to_planes
from skviews._io.pictures import to_uint8
from skviews.recognizer._locating.gradients import FLOOR, Edges, measure_edges

#: A view's pixel spans at most this many of the octave that it is aligned in.
MAX_STEP = 1.7
#: The entries of `Scene.field` for a pixel: its colour, how near it is to the crest of
#: an edge, and the cosine and sine of twice that edge's angle.
COLOUR, RIDGE, DIRECTION = slice(0, 3), 3, slice(4, 6)


def octave_for(size: Any, most: float) -> Any:
    """Give the first octave in which `size` pixels have shrunk to `most` or fewer."""
    return np.ceil(np.log2(size / most)).clip(0).astype(int)


class Scene:
    """``(h, w, c)`` pixels, reduced by `factor` so that no more is kept than is used.

    A place is x + iy in the reduced pixels, from the centre of the first.
    """

    def __init__(self, pixels: NDArray, factor: int) -> None:
        self.full_shape, self.factor = pixels.shape[:2], factor
        if pixels.shape[2] == 4:
            pixels = _without_alpha(pixels)
        planes = to_planes(to_uint8(pixels), factor)
        self.is_grey = is_grey(planes)
        self._planes = [planes[:1] if self.is_grey else planes]
        self._edges: dict[int, Edges] = {}
        self._fields: dict[int, NDArray] = {}

    @property
    def shape(self) -> tuple[int, ...]:
        return self._planes[0].shape[1:]

    def planes(self, octave: int) -> NDArray:
        """Give ``(1 or 3, h, w)`` levels, halved in size `octave` times."""
        while len(self._planes) <= octave:
            self._planes.append(halve(self._planes[-1]))
        return self._planes[octave]

    def edges(self, octave: int) -> Edges:
        if octave not in self._edges:
            self._edges[octave] = measure_edges(self.planes(octave))
        return self._edges[octave]

    def field(self, octave: int) -> NDArray:
        """Give ``(h, w, 6)``: all that alignment reads of a pixel, side by side."""
        if octave not in self._fields:
            energy, square = self.edges(octave)
            field = np.empty((*energy.shape, DIRECTION.stop), np.float32)
            field[..., COLOUR] = self.planes(octave).transpose(1, 2, 0)
            field[..., RIDGE] = energy / (dilate(energy) + 4 * FLOOR**2)
            direction = field[..., DIRECTION].view(np.complex64)[..., 0]
            np.multiply(square, 1 / (energy + 1e-6), out=direction)
            self._fields[octave] = field
        return self._fields[octave]


def _without_alpha(pixels: NDArray) -> NDArray:
    """Lay a picture on white, in bands, as floats of all of it would take much room."""
    bands = np.array_split(pixels, min(math.ceil(pixels.size / 2**22), len(pixels)))
    return np.vstack([to_uint8(flatten_alpha(b[None], "white")[0]) for b in bands])
