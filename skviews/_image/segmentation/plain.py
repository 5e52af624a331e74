"""An object on a ground of exactly one colour, as renders and cut-outs have."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._image.segmentation.filters import dilate
from skviews._image.segmentation.matte import Matte, drop_specks, edge_coverage
from skviews._image.segmentation.planes import bounding_window, within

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
    distance = _greatest_difference(planes, colour)
    frame = np.concatenate([distance[0], distance[-1], distance[:, 0], distance[:, -1]])
    n_spots = np.count_nonzero(frame)
    if n_spots > len(frame) / 2:
        return None
    window = bounding_window(distance > 0, margin=1)
    distance = within(distance, window)
    full = dilate(distance)
    inside = dilate(-distance) < 0
    outline = np.flatnonzero((distance > 0) ^ inside)
    noise_share = NOISE_SHARE_IN_DOUBT if n_spots else NOISE_SHARE
    if len(outline) and _fades_out(
        distance.take(outline), full.take(outline), noise_share
    ):
        return None
    coverage = edge_coverage(distance, full, 0.0)
    np.putmask(coverage, inside, 1)
    coverage *= drop_specks(coverage, n_halvings=2)
    ground = np.full((len(colour), *coverage.shape), colour[:, None, None], np.float32)
    return Matte(window, coverage, ground)


@kernel
def _greatest_difference(planes: NDArray, colour: NDArray) -> NDArray:
    """Give how far each pixel is from `colour`, in the channel that differs most."""
    channels, height, width = planes.shape
    out = np.zeros((height, width), np.float32)
    for y in range(height):
        for c in range(channels):
            level = colour[c]
            for x in range(width):
                out[y, x] = max(out[y, x], abs(planes[c, y, x] - level))
    return out


def _fades_out(outline: NDArray, beside: NDArray, noise_share: float) -> bool:
    """Judge an outline by its pixels' differences, and the greatest beside each."""
    weak = min(WEAK, beside.max() / 2)  # The whole object may be weak.
    n = len(outline)
    return bool(
        np.count_nonzero(outline < FAINT) > BLUR_SHARE * n
        or np.count_nonzero(beside < FAINT) > SHADOW_SHARE * n
        or np.count_nonzero(beside < weak) > noise_share * n
    )
