"""From two views to a mesh of corresponding points that covers the object."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._correspondence.baseline import Baseline
from skviews.lcv._correspondence.epipolar import Rectification
from skviews.lcv._correspondence.flow import Flow
from skviews.lcv._correspondence.landmarks import shared
from skviews.lcv._correspondence.stereo import find_flow
from skviews.lcv._correspondence.triangulation import (
    inner_lattice,
    trace_outline,
    triangulate,
)
from skviews.lcv._images.grid import to_points
from skviews.lcv._images.pyramid import Views

#: Cells along the object's longer side where only its outline is sought.
OUTLINE_CELLS = 64


@dataclass(frozen=True, eq=False)
class Correspondence:
    """``(2, k)`` complex vertices in the two views, and triangles, nearest first."""

    rectification: Rectification
    vertices: NDArray
    triangles: NDArray

    @property
    def nbytes(self) -> int:
        return self.vertices.nbytes + self.triangles.nbytes


def correspond(
    views: Views, baseline: Baseline, landmarks: NDArray | None
) -> Correspondence:
    """Relate two views, by their ``(2, k, 2)`` landmarks if they have any."""
    if views[0] is views[1]:
        return _pair_with_itself(views)
    if landmarks is None:
        return _find_landmarks(views, baseline)
    points = to_points(landmarks[:, shared(landmarks)], views[0].picture.grid.shape)
    return _extend_landmarks(views, baseline, points)


def _find_landmarks(views: Views, baseline: Baseline) -> Correspondence:
    """Match the views densely, and place landmarks on the outline and within it."""
    flow = find_flow(views, baseline)
    inside, grid = flow.silhouette(), flow.grid
    halfway, triangles = triangulate(
        inner_lattice(inside, grid), trace_outline(inside, grid)
    )
    return _nearest_first(flow.rectification, flow.places(halfway), triangles)


def _extend_landmarks(
    views: Views, baseline: Baseline, landmarks: NDArray
) -> Correspondence:
    """Triangulate given ``(2, k)`` landmarks, which become the first k vertices.

    They seldom reach the outline, so vertices there take an interpolated disparity.
    """
    rectification = Rectification.from_landmarks(
        landmarks, baseline.guess_angles(), known=baseline.on_sphere
    )
    points, known = rectification.to_halfway(landmarks)
    grid = rectification.grid(views, OUTLINE_CELLS)
    flow = Flow.of(
        views, rectification, grid, _interpolate(points, known, grid.points())
    )
    halfway, triangles = triangulate(points, trace_outline(flow.silhouette(), grid))
    disparity = np.append(known, _interpolate(points, known, halfway[len(points) :]))
    return _nearest_first(
        rectification, rectification.to_views(halfway, disparity), triangles
    )


def _pair_with_itself(views: Views) -> Correspondence:
    """Outline a lone view, which makes an affine template."""
    rectification = Rectification(np.ones(2, complex), np.full(2, views[0].centre))
    grid = rectification.grid(views, OUTLINE_CELLS)
    outline = trace_outline(Flow.of(views, rectification, grid, 0.0).silhouette(), grid)
    halfway, triangles = triangulate(np.empty(0, complex), outline)
    return Correspondence(rectification, rectification.to_views(halfway), triangles)


def _interpolate(points: NDArray, values: NDArray, places: NDArray) -> NDArray:
    """Fit a plane to the values, and spread what it misses by inverse distance."""

    def design(z: NDArray) -> NDArray:
        return np.stack([np.ones(z.shape), z.real, z.imag], axis=-1)

    plane = np.linalg.lstsq(design(points), values)[0]
    gaps = places[..., None] - points
    weights = 1 / np.square(gaps.real**2 + gaps.imag**2 + 1e-6)
    rest = weights @ (values - design(points) @ plane) / weights.sum(axis=-1)
    return design(places) @ plane + rest


def _nearest_first(
    rectification: Rectification, vertices: NDArray, triangles: NDArray
) -> Correspondence:
    """Sort the triangles by depth; the nearer a point, the lower its disparity."""
    disparity = rectification.to_halfway(vertices)[1].real
    order = disparity[triangles].sum(axis=1).argsort(kind="stable")
    return Correspondence(rectification, vertices, triangles[order])
