"""One picture, and its figure and ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skviews._core.figure import cut_out
from skviews._core.ground import Background, flatten_alpha, ground_colour
from skviews._core.pictures import LUMA, is_tiny, to_float
from skviews.lcv._images.grid import Grid, Raster


@dataclass(eq=False)
class Picture:
    """One ``(h, w, c)`` picture, taken apart into figure and ground on demand."""

    pixels: NDArray
    background: Background = "auto"
    mask: NDArray | None = None

    @property
    def grid(self) -> Grid:
        return Grid.of(self.pixels.shape)

    @cached_property
    def opaque(self) -> NDArray:
        """The grey or RGB pixels, any alpha channel laid on the ground."""
        return flatten_alpha(self.pixels[None], self.background)[0]

    @cached_property
    def ground(self) -> NDArray:
        """The ``(c,)`` colour behind the object."""
        if is_tiny(self.pixels):
            return np.zeros(self.opaque.shape[-1], np.float32)
        return ground_colour(self.opaque[None], self.background)[0]

    def contrast(self, window: tuple[slice, ...] = ()) -> NDArray:
        """Give the ``(c, h, w)`` difference of each pixel from the ground."""
        planes = to_float(self.opaque[window].transpose(2, 0, 1))
        planes -= self.ground[:, None, None]
        return planes

    def coverage(self) -> NDArray:
        """Give the share of each pixel that the object covers; all, if none shows."""
        mask = self._find_mask() if self.mask is None else self.mask
        most = mask.max()
        if most == 0:
            return np.ones(mask.shape, np.float32)
        return np.divide(mask, most, dtype=np.float32)

    def _find_mask(self) -> NDArray:
        found = cut_out(self.pixels, self.background)
        coverage, factor = np.ascontiguousarray(found.coverage), found.factor
        if factor > 1 and coverage.size:
            first = complex(found.left, found.top) + (factor - 1) * (0.5 + 0.5j)
            window = Grid(self.grid.origin + first, factor, coverage.shape)
            return Raster(coverage[None], window).on(self.grid).planes[0]
        mask, (height, width) = np.zeros(self.grid.shape, np.float32), coverage.shape
        mask[found.top :, found.left :][:height, :width] = coverage
        return mask


def grey_planes(planes: NDArray) -> NDArray:
    """Reduce float ``(c, ...)`` grey or RGB planes to ``(1, ...)`` luminance."""
    return planes if len(planes) == 1 else np.tensordot(LUMA, planes, 1)[None]
