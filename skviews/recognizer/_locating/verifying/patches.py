"""The part of a scene round a hypothesis, at about the size of a stored view."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from skviews._image.resampling import resample
from skviews.recognizer._locating.scene import Scene, octave_for

#: The ground that is kept round a box, in the patch's pixels.
MARGIN = 8
#: Up to this step a patch keeps the scene's own pixels, which resampling would blur.
SHARP = 1.25
#: A patch's pixel spans at most this many of the octave that it is sampled from.
MAX_SPAN = 4


@dataclass(frozen=True, eq=False)
class Patch:
    """Pixels on a grid whose cells are `step` pixels of the user's picture wide."""

    #: ``(1 or 3, h, w)``, with the frame's edge repeated beyond it.
    planes: NDArray
    #: ``(h, w)``: which pixels lie in the frame.
    framed: NDArray
    #: The (x, y) of the top left corner, as boxes are measured.
    corner: NDArray
    step: float
    #: The box that it was cut round, in its own pixels.
    box: NDArray

    @classmethod
    def around(cls, scene: Scene, box: NDArray, step: float) -> Self:
        """Cut round a box of `scene`, whose object is `step` times its view's size."""
        step = step if step > SHARP else 1.0
        first = np.floor(box[:2] - MARGIN * step)
        columns, rows = np.ceil((box[2:] - first) / step).astype(int) + MARGIN
        octave = int(octave_for(np.float64(step), MAX_SPAN))
        zoom = 2**octave
        origin = (first + 0.5) / zoom - 0.5
        pixels = _sample(scene.planes(octave), origin, step / zoom, (rows, columns))
        xs, ys = first[0] + step * np.arange(columns), first[1] + step * np.arange(rows)
        height, width = scene.shape
        framed = ((ys >= 0) & (ys < height))[:, None] & (xs >= 0) & (xs < width)
        corner = first + 0.5 - step / 2
        inner = (box - np.tile(corner, 2)) / step
        return cls(pixels, framed, scene.factor * corner, scene.factor * step, inner)

    def window(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """Give the rows and columns of a picture that lie within the patch."""
        end = self.corner + self.step * np.array(self.framed.shape[::-1])
        left, top = np.ceil(self.corner).astype(int).clip(0, shape[::-1]).tolist()
        right, bottom = np.floor(end).astype(int).clip(0, shape[::-1]).tolist()
        return slice(top, bottom), slice(left, right)

    def enlarge(self, plane: NDArray, shape: tuple[int, ...]) -> NDArray:
        """Give a plane of the patch as a mask in the pixels of its `window`."""
        rows, columns = self.window(shape)
        size = columns.stop - columns.start, rows.stop - rows.start
        if min(size) == 0:
            return np.zeros(size[::-1], bool)
        ends = np.array([[columns.start, rows.start], [columns.stop, rows.stop]])
        box = ((ends - self.corner) / self.step).clip(0, plane.shape[::-1])
        image = Image.fromarray(plane.astype(np.float32))
        resized = image.resize(size, Image.Resampling.BILINEAR, tuple(box.ravel()))
        return np.asarray(resized) >= 0.5


def _sample(
    planes: NDArray, origin: NDArray, step: float, shape: tuple[int, int]
) -> NDArray:
    """Resample part of large planes, whose edge pixels repeat outwards."""
    low = np.floor(origin - step).astype(int)
    high = np.ceil(origin + step * (np.array(shape[::-1]) + 1)).astype(int)
    x, y = (
        np.arange(start, stop).clip(0, size - 1)
        for start, stop, size in zip(low, high, planes.shape[:0:-1], strict=True)
    )
    part = np.ascontiguousarray(planes[:, y[:, None], x])
    return resample(part, tuple(origin - low), step, shape)
