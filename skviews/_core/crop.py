"""The object alone, centred and scaled, whatever its place, size and ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.figure import figure_mask
from skviews._core.ground import Background
from skviews._core.pictures import to_uint8
from skviews._core.resampling import resample

DEFAULT_SIZE = 96
DEFAULT_MARGIN = 0.02


@dataclass(frozen=True)
class Crop:
    """An object cut out of a picture, and where it came from."""

    #: ``(size, size, 1 or 3)`` uint8: the object on black, times its coverage.
    image: NDArray
    #: ``(size, size)`` uint8: how much of each pixel the object covers, 0 to 255.
    mask: NDArray
    #: The (x, y) in the picture that lies at the middle of the crop.
    centre: tuple[float, float]
    #: Pixels of the crop to one pixel of the picture.
    scale: float

    def to_crop(self, points: ArrayLike) -> NDArray:
        """Map ``(..., 2)`` points (x, y) from the picture to the crop."""
        return np.subtract(points, self.centre) * self.scale + (len(self.mask) - 1) / 2

    def to_picture(self, points: ArrayLike) -> NDArray:
        """Map ``(..., 2)`` points (x, y) from the crop to the picture."""
        return np.subtract(points, (len(self.mask) - 1) / 2) / self.scale + self.centre


def crop_object(
    picture: NDArray,
    *,
    size: int = DEFAULT_SIZE,
    margin: float = DEFAULT_MARGIN,
    background: Background = "auto",
    mask: NDArray | None = None,
) -> Crop:
    """Cut the object out of one ``(h, w, c)`` picture."""
    mask = figure_mask(picture, background) if mask is None else mask > 0
    y, x = np.nonzero(mask if mask.any() else ~mask)
    centre = x.mean(), y.mean()
    radius = np.hypot(x - centre[0], y - centre[1]).max() + 0.5
    scale = size * (0.5 - margin) / radius
    paint = np.moveaxis(to_uint8(picture)[..., :3], -1, 0) * mask
    layers = np.ascontiguousarray([*paint, 255 * mask], dtype=np.float32)
    origin = np.subtract(centre, (size - 1) / 2 / scale)
    planes = np.rint(resample(layers, origin, 1 / scale, (size, size))).astype(np.uint8)
    return Crop(np.moveaxis(planes[:-1], 0, -1).copy(), planes[-1], centre, scale)
