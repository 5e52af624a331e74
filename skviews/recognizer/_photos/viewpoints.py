"""The viewpoint and roll of a recognised object, and how far they may be wrong."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import angle_between
from skviews.lcv import Match
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._photos.retrieval import Neighbours

#: A look-alike lies this many degrees from the nearest view, and its description is at
#: most this many times as far, squared.
APART, ALIKE = 25.0, 2.0
#: Matches whose log costs differ by less than this cannot be told apart.
AMBIGUOUS = 0.25
#: Differences below these are rounding and noise.
LEAST_DISTANCE, LEAST_RESIDUAL = 0.005, 0.0005
#: Twice this covers the sphere.
MAX_STD = 90.0


class Pose(NamedTuple):
    """Angles in degrees, and the index of the stored view that they started from."""

    azimuth: float
    elevation: float
    roll: float
    viewpoint_std: float
    view: int


NO_POSE = Pose(np.nan, np.nan, np.nan, np.nan, -1)


def find_pose(
    lcv: ViewMatcher | None,
    viewpoints: NDArray,
    image: NDArray,
    mask: NDArray,
    neighbours: Neighbours,
) -> Pose:
    """Refine the likeliest stored view, and its look-alikes from elsewhere, by LCV.

    If any of the object's views have viewpoints, only those count.
    """
    is_posed = ~np.isnan(viewpoints[neighbours.views]).any(axis=1)
    if is_posed.any():
        neighbours = Neighbours(*(column[is_posed] for column in neighbours))
    angles = viewpoints[neighbours.views]
    distances = neighbours.squared_distances + LEAST_DISTANCE
    if lcv is None or not is_posed.any():
        nearest = distances.argmin()
        azimuth, elevation = angles[nearest]
        return Pose(azimuth % 360, elevation, np.nan, np.nan, neighbours.views[nearest])
    starts = _starts(angles, distances)
    matches = [
        lcv.match(image, near=neighbours.views[i], roll=neighbours.rolls[i], mask=mask)
        for i in starts
    ]
    residuals = np.array([match.residual for match in matches]) + LEAST_RESIDUAL
    costs = np.log(residuals * np.sqrt(distances[starts]))
    best = matches[costs.argmin()]
    std = _calibrated_std(best, angles, distances)
    alternatives = [
        m.viewpoint
        for m, c in zip(matches, costs, strict=True)
        if c < costs.min() + AMBIGUOUS
    ]
    std += angle_between(best.viewpoint, alternatives).max() / 2
    azimuth, elevation = best.viewpoint
    view = neighbours.views[starts[costs.argmin()]]
    return Pose(azimuth, elevation, best.roll, min(std, MAX_STD), view)


def _calibrated_std(match: Match, angles: NDArray, distances: NDArray) -> float:
    """Give half the angle that nine errors in ten stay within, look-alikes aside.

    The posterior alone is too sharp where stored views are far apart, or hardly differ.
    The powers come from a quantile regression on photos and renders.
    """
    distinct = np.unique(angles @ (1, 1j), return_index=True)[1]
    gaps = np.sort(angle_between(match.viewpoint, angles[distinct]))
    spacing = gaps[:2].sum() if len(gaps) > 1 else 180.0
    change = np.sort(distances)[:3][-1]
    return 0.035 * match.viewpoint_std**1.4 * spacing**1.2 / change**0.42


def _starts(angles: NDArray, distances: NDArray) -> list[int]:
    """Pick the nearest view, then the best and the farthest of its look-alikes."""
    nearest = int(distances.argmin())
    apart = angle_between(angles[nearest], angles)
    alike = np.flatnonzero((apart > APART) & (distances < ALIKE * distances[nearest]))
    if not len(alike):
        return [nearest]
    picks = nearest, alike[distances[alike].argmin()], alike[apart[alike].argmax()]
    return list(dict.fromkeys(picks))
