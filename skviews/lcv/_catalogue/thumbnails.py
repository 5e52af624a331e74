"""Small descriptions of views, which choose the pairs that are worth matching."""

import math

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import is_tiny
from skviews.lcv._fitting.target import Target
from skviews.lcv._images.grid import Grid, blur
from skviews.lcv._images.picture import grey_planes
from skviews.lcv._images.pyramid import Pyramid, bounding_box

SIDE = 32
#: Points that cover the unit square about the origin, and a little more.
LATTICE = Grid.of((SIDE, SIDE)).points() * (1.1 / SIDE)
#: A box is stretched to a square, but by no more than this.
MAX_STRETCH = 4.0
#: The weights in a description of the coverage and the edges, against the colour's 1.
COVERAGE, EDGES = 0.5, 1.0
#: Brings the errors in a box to about the size of distances between descriptions.
BOX_SCALE = 30.0
#: Edges are measured in these directions, as (x, y).
DIRECTIONS = np.array([[1, 0], [0.7, 0.7], [0, 1], [-0.7, 0.7]], np.float32)


def thumbnail(view: Pyramid, *, grey: bool, rotation: complex = 1) -> NDArray:
    """Give ``(c + 1, SIDE, SIDE)`` planes of an object, upright and filling them."""
    centre, size = bounding_box(view.rim / rotation)
    offsets, spacing = _stretched_lattice(size)
    planes = view.level_for(spacing).at(rotation * (centre + offsets))
    return np.concatenate([grey_planes(planes[:-1]), planes[-1:]]) if grey else planes


def describe(view: Pyramid, *, grey: bool, rotation: complex = 1) -> NDArray:
    """Give a row of pooled colour, coverage and edges, free of any gain."""
    if is_tiny(view.picture.pixels):
        pixels = view.picture.contrast().planes
        return (grey_planes(pixels) if grey else pixels).ravel()
    planes = thumbnail(view, grey=grey, rotation=rotation)
    colour, coverage = planes[:-1], planes[-1]
    colour *= 0.5 * math.sqrt(
        np.vdot(coverage, coverage) / (np.vdot(colour, colour) + 1e-9)
    )
    coverage *= COVERAGE
    slopes = np.reshape(np.gradient(colour.sum(axis=0))[::-1], (2, -1)) / math.sqrt(
        len(colour)
    )
    edges = np.abs(DIRECTIONS @ slopes).reshape(-1, SIDE, SIDE)
    pooled = blur(np.concatenate([planes, edges]), 1.5)[:, 2::4, 2::4]
    pooled[len(planes) :] = EDGES * np.sqrt(pooled[len(planes) :])
    return pooled.ravel()


def mismatch_in_box(thumbnails: NDArray, target: Target) -> NDArray:
    """Give each of n thumbnails' squared error against a target's box.

    Each is laid on the plain colour that best fits around it.
    """
    centre, size = target.box_centre_and_size()
    offsets, spacing = _stretched_lattice(size)
    # The box of a rolled object is larger than that of the upright one.
    offsets /= 1 + 0.3 * abs((target.rotation**2).imag)
    if abs(target.rotation.imag) > abs(target.rotation.real):
        offsets = offsets.T.imag + 1j * offsets.T.real
    seen = target.level(spacing).at(centre + target.rotation * offsets)
    seen += target.ground[:, None, None]
    paint, coverage = thumbnails[:, :-1], thumbnails[:, -1:]
    around = np.square(1 - coverage)
    ground = (around * seen).sum(axis=(2, 3)) / (around.sum(axis=(2, 3)) + 1e-6)
    errors = np.square(coverage * seen - paint) + around * np.square(
        seen - ground[..., None, None]
    )
    return BOX_SCALE * errors.mean(axis=(1, 2, 3))


def _stretched_lattice(size: complex) -> tuple[NDArray, float]:
    """Give the lattice for a box with the diagonal `size`, and its mean spacing."""
    width = float(max(size.real, size.imag / MAX_STRETCH))
    height = float(max(size.imag, size.real / MAX_STRETCH))
    return width * LATTICE.real + 1j * height * LATTICE.imag, math.sqrt(
        width * height
    ) / SIDE
