"""An object on a real background: uneven, noisy, and darkened by the object's shadow.

Shadows and blotches have soft borders and the background's hue; an object has a sharp
outline. So the foreground is the cheapest cut through a grid in which only sharp edges
are cheap to cut. A first cut, against a background guessed from the frame, uncovers
most of the background. The second is made against that, shadows included.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._image.boxes import bounding_window
from skviews._image.segmentation.cells import Cells
from skviews._image.segmentation.contrast import Contrast, compare, distance
from skviews._image.segmentation.cut import cheapest_cut
from skviews._image.segmentation.evidence import weigh
from skviews._image.segmentation.filters import blur, dilate, double
from skviews._image.segmentation.hue import hue_tells, tinted
from skviews._image.segmentation.matte import Matte, drop_specks, edge_alpha
from skviews._image.segmentation.planes import (
    enlarge_window,
    inpaint,
    within,
)
from skviews._image.segmentation.weights import Weights, weights_of_cuts

#: The cells of background that the second cut sees round the first cut's foreground.
MARGIN = 8
#: A foreground whose contrast is nowhere this many tolerances is noise.
LEAST_CONTRAST = 5


def matte_on_uneven_background(planes: NDArray, colour: NDArray) -> Matte:
    """Find the object on a background that has about `colour` near the corners."""
    cells = Cells.of(planes)
    background, frame_tint = _background_from_frame(cells, colour)
    contrast = compare(cells.colours, background)
    tint = tinted(cells, contrast, frame_tint)
    first, second = weights_of_cuts(hue_tells(cells, contrast, tint))
    foreground = _cut(cells, contrast, tint, first, n_rounds=1)

    window = bounding_window(foreground, MARGIN)
    cells, foreground = cells.within(window), within(foreground, window)
    contrast = compare(cells.colours, _background_around(cells, foreground, colour))
    tint = tinted(cells, contrast, frame_tint)
    foreground = _cut(cells, contrast, tint, second, n_rounds=3)
    weight = contrast.distance * foreground
    stands_out = weight.max() > LEAST_CONTRAST * cells.tolerance
    foreground = drop_specks(weight, n_halvings=1) & stands_out

    window = enlarge_window(window, cells.side)
    background = _background_around(cells, foreground, colour)
    return Matte(
        window, *_refine(within(planes, window), cells, foreground, background)
    )


def _background_from_frame(cells: Cells, colour: NDArray) -> tuple[NDArray, float]:
    """Spread the frame inwards, but for the object on it; give its mean tint too."""
    bare = dilate(cells.on_edge.astype(np.float32)) == 0
    bare[2:-2, 2:-2] = False
    places = np.flatnonzero(bare)
    seen = cells.colours.reshape(len(colour), -1).take(places, axis=1)
    contrast = compare(seen, colour[:, None].repeat(len(places), axis=1))
    # The stronger a background's hue, the more surely it is known in any light.
    chroma, level = contrast.background_chroma, contrast.background_level
    alike = np.abs(contrast.lighter) < 10 + 0.2 * level + 4 * chroma
    alike &= contrast.tint < 4 + 0.5 * chroma * (1 + contrast.lighter / level)
    bare.flat[places] = alike
    mean_tint = float(contrast.tint[alike].sum() / max(alike.sum(), 1))
    return _spread(cells, bare, colour), mean_tint


def _background_around(cells: Cells, foreground: NDArray, colour: NDArray) -> NDArray:
    return _spread(cells, dilate(foreground.astype(np.float32)) == 0, colour)


def _spread(cells: Cells, bare: NDArray, colour: NDArray) -> NDArray:
    if not bare.any():
        return np.full_like(cells.colours, colour[:, None, None])
    return inpaint(cells.colours, bare)


def _cut(
    cells: Cells, contrast: Contrast, tint: NDArray, weights: Weights, n_rounds: int
) -> NDArray:
    strength = 1 + weights.calm_bond * cells.calm + weights.soft_bond * cells.softness
    evidence = weigh(cells, contrast, tint, weights)
    return cheapest_cut(evidence, cells.bonds * strength, n_rounds)


def _refine(
    planes: NDArray, cells: Cells, foreground: NDArray, background: NDArray
) -> tuple[NDArray, NDArray]:
    """Go from cells to pixels: give the alpha, and the background behind it."""
    share = foreground.astype(np.float32)[None]
    if cells.side == 2:
        share, background = (
            double(each, *planes.shape[1:]) for each in (share, background)
        )
    else:
        share = blur(share)
    apart = distance(planes, background)
    alpha = edge_alpha(apart, dilate(dilate(apart)), noise=cells.tolerance / 2)
    alpha *= share[0] > 0.05
    return np.maximum(alpha, share[0] > 0.95), background
