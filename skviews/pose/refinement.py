"""Edge-based refinement of a mesh's pose, after RAPiD (Harris and Stennett, 1990).

Each point on the rendered edges searches the picture along its normal, and damped
Gauss-Newton steps move the pose towards what the points find.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering import edges as columns
from skviews._rendering.geometry_map import EDGE, EDGE_COS, EDGE_SIN, MASK
from skviews.pose.gauss_newton import gauss_newton_step

F: Any = np.float32

#: The edge response under which a point has found nothing.
FAINT = 0.1
#: The same for a difference in brightness, and the points that compare pixels.
NOISE, N_FINE_POINTS = 0.03, 1000


def fit_edges(
    edges: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    is_calibrated: bool,
    geometry: NDArray,
    reaches: NDArray,
    n_points: int,
) -> NDArray:
    """Move a pose, in place, so that the edges rendered in it lie on a map's.

    There is one step for each of `reaches`, the search's standard deviation in pixels.
    Gives the last step's information matrix.
    """
    return _fit(
        _about_centre(edges, pose, n_points),
        pose,
        intrinsics,
        is_calibrated,
        geometry,
        reaches,
    )


def fit_pixels(
    edges: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    is_calibrated: bool,
    photo: NDArray,
    rendered: NDArray,
) -> NDArray:
    """Take one step that brings a smooth RGB render nearer to a photo.

    It reaches only a pixel or two, but neighbouring edges do not bias it.
    """
    points = _about_centre(edges, pose, N_FINE_POINTS)
    found = _optical_flow(points, pose, intrinsics, photo, rendered)
    return gauss_newton_step(points, found, pose, intrinsics, is_calibrated, 0.3)


@kernel
def _about_centre(edges: NDArray, pose: NDArray, n_points: int) -> NDArray:
    """Choose some edges evenly, with their points taken from the shape's centre."""
    stride = max(len(edges) / n_points, 1.0)
    chosen = np.empty((int(len(edges) / stride), columns.N_COLUMNS))
    for i in range(len(chosen)):
        for k in range(columns.N_COLUMNS):
            chosen[i, k] = edges[int(i * stride), k]
        for k in range(3):
            chosen[i, columns.POINT + k] -= pose[k, 3]
    return chosen


@kernel
def _fit(
    points: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    is_calibrated: bool,
    geometry: NDArray,
    reaches: NDArray,
) -> NDArray:
    found, information = np.empty((len(points), 2)), np.empty((0, 0))
    for reach in reaches:
        half = int(2 * reach + 1)
        falloff = np.empty(2 * half + 1, F)
        for t in range(len(falloff)):
            falloff[t] = np.exp(-0.5 * ((t - half) / reach) ** 2)
        for i in range(len(points)):
            u, v = _project(points[i], pose, intrinsics)
            nx, ny = F(points[i, columns.NORMAL_X]), F(points[i, columns.NORMAL_Y])
            is_silhouette = points[i, columns.IS_SILHOUETTE] > 0
            found[i, 0], found[i, 1] = _search(
                geometry, u, v, nx, ny, is_silhouette, falloff
            )
        information = gauss_newton_step(
            points, found, pose, intrinsics, is_calibrated, reach
        )
    return information


@kernel
def _optical_flow(
    points: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    photo: NDArray,
    rendered: NDArray,
) -> NDArray:
    """Give each point's shift along its normal from render to photo, and its weight."""
    found, (height, width, _) = np.zeros((len(points), 2)), photo.shape
    for i in range(len(points)):
        u, v = _project(points[i], pose, intrinsics)
        if not (1 <= u < width - 2 and 1 <= v < height - 2):
            continue
        nx, ny = points[i, columns.NORMAL_X], points[i, columns.NORMAL_Y]
        product = energy = error = 0.0
        for y in range(int(v), int(v) + 2):
            for x in range(int(u), int(u) + 2):
                share = (1 - abs(u - x)) * (1 - abs(v - y))
                for k in range(3):
                    slope = nx * (rendered[y, x + 1, k] - rendered[y, x - 1, k]) / 2
                    slope += ny * (rendered[y + 1, x, k] - rendered[y - 1, x, k]) / 2
                    gap = rendered[y, x, k] - photo[y, x, k]
                    product += share * slope * gap
                    energy += share * slope * slope
                    error += share * gap * gap
        found[i, 0] = product / (energy + 1e-9)
        found[i, 1] = energy / (energy + error + NOISE**2)
    return found


@inline
def _project(point: NDArray, pose: NDArray, intrinsics: NDArray) -> tuple[float, float]:
    zoom = intrinsics[0] / max(point[columns.POINT + 2] + pose[2, 3], 0.05)
    u = (point[columns.POINT] + pose[0, 3]) * zoom + intrinsics[2]
    return F(u), F((point[columns.POINT + 1] + pose[1, 3]) * zoom + intrinsics[3])


@inline
def _search(
    geometry: NDArray,
    u: float,
    v: float,
    nx: float,
    ny: float,
    is_silhouette: bool,
    falloff: NDArray,
) -> tuple[float, float]:
    """Give the mean offset along a normal of the edges like this one, and its weight.

    The search follows the row or column nearest to the normal, over whole pixels.
    """
    height, width, _ = geometry.shape
    x, y, half = int(np.floor(u + F(0.5))), int(np.floor(v + F(0.5))), len(falloff) // 2
    if not (0 <= x < width and 0 <= y < height):
        return F(0), F(0)
    dx = (1 if nx > 0 else -1) if abs(nx) > abs(ny) else 0
    dy = 0 if dx else (1 if ny > 0 else -1)
    cos, sin = nx * nx - ny * ny, F(2) * nx * ny
    total = first = second = F(0)
    for t in range(-half, half + 1):
        j, i = x + t * dx, y + t * dy
        if not (0 < j < width - 1 and 0 < i < height - 1):
            continue
        a, b = np.uintp(i), np.uintp(j)
        along = geometry[a, b, EDGE_COS] * cos + geometry[a, b, EDGE_SIN] * sin
        response = max(F(0.25) * geometry[a, b, EDGE] + F(0.75) * along, F(0))
        if is_silhouette:
            inner = geometry[np.uintp(i - dy), np.uintp(j - dx), MASK]
            outer = geometry[np.uintp(i + dy), np.uintp(j + dx), MASK]
            response = F(0.3) * response + max(inner - outer, F(0))
        weight = response * response * falloff[np.uintp(t + half)]
        total, first = total + weight, first + weight * F(t)
        second += weight * F(t * t)
    mean = first / (total + F(1e-9))
    variance = second / (total + F(1e-9)) - mean * mean
    offset = (F(x) + mean * dx - u) * nx + (F(y) + mean * dy - v) * ny
    trust = total / (total + F(FAINT)) / (F(1) + F(0.5) * variance)
    return offset, trust * F(2 if is_silhouette else 1)
