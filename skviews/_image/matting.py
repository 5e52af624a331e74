"""From a rough mask to alpha: the share of each pixel that the object covers."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

F = np.float32
SQUARE = np.ones((3, 3), np.uint8)

#: A separate piece under this share of the largest one's area is a speck.
SPECK_SHARE = 0.015


class Matte(NamedTuple):
    """An object parted from its background."""

    #: ``(h, w, 1 or 3)`` uint8: its colour times its alpha.
    color: NDArray
    #: ``(h, w)`` float32 in 0..1.
    alpha: NDArray


def without_specks(mask: NDArray) -> NDArray:
    """Drop the small pieces of a uint8 mask. Pieces two pixels apart count as one."""
    outlines, _ = cv2.findContours(
        cv2.dilate(mask, SQUARE), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if len(outlines) < 2:
        return mask
    areas = np.array([cv2.contourArea(outline) for outline in outlines])
    specks = [outlines[i] for i in np.flatnonzero(areas < SPECK_SHARE * areas.max())]
    return cv2.drawContours(mask.copy(), specks, -1, 0, cv2.FILLED)


def distance_from(pixels: NDArray, color: NDArray) -> NDArray:
    """Give how far uint8 pixels are from a colour, in the channel that differs most."""
    channels = cv2.split(pixels)
    distance = np.zeros_like(channels[0])
    for channel, level in zip(channels, color.tolist(), strict=True):
        cv2.max(distance, cv2.absdiff(channel, (level, 0, 0, 0)), distance)
    return distance


def matte_on_color(
    pixels: NDArray,
    mask: NDArray,
    color: NDArray,
    distance: NDArray,
    least_alpha: float = 0,
) -> Matte:
    """Matte the outline of a mask in 0..255 against a background of one colour.

    A pixel's alpha is its `distance` from that colour, over the greatest beside it.
    """
    outline = np.flatnonzero((mask > 0) & (cv2.erode(mask, SQUARE) < 255))
    full = cv2.dilate(distance, SQUARE).take(outline)
    share = np.maximum(distance.take(outline) / np.maximum(full, F(1)), F(least_alpha))
    alpha = (mask > 0).astype(F)
    alpha.put(outline, share)
    own = cv2.copyTo(pixels, mask).reshape(-1, len(color))
    unmixed = own.take(outline, axis=0) - np.outer(1 - share, color)
    own[outline] = np.rint(unmixed.clip(0, 255 * share[:, None]))
    return Matte(own.reshape(pixels.shape), alpha)
