"""The viewpoint and roll of a recognised object, and how far they may be wrong."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.lcv import LCVTemplateClassifier
from skviews.recognizer._jury import Likeness


class Pose(NamedTuple):
    """Angles in degrees, and the index of the stored view that they started from."""

    azimuth: float
    elevation: float
    roll: float
    viewpoint_std: float
    view: int


def find_pose(
    lcv: LCVTemplateClassifier | None,
    viewpoints: NDArray,
    image: NDArray,
    mask: NDArray,
    likeness: Likeness,
) -> Pose:
    """Refine the likeliest stored view by a linear combination of views."""
    best = likeness.squared_distances.argmin()
    view, roll = int(likeness.views[best]), float(likeness.rolls[best])
    if np.isnan(viewpoints[view, 0]):
        return Pose(np.nan, np.nan, np.nan, np.nan, view)
    if lcv is None:
        return Pose(*viewpoints[view], 0.0, 90.0, view)
    match = lcv.match(image, near=view, roll=roll, mask=mask)
    return Pose(*match.viewpoint, match.roll, match.viewpoint_std, view)
