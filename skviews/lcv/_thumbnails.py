"""Small descriptions of views, which choose the pairs that are worth matching."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.pictures import is_tiny
from skviews.lcv._cutout import Cutout, bounding_box, grey_planes
from skviews.lcv._grid import Grid
from skviews.lcv._target import Target

SIDE = 16
#: Points that cover a square of side 1.1, which holds the object's longer side 1.
LATTICE = Grid.of((SIDE, SIDE)).points().ravel() * 1.1 / SIDE


def thumbnail(view: Cutout, *, grey: bool, rotation: complex = 1) -> NDArray:
    """Give ``(c + 1, cells)`` planes of an object, upright and filling its frame."""
    if is_tiny(view.picture.pixels):
        planes = view.level(0).planes[:, 1:-1, 1:-1].reshape(len(view.ground) + 1, -1)
    else:
        centre, size = bounding_box(view.rim / rotation)
        side = max(size.real, size.imag)
        planes = view.level_for(side / SIDE).at(rotation * (centre + side * LATTICE))
    return np.vstack([grey_planes(planes[:-1]), planes[-1]]) if grey else planes


def describe(thumbnails: NDArray) -> NDArray:
    """Turn ``(..., c + 1, cells)`` thumbnails into rows to compare by distance."""
    rows = thumbnails.copy()
    rows[..., -1, :] *= 0.3
    return rows.reshape(*rows.shape[:-2], -1)


def mismatch_in_box(thumbnails: NDArray, target: Target) -> NDArray:
    """Give 1 minus the correlation of each of ``(n, c + 1, cells)`` with a target's box.

    Each thumbnail is laid on the ground that best fits around it.
    """
    centre, size = target.box_centre_and_size()
    # The box of a rolled object is larger than the upright object.
    side = max(size.real, size.imag) / (1 + 0.3 * abs((target.rotation**2).imag))
    seen = target.level(side / SIDE).at(centre + target.rotation * side * LATTICE)
    seen += target.ground[:, None]
    paint, cover = thumbnails[:, :-1], thumbnails[:, -1:]
    around = (1 - cover) ** 2
    ground = (around * seen).sum(axis=2, keepdims=True) / (
        around.sum(axis=2, keepdims=True) + 1e-6
    )
    inside = np.square(cover * seen - paint).sum(axis=(1, 2))
    outside = (around * np.square(seen - ground)).sum(axis=(1, 2))
    return inside + outside
