"""Hue, the cue that neither a shadow nor uneven light can change."""

import numpy as np
from numpy.typing import NDArray

from skviews._image.segmentation.cells import Cells
from skviews._image.segmentation.contrast import Contrast

#: The tint that is no accident is a floor, plus multiples of the tolerance of levels,
#: of the tint along the frame, and of the background's chroma.
TINT = (0.93, 0.17, 0.45, 0.24)
#: A background this bright may be clipped, so its shadows show this much more tint.
CLIPPED_LEVEL, CLIPPED_TINT = 245, 4.4
#: Trust in hue grows over these ranges: of the background's chroma, in tolerances,
#: and of the share of the outline that has another hue.
CHROMA_RANGE = (0.5, 3.09)
OUTLINE_RANGE = (0.23, 0.6)


def tinted(cells: Cells, contrast: Contrast, frame_tint: float) -> NDArray:
    """Give each cell's tint as a multiple of what the background itself may show."""
    floor, of_levels, of_frame, of_chroma = TINT
    gain = 1 + contrast.lighter / contrast.background_level
    allowed = of_chroma * gain * contrast.background_chroma
    allowed += floor + of_levels * cells.tolerance + of_frame * frame_tint
    allowed += np.float32(CLIPPED_TINT) * (contrast.background_peak > CLIPPED_LEVEL)
    return contrast.tint / allowed


def hue_tells(cells: Cells, contrast: Contrast, tint: NDArray) -> float:
    """Say, from 0 to 1, how far the background has a hue that the object has not."""
    outline = cells.on_edge & (contrast.distance > 2 * cells.tolerance)
    share = float((tint[outline] > 1).mean()) if outline.any() else 0.0
    chroma = contrast.background_chroma.mean() / cells.tolerance
    coloured = np.interp(chroma, CHROMA_RANGE, (0, 1))
    return float(coloured * np.interp(share, OUTLINE_RANGE, (0, 1)))
