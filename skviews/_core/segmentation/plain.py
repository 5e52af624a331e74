"""An object on a ground of exactly one colour, as renders and cut-outs have."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.segmentation.filters import dilate
from skviews._core.segmentation.matte import Matte, drop_specks, edge_coverage
from skviews._core.segmentation.planes import bounding_window

#: Pixels that differ from the ground, with none beside them that differs by this many
#: levels, are haze: noise, blur or a shadow.
HAZE_LEVEL = 12
#: A ground is plain if no more than this share of the object's outline is haze.
HAZE_SHARE = 0.02


def matte_on_plain_ground(planes: NDArray, colour: NDArray) -> Matte | None:
    """Take all that is not `colour` for figure; None if the ground is not so plain.

    There is nothing to weigh here, so a hole or a wire one pixel wide is kept.
    """
    ground = colour[:, None, None]
    first_and_last_rows = planes[:, :: planes.shape[1] - 1]
    if (first_and_last_rows == ground).all(axis=0).mean() < 0.25:
        return None
    window = bounding_window((planes != ground).any(axis=0), margin=1)
    distance = np.abs(planes[:, window[0], window[1]] - ground).max(axis=0)
    full = dilate(distance)
    differs = distance > 0
    outline = differs & (dilate((~differs).astype(np.float32)) > 0)
    n_haze = np.count_nonzero(outline & (full < HAZE_LEVEL))
    if n_haze > HAZE_SHARE * np.count_nonzero(outline):
        return None
    coverage = np.maximum(edge_coverage(distance, full, 0.0), differs & ~outline)
    coverage *= drop_specks(coverage, n_halvings=2)
    return Matte(window, coverage, np.tile(ground, (1, *coverage.shape)))
