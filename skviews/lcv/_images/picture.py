"""One picture, and its figure and ground."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skviews._image.background import Background, background_color, flatten_alpha
from skviews._image.borders import fill_borders
from skviews._image.boxes import Window, bounding_window
from skviews._image.foreground import Cutout, cut_out
from skviews._image.resampling import block_means
from skviews._io.pictures import LUMA, is_tiny, white_level
from skviews.lcv._images.grid import Grid, Raster

#: What is large is first averaged in blocks, as long as this many remain along it.
LEAST_BLOCKS = 160
WHOLE: Window = slice(None), slice(None)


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
        return flatten_alpha(fill_borders(self.pixels[None]), self.background)[0]

    @cached_property
    def ground(self) -> NDArray:
        """The ``(c,)`` colour behind the object."""
        if is_tiny(self.pixels):
            return np.zeros(self.opaque.shape[-1], np.float32)
        return background_color(self.opaque[None], self.background)[0]

    @cached_property
    def extent(self) -> Window:
        """The rows and columns that hold the object; all, if none shows."""
        if self.mask is not None:
            return bounding_window(self.mask > 0)
        found = self._cutout
        height, width = np.multiply(found.alpha.shape, found.factor).tolist()
        return self.grid.clip(
            np.s_[found.top : found.top + height, found.left : found.left + width]
        )

    def contrast(self, window: Window = WHOLE, factor: int = 1) -> Raster:
        """Give a window's difference from the ground, in blocks `factor` wide."""
        planes = block_means(self.opaque[window], factor)
        planes /= np.float32(white_level(self.opaque.dtype))
        planes -= self.ground[:, None, None]
        return Raster(planes, self.grid.within(window).coarser(factor))

    def coverage(self, window: Window, factor: int) -> NDArray:
        """Give the object's share of the same blocks; all of each, if none shows.

        The window must hold the object's whole `extent`.
        """
        grid = self.grid.within(window).coarser(factor)
        if self.mask is not None:
            shares = block_means(self.mask[window][..., None], factor)[0]
            most = self.mask[window].max()
        else:
            found = self._cutout
            own = self.grid.within(self.extent).coarser(found.factor)
            shares = Raster(found.alpha[None], own).on(grid).planes[0]
            most = found.alpha.max()
        return shares / np.float32(most) if most else np.ones(grid.shape, np.float32)

    @cached_property
    def _cutout(self) -> Cutout:
        return cut_out(self.pixels, self.background)


def block_level(shape: tuple[int, ...]) -> int:
    """Give the coarsest level that is averaged straight from pixels of this shape."""
    return max(0, int(math.log2(max(shape) / LEAST_BLOCKS)))


def grey_planes(planes: NDArray) -> NDArray:
    """Reduce float ``(c, ...)`` grey or RGB planes to ``(1, ...)`` luminance."""
    return planes if len(planes) == 1 else np.tensordot(LUMA, planes, 1)[None]
