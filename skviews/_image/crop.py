"""The object alone, centred and scaled, whatever its place, size and background."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.compiled import inline, kernel
from skviews._image.background import Background
from skviews._image.foreground import cut_out, resize_mask
from skviews._image.resampling import sample_grid
from skviews._io.sources import NamedPicture

DEFAULT_SIZE = 96
DEFAULT_MARGIN = 0.02
#: Pixels with less than this share of full alpha do not count for the scale.
FAINT = 0.2


@dataclass(frozen=True)
class Crop:
    """An object cut out of a picture, and where it came from."""

    #: ``(size, size, 1 or 3)`` uint8: the object on black, times its alpha.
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
    centre, radius = _enclosing_circle(cutout.alpha)
    step = radius / (size * (0.5 - margin))
    grid = centre - step * (size - 1) / 2, step, (size, size)
    image = sample_grid(cutout.color, *grid)
    if image.shape[2] < min(picture.shape[2], 3):  # A grey object in an RGB picture.
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
    alpha = sample_grid(cv2.convertScaleAbs(cutout.alpha, alpha=255), *grid)
    column, row = (centre + 0.5) * cutout.factor - 0.5 + (cutout.left, cutout.top)
    return Crop(image, alpha, (float(column), float(row)), 1 / (step * cutout.factor))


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


def _enclosing_circle(alpha: NDArray) -> tuple[NDArray, float]:
    """Give the centroid (x, y) and the object's reach from it; the frame's if empty."""
    if not (most := float(alpha.max())):
        alpha, most = np.ones_like(alpha), 1.0
    faint = float(np.float32(FAINT * most))
    x, y, radius = _centroid_and_reach(np.ascontiguousarray(alpha), faint)
    return np.array([x, y]), radius


@kernel
def _centroid_and_reach(alpha: NDArray, faint: float) -> tuple[float, float, float]:
    height, width = alpha.shape
    area, across, down = 0.0, 0.0, 0.0
    for y in range(height):
        for x in range(width):
            area += alpha[y, x]
            across += alpha[y, x] * np.float64(x)
            down += alpha[y, x] * np.float64(y)
    across, down, radius = across / area, down / area, 0.0
    for y in range(height):
        # Only a pixel within one of the radius so far can widen it.
        inside = math.sqrt(max(max(radius - 1, 0) ** 2 - (y - down) ** 2, 0))
        left, right = max(math.ceil(across - inside), 0), math.ceil(across + inside)
        for start, stop in (0, left), (right, width):
            for x in range(start, stop):
                if alpha[y, x] >= faint and _is_on_outline(alpha, y, x, faint):
                    # A pixel reaches as far as it is covered, so this moves smoothly.
                    reach = math.sqrt((x - across) ** 2 + (y - down) ** 2)
                    radius = max(radius, reach + alpha[y, x])
    return across, down, radius


@inline
def _is_on_outline(alpha: NDArray, y: int, x: int, faint: float) -> bool:
    if not (0 < y < len(alpha) - 1 and 0 < x < alpha.shape[1] - 1):
        return True
    beside = min(alpha[y - 1, x], alpha[y + 1, x], alpha[y, x - 1], alpha[y, x + 1])
    return beside < faint
