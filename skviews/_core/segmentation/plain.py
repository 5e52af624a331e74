"""An object on a ground of exactly one colour, as renders and cut-outs have."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.segmentation.filters import dilate
from skviews._core.segmentation.matte import Matte, drop_specks, edge_coverage
from skviews._core.segmentation.planes import bounding_window

#: Differences from the ground under these many levels are faint, and weak.
FAINT, WEAK = 3, 12
#: The share of the outline that is faint under blur, and faint all round in a shadow.
BLUR_SHARE, SHADOW_SHARE = 0.3, 0.03
#: The share that is weak all round under noise or JPEG, if the frame is spotless and
#: if it is not.
NOISE_SHARE, NOISE_SHARE_IN_DOUBT = 0.2, 0.005


def matte_on_plain_ground(planes: NDArray, colour: NDArray) -> Matte | None:
    """Take all that is not `colour` for figure; None if the ground is not so plain.

    There is nothing to weigh here, so a hole or a wire one pixel wide is kept.
    """
    ground = colour[:, None, None]
    sides = planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]
    bare_frame = (np.hstack(sides) == colour[:, None]).all(axis=0)
    if bare_frame.mean() < 0.5:
        return None
    window = bounding_window((planes != ground).any(axis=0), margin=1)
    distance = np.abs(planes[:, window[0], window[1]] - ground).max(axis=0)
    full = dilate(distance)
    differs = distance > 0
    outline = differs & (dilate((~differs).astype(np.float32)) > 0)
    noise_share = NOISE_SHARE if bare_frame.all() else NOISE_SHARE_IN_DOUBT
    if outline.any() and _fades_out(distance[outline], full[outline], noise_share):
        return None
    coverage = np.maximum(edge_coverage(distance, full, 0.0), differs & ~outline)
    coverage *= drop_specks(coverage, n_halvings=2)
    return Matte(window, coverage, np.tile(ground, (1, *coverage.shape)))


def _fades_out(outline: NDArray, beside: NDArray, noise_share: float) -> bool:
    """Judge an outline by its pixels' differences, and the greatest beside each."""
    weak = min(WEAK, beside.max() / 2)  # The whole object may be weak.
    n = len(outline)
    return bool(
        np.count_nonzero(outline < FAINT) > BLUR_SHARE * n
        or np.count_nonzero(beside < FAINT) > SHADOW_SHARE * n
        or np.count_nonzero(beside < weak) > noise_share * n
    )
