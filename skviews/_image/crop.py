"""The object alone, centred and scaled, whatever its place, size and ground."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.compiled import kernel
from skviews._image.background import Background
from skviews._image.foreground import cut_out, resize_mask
from skviews._image.resampling import resample
from skviews._io.sources import NamedPicture

DEFAULT_SIZE = 96
DEFAULT_MARGIN = 0.02
#: Pixels with less than this share of full coverage do not count for the scale.
FAINT = 0.2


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


def crop_object(
    picture: NDArray,
    *,
    size: int = DEFAULT_SIZE,
    margin: float = DEFAULT_MARGIN,
    background: Background = "auto",
    mask: NDArray | None = None,
) -> Crop:
    """Cut the object out of one ``(h, w, c)`` picture, centred and scaled.

    Its centroid goes to the middle, and its farthest point `margin` times `size` inside
    the inscribed circle. Neither depends on roll, and the crop can be rolled without
    clipping. A `mask` of the picture's size takes the place of segmentation.
    """
    cutout = cut_out(picture, background, mask)
    centre, radius = _enclosing_circle(cutout.coverage)
    step = radius / (size * (0.5 - margin))
    x, y = centre - step * (size - 1) / 2

    def sample(planes: NDArray) -> NDArray:
        return np.rint(resample(planes, (x, y), step, (size, size))).astype(np.uint8)

    image = np.empty((size, size, min(picture.shape[2], 3)), np.uint8)
    paint = sample(cutout.paint)
    for channel in range(image.shape[2]):  # A grey object in RGB has one plane.
        image[..., channel] = paint[channel % len(paint)]
    coverage = sample(255 * cutout.coverage[None])[0]
    column, row = (centre + 0.5) * cutout.factor - 0.5 + (cutout.left, cutout.top)
    return Crop(
        image, coverage, (float(column), float(row)), 1 / (step * cutout.factor)
    )


def crop_picture(
    picture: NamedPicture, mask: ArrayLike | None = None, **options: Any
) -> Crop:
    """Do `crop_object` for a user's picture and mask.

    The mask is checked. It and the transform are in the picture's own pixels, even if
    its file was reduced on reading.
    """
    height, width = picture.pixels.shape[:2]
    if mask is not None:
        mask = resize_mask(check_mask(mask, picture), (height, width))
    crop = crop_object(picture.pixels, mask=mask, **options)
    zoom_x, zoom_y = picture.shape[1] / width, picture.shape[0] / height
    x, y = crop.centre
    centre = (x + 0.5) * zoom_x - 0.5, (y + 0.5) * zoom_y - 0.5
    zoom = max(picture.shape) / max(height, width)
    return replace(crop, centre=centre, scale=crop.scale / zoom)


def check_mask(mask: ArrayLike, picture: NamedPicture) -> NDArray:
    """Return a user's mask as ``(h, w)``, if it suits the picture."""
    mask = np.asarray(mask)
    if mask.shape not in (picture.shape, (*picture.shape, 1)):
        raise ValueError(
            f"The mask of {picture.name} has the shape {mask.shape}, but the picture "
            f"has {picture.shape}."
        )
    if mask.dtype.kind not in "biuf" or not 0 <= mask.min() <= mask.max() < np.inf:
        raise ValueError(
            f"The mask of {picture.name} must be boolean, or finite and not negative."
        )
    return mask.reshape(picture.shape)


def _enclosing_circle(coverage: NDArray) -> tuple[NDArray, float]:
    """Give the centroid (x, y) and the object's reach from it; the frame's if empty."""
    if not coverage.any():
        coverage = np.ones_like(coverage)
    x, y = _centroid(coverage)
    reaches = _reaches(coverage, x, y, FAINT * float(coverage.max()))
    return np.array([x, y]), float(reaches.max())


@kernel
def _centroid(coverage: NDArray) -> tuple[float, float]:
    area = across = down = np.float64(0)
    for y in range(len(coverage)):
        mass = moment = np.float32(0)
        for x in range(coverage.shape[1]):
            mass += coverage[y, x]
            moment += coverage[y, x] * np.float32(x)
        area, across, down = area + mass, across + moment, down + y * mass
    return float(across / area), float(down / area)


@kernel
def _reaches(coverage: NDArray, x0: float, y0: float, least: float) -> NDArray:
    """Give the greatest reach from (x0, y0) in each column, of pixels covered enough.

    An edge pixel reaches as far as it is covered, so the radius moves smoothly.
    """
    reaches = np.zeros(coverage.shape[1], np.float32)
    for y in range(len(coverage)):
        for x in range(len(reaches)):
            dx, dy = np.float32(x) - np.float32(x0), np.float32(y - y0)
            reach = np.sqrt(dx * dx + dy * dy) + coverage[y, x]
            counts = coverage[y, x] >= np.float32(least)
            reaches[x] = max(reaches[x], reach if counts else np.float32(0))
    return reaches
