"""The viewpoint and roll of a recognised object, and how far they may be wrong."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import angle_between, to_directions, to_viewpoints
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._photos.combination import combine
from skviews.recognizer._photos.retrieval import Neighbours
from skviews.recognizer._photos.weights import shipped_weights

#: Viewpoints this many degrees apart are different answers.
APART = 25.0
#: The most similar views that each get a patch of the sphere, and the views in one.
N_PATCHES, PATCH_SIZE = 48, 5
#: Differences below these are rounding and noise.
LEAST_DISTANCE, LEAST_RESIDUAL = 0.002, 0.0005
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


class Estimate(NamedTuple):
    """A pose, and the evidence on how far it may be wrong."""

    pose: Pose
    #: ``(patches, 2)`` and ``(patches,)``: the viewpoint that best explains the crop
    #: within each patch, and its residual over the least of them.
    rivals: NDArray
    ratios: NDArray
    #: For `Weights.local_error`.
    terms: NDArray

    def spread(self, alike: float | NDArray) -> float:
        """Give the angle to the farthest viewpoint that fits nearly as well.

        A distant twin may lie between stored views while the answer lies on one, so it
        is also allowed a share of the distance between neighbouring views.
        """
        spacing, _, _, residual, contrast = np.exp(self.terms[:5])
        angles = angle_between(self.pose[:2], self.rivals)
        is_distant = angles > max(APART, 2 * spacing)
        # Between sparse views that distance is as large as any, and says nothing.
        gap = min(contrast / residual, np.median(self.ratios) / 3)
        allowance = alike * (1 + is_distant * gap)
        return angles[self.ratios <= 1 + allowance].max()


def find_pose(
    lcv: ViewMatcher | None,
    viewpoints: NDArray,
    image: NDArray,
    mask: NDArray,
    neighbours: Neighbours,
    differences: NDArray,
) -> Pose:
    """Give a crop's pose. `differences` are those of the neighbours' descriptions."""
    if lcv is None or np.isnan(viewpoints[neighbours.views]).all():
        distances = neighbours.squared_distances
        is_unposed = np.isnan(viewpoints[neighbours.views, 0])
        view = neighbours.views[np.lexsort((distances, is_unposed))[0]]
        azimuth, elevation = viewpoints[view]
        return Pose(azimuth % 360, elevation, np.nan, np.nan, view)
    found = estimate_pose(lcv, viewpoints, image, mask, neighbours, differences)
    weights = shipped_weights()
    reach = np.exp(found.terms @ weights.local_error) + found.spread(weights.alike)
    return found.pose._replace(viewpoint_std=min(reach / 2, MAX_STD))


def estimate_pose(
    lcv: ViewMatcher,
    viewpoints: NDArray,
    image: NDArray,
    mask: NDArray,
    neighbours: Neighbours,
    differences: NDArray,
) -> Estimate:
    """Refine the nearest view with a viewpoint, and its best look-alike, by LCV."""
    order = _distinct(viewpoints[neighbours.views], neighbours.squared_distances)
    views, rolls, distances = (column[order] for column in neighbours)
    angles = viewpoints[views]
    rivals, residuals = _fit_patches(angles, differences[order])
    starts = [0]
    is_apart = angle_between(angles[0], angles[: len(residuals)]) > APART
    is_apart &= angle_between(angles[0], rivals) > APART
    if (is_apart & (residuals < 2 * distances[0] + LEAST_DISTANCE)).any():
        starts.append(int(np.where(is_apart, residuals, np.inf).argmin()))
    matches = [
        lcv.match(image, near=views[i], roll=rolls[i], mask=mask) for i in starts
    ]
    costs = np.array([match.residual for match in matches]) + LEAST_RESIDUAL
    best = (costs * np.sqrt(residuals[starts])).argmin()
    match, start = matches[best], starts[best]
    gaps = np.sort(angle_between(match.viewpoint, angles))
    spacing = gaps[:2].sum() if len(gaps) > 1 else 180.0
    disagreement = angle_between(match.viewpoint, rivals[start])
    contrast = distances[:3][-1] + LEAST_DISTANCE
    terms = np.log([spacing, 1 + gaps[0], 1 + disagreement, residuals[start], contrast])
    # Near a pole a change of azimuth looks like a roll.
    azimuth, elevation = match.viewpoint
    nearness = np.sin(np.radians(elevation)) ** 4
    return Estimate(
        Pose(azimuth, elevation, match.roll, np.nan, views[start]),
        rivals,
        residuals / residuals.min(),
        np.r_[terms, nearness, 1],
    )


def _distinct(angles: NDArray, distances: NDArray) -> NDArray:
    """Give the nearest view from each viewpoint, the nearest first."""
    order = distances.argsort(kind="stable")
    order = order[~np.isnan(angles[order, 0])]
    return order[np.sort(np.unique(angles[order] @ (1, 1j), return_index=True)[1])]


def _fit_patches(angles: NDArray, differences: NDArray) -> tuple[NDArray, NDArray]:
    """Combine each of the first views with those around it on the sphere.

    The distance to a single view depends on where it happens to lie. The residual of a
    patch does not, so the twins of a symmetric object's view fit equally well.
    """
    directions = to_directions(angles)
    cosines = directions[:N_PATCHES] @ directions.T
    patches = np.argsort(-cosines, axis=1, kind="stable")[:, :PATCH_SIZE]
    own = differences[patches]
    residuals, weights = combine(own @ own.swapaxes(1, 2), patches >= 0)
    found = (weights.clip(0)[:, None] @ directions[patches])[:, 0]
    return to_viewpoints(found), residuals + LEAST_DISTANCE
