"""The picture to be explained, and where in it to start looking."""

import cmath
import math
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from skviews._image.segmentation.planes import Window
from skviews.lcv._coefficients import Placement
from skviews.lcv._images.grid import Raster
from skviews.lcv._images.picture import WHOLE, Picture, block_level, grey_planes
from skviews.lcv._images.pyramid import Pyramid, bounding_box
from skviews.lcv._pair import ViewPair

#: How far beyond a starting box the object may lie, as a share of its longer side.
BOX_MARGIN = 0.2


@dataclass(eq=False)
class Target:
    """A picture, with what the caller knows of the object's roll and box."""

    picture: Picture
    #: Whether it is compared in grey, because it or the basis views have no colour.
    grey: bool
    roll: float = 0.0
    box: NDArray | None = None
    robust: bool = False
    _levels: dict[float, Raster] = field(default_factory=dict, init=False)

    @property
    def cluttered(self) -> bool:
        """Whether anything but the object and a plain ground may show."""
        return self.robust or self.box is not None

    @property
    def rotation(self) -> complex:
        """The factor that rolls an upright view, counter-clockwise with y down."""
        return cmath.exp(-1j * math.radians(self.roll))

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(self.picture)

    @cached_property
    def ground(self) -> NDArray:
        return self._channels(self.picture.ground)

    def level(self, step: float) -> Raster:
        """Give the difference from the ground, on cells `step` pixels wide.

        It covers the frame, or the box and its surroundings.
        """
        if step not in self._levels:
            self._levels[step] = self._make_level(step)
        return self._levels[step]

    def turned(self, factor: complex) -> Self:
        """Give the same target, to be started from a roll further by this factor."""
        other = copy(self)  # It shares the levels.
        other.roll -= math.degrees(cmath.phase(factor))
        return other

    def box_centre_and_size(self) -> tuple[complex, complex]:
        """Give the box's centre and diagonal. Pixel i reaches from i to i + 1 in it."""
        assert self.box is not None
        low, high = complex(*self.box[:2]), complex(*self.box[2:])
        return self.picture.grid.origin + (low + high - (1 + 1j)) / 2, high - low

    def expected_placement(self, pair: ViewPair, fraction: float) -> Placement:
        """Roll the view `fraction` of the way along a pair, and fit it to any box."""
        if self.box is None:
            return Placement(self.rotation)
        boxes = [
            bounding_box(view.rim * self.rotation * pair._turn(end, fraction))
            for end, view in enumerate(pair._views)
        ]
        centre, size = (1 - fraction, fraction) @ np.array(boxes)
        wanted_centre, wanted_size = self.box_centre_and_size()
        zoom = abs(wanted_size) / abs(size)
        return Placement(zoom * self.rotation, wanted_centre - zoom * centre)

    def starting_placement(self, pair: ViewPair, fraction: float) -> Placement:
        """Align the moments of the silhouettes, unless the target's cannot be had."""
        if self.cluttered:
            return self.expected_placement(pair, fraction)
        moments = [(view.centre, view.radius) for view in pair._views]
        centre, radius = (1 - fraction, fraction) @ np.array(moments)
        factor = self.rotation * self.pyramid.radius / radius.real
        return Placement(factor, self.pyramid.centre - factor * centre)

    @cached_property
    def _window(self) -> Window:
        if self.box is None:
            return WHOLE
        margin = BOX_MARGIN * (self.box[2:] - self.box[:2]).max() + 4
        left, top = np.maximum(self.box[:2] - margin, 0).astype(int).tolist()
        right, bottom = np.ceil(self.box[2:] + margin).astype(int).tolist()
        return np.s_[top:bottom, left:right]

    def _make_level(self, step: float) -> Raster:
        grid = self.picture.grid.within(self._window)
        most = 2 ** block_level(grid.shape) if self.box is None else 1
        if step <= most and step == int(step):
            contrast = self.picture.contrast(self._window, int(step))
            return Raster(self._channels(contrast.planes), contrast.grid)
        return self.level(step / 2 if step >= 2 else 1).on(grid.coarser(step))

    def _channels(self, planes: NDArray) -> NDArray:
        return grey_planes(planes) if self.grey else planes


def local_ground(planes: NDArray, inside: NDArray) -> NDArray:
    """Keep ``(c, h, w)`` planes outside a template, and extend their colours under it.

    Only the template and a narrow rim then differ from this ground, so that clutter
    elsewhere costs nothing, and a template gains nothing by shrinking.
    """
    hidden = ndimage.binary_dilation(inside, iterations=2)
    if hidden.all():
        return np.zeros_like(planes)
    nearest = ndimage.distance_transform_edt(
        hidden, return_distances=False, return_indices=True
    )
    painted = ndimage.uniform_filter(planes[:, nearest[0], nearest[1]], (1, 3, 3))
    return np.ascontiguousarray(np.where(hidden, painted, planes))
