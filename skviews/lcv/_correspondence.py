"""From two views to a mesh of corresponding points that covers the object."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from skviews.lcv._baseline import Baseline
from skviews.lcv._epipolar import Rectification
from skviews.lcv._grid import Grid, Raster, to_xy
from skviews.lcv._stereo import P, Views, find_rectification, halfway_grid, match_rows
from skviews.lcv._triangulation import trace_outline, triangulate

#: Cells between neighbouring landmarks inside the outline.
P.update(spacing=3, smooth=0.8)


@dataclass(frozen=True, eq=False)
class Correspondence:
    """``(2, k)`` complex vertices in the two views, and triangles, nearest first."""

    rectification: Rectification
    vertices: NDArray
    triangles: NDArray

    @property
    def nbytes(self) -> int:
        return self.vertices.nbytes + self.triangles.nbytes


def find_correspondence(views: Views, baseline: Baseline) -> Correspondence:
    """Match the views densely, and place landmarks on the outline and within it."""
    rectification = find_rectification(views, baseline)
    rows = match_rows(views, rectification, baseline)
    grid = rows.grid
    field = ndimage.gaussian_filter(rows.planes, (0, P["smooth"], P["smooth"]))
    inside = _silhouette(views, rectification, grid, field[0])
    core = (
        inside[1:-1, 1:-1]
        & inside[:-2, 1:-1]
        & inside[2:, 1:-1]
        & inside[1:-1, :-2]
        & inside[1:-1, 2:]
    )
    s = P["spacing"]
    points = grid.points()[1:-1:s, 1:-1:s][core[::s, ::s]]
    halfway, triangles = triangulate(points, trace_outline(inside, grid))
    return _assemble(
        rectification, halfway, Raster(field, grid).at(halfway)[0], triangles
    )


def extend_landmarks(
    views: Views, baseline: Baseline, landmarks: NDArray
) -> Correspondence:
    """Triangulate given ``(2, k)`` landmarks, which become the first k vertices.

    They seldom reach the outline, so vertices there take an interpolated disparity.
    """
    rectification = Rectification.from_landmarks(
        landmarks, baseline.epipolar_angles()[0]
    )
    points, known = rectification.to_halfway(landmarks)
    grid = halfway_grid(views, rectification, P["rows"])
    field = _interpolate(points, known, grid.points())
    inside = _silhouette(views, rectification, grid, field)
    halfway, triangles = triangulate(points, trace_outline(inside, grid))
    disparity = np.append(known, _interpolate(points, known, halfway[len(points) :]))
    return _assemble(rectification, halfway, disparity, triangles)


def self_correspondence(views: Views) -> Correspondence:
    """Pair a lone view with itself, which makes an affine template."""
    rectification = Rectification(np.ones(2, complex), np.full(2, views[0].centre))
    grid = halfway_grid(views, rectification, P["rows"])
    inside = _silhouette(views, rectification, grid, 0.0)
    halfway, triangles = triangulate(np.empty(0, complex), trace_outline(inside, grid))
    return _assemble(rectification, halfway, np.zeros(len(halfway)), triangles)


def _silhouette(
    views: Views, rectification: Rectification, grid: Grid, disparity: NDArray | float
) -> NDArray:
    """Mark the halfway cells at which either view shows the object."""
    places = rectification.to_views(grid.points(), disparity)
    first, second = (
        view.at(points, 1.5 * abs(axis) * grid.step)[-1]
        for view, points, axis in zip(views, places, rectification.axes, strict=True)
    )
    return first + second > 0.02


def _interpolate(points: NDArray, values: NDArray, places: NDArray) -> NDArray:
    """Fit a plane to the values, and spread what it misses by inverse distance."""

    def design(z: NDArray) -> NDArray:
        return np.stack([np.ones(z.shape), z.real, z.imag], axis=-1)

    plane = np.linalg.lstsq(design(points), values)[0]
    weights = (np.square(to_xy(places[..., None] - points)).sum(axis=-1) + 1e-6) ** -2
    rest = weights @ (values - design(points) @ plane) / weights.sum(axis=-1)
    return design(places) @ plane + rest


def _assemble(
    rectification: Rectification,
    halfway: NDArray,
    disparity: NDArray,
    triangles: NDArray,
) -> Correspondence:
    nearest_first = disparity.real[triangles].sum(axis=1).argsort(kind="stable")
    vertices = rectification.to_views(halfway, disparity)
    return Correspondence(rectification, vertices, triangles[nearest_first])
