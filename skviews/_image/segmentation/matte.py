"""From a rough foreground to the share of each pixel that the object covers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from skviews._core.compiled import kernel
from skviews._image.segmentation.filters import dilate, halve
from skviews._image.segmentation.planes import Window

#: A separate piece that weighs less than this share of the heaviest is a speck.
SPECK_SHARE = 0.015
SIDE_BY_SIDE = ndimage.generate_binary_structure(2, 1)


class Matte(NamedTuple):
    """A window of a picture, parted into object and background."""

    window: Window
    #: ``(h, w)`` in 0..1.
    alpha: NDArray
    #: The colour behind each pixel, as ``(c, h, w)`` planes.
    background: NDArray


@kernel
def edge_alpha(distance: NDArray, full: NDArray, noise: float) -> NDArray:
    """Give the alpha of pixels whose `distance` from the background would be `full`."""
    height, width = distance.shape
    alpha = np.empty((height, width), np.float32)
    floor = np.float32(noise)
    for y in range(height):
        for x in range(width):
            share = (distance[y, x] - floor) / max(full[y, x] - floor, np.float32(0.5))
            alpha[y, x] = max(share, np.float32(0))
    return alpha


@kernel
def lift(planes: NDArray, alpha: NDArray, background: NDArray) -> NDArray:
    """Take the background's share out of each pixel, to leave the object on black."""
    channels, height, width = planes.shape
    color = np.empty((channels, height, width), np.float32)
    for c in range(channels):
        for y in range(height):
            for x in range(width):
                covered, behind = alpha[y, x], background[c, y, x]
                own = max(planes[c, y, x] - behind + covered * behind, np.float32(0))
                color[c, y, x] = min(own, np.float32(255) * covered)
    return color


def drop_specks(weight: NDArray, n_halvings: int) -> NDArray:
    """Mark what is no speck, in a plane that is zero on the background.

    Pieces are weighed on a grid halved `n_halvings` times, where those that are a cell
    or two apart count as one: a thin leg that noise has broken stays with its chair.
    """
    coarse = weight[None]
    for _ in range(n_halvings):
        coarse = halve(coarse)
    pieces, n_pieces = ndimage.label(dilate(coarse[0]) > 0, SIDE_BY_SIDE)
    if n_pieces <= 1:
        return weight > 0
    weights = np.bincount(pieces.ravel(), coarse.ravel())
    kept = (weights >= SPECK_SHARE * weights.max())[pieces]
    kept = kept.repeat(2**n_halvings, axis=0).repeat(2**n_halvings, axis=1)
    return kept[: weight.shape[0], : weight.shape[1]] & (weight > 0)
