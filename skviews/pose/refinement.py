"""Edge-based refinement of a mesh's pose, after RAPiD (Harris and Stennett, 1990).

Each point on the rendered edges searches the picture along its normal, and damped
Gauss-Newton steps move the pose towards what the points find.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering import edges as columns
from skviews._rendering.geometry_map import EDGE, EDGE_COS, EDGE_SIN, MASK

F = np.float32

#: Three of rotation, three of translation, and the strength of the perspective.
N_PARAMETERS = 7
#: With no camera, the nearness (one over the distance in radii) has this normal prior.
NEARNESS, NEARNESS_STD = 0.11, 0.07
LEAST_NEARNESS, MOST_NEARNESS = 0.01, 0.45
#: A step that turns the shape by a radian, or moves it by its radius, costs as much as
#: moving every point by this share of that radius.
DAMPING = 0.05
#: The edge response under which a point has found nothing.
FAINT = 0.1


@kernel
def fit_edges(
    edges: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    geometry: NDArray,
    reaches: NDArray,
    n_points: int,
    is_calibrated: bool,
) -> NDArray:
    """Move a pose, in place, so that the edges rendered in it lie on a map's.

    There is one step for each of `reaches`, the search's standard deviation in pixels.
    Unless the camera `is_calibrated`, the focal length in `intrinsics` changes too, so
    that the perspective fits. Gives the last step's information matrix.
    """
    stride = max(len(edges) / n_points, 1.0)
    chosen = np.empty((int(len(edges) / stride), columns.N_COLUMNS))
    for i in range(len(chosen)):
        for k in range(columns.N_COLUMNS):
            chosen[i, k] = edges[int(i * stride), k]
        for k in range(3):
            chosen[i, columns.POINT + k] -= pose[k, 3]
    information = np.zeros((N_PARAMETERS, N_PARAMETERS))
    for reach in reaches:
        gradient = _normal_equations(
            chosen, pose, intrinsics, geometry, reach, information
        )
        radius, nearness = intrinsics[0] / pose[2, 3], 1 / pose[2, 3]
        damped = information.copy()
        for k in range(N_PARAMETERS):
            damped[k, k] += (
                len(chosen) * (DAMPING * radius) ** 2 * min(reach / 3, 1) ** 2 + 1
            )
        prior = (
            1e12 if is_calibrated else len(chosen) * (0.05 * reach / NEARNESS_STD) ** 2
        )
        damped[6, 6] += prior
        gradient[6] += 0 if is_calibrated else prior * (NEARNESS - nearness)
        step = _solve(damped, gradient)
        _turn(step, pose, chosen)
        pose[0, 3] += step[3]
        pose[1, 3] += step[4]
        closer = np.exp(min(max(step[5], -0.3), 0.3))
        if is_calibrated:
            for k in range(3):
                pose[k, 3] /= closer
        else:
            pose[0, 3] /= closer
            pose[1, 3] /= closer
            nearness = min(max(nearness + step[6], LEAST_NEARNESS), MOST_NEARNESS)
            pose[2, 3] = 1 / nearness
            intrinsics[0] = intrinsics[1] = radius * closer / nearness
    return information


@inline
def _normal_equations(
    points: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    geometry: NDArray,
    reach: float,
    information: NDArray,
) -> NDArray:
    """Fill `information` with J'WJ, and give J'Wr."""
    focal, tx, ty, tz = intrinsics[0], pose[0, 3], pose[1, 3], pose[2, 3]
    half = int(2 * reach + 1)
    falloff = np.empty(2 * half + 1, F)
    for t in range(len(falloff)):
        falloff[t] = np.exp(-0.5 * ((t - half) / reach) ** 2)
    information.fill(0)
    gradient, row = np.zeros(N_PARAMETERS), np.empty(N_PARAMETERS)
    for i in range(len(points)):
        x, y = points[i, columns.POINT], points[i, columns.POINT + 1]
        z = points[i, columns.POINT + 2]
        nx, ny = points[i, columns.NORMAL_X], points[i, columns.NORMAL_Y]
        zoom = focal / max(z + tz, 0.05)
        u, v = (x + tx) * zoom, (y + ty) * zoom
        offset, trust = _search(
            geometry,
            F(u + intrinsics[2]),
            F(v + intrinsics[3]),
            F(nx),
            F(ny),
            points[i, columns.IS_SILHOUETTE] > 0,
            falloff,
        )
        # How far the point moves along its normal, for a move along x, y and z.
        gx, gy, gz = zoom * nx, zoom * ny, -(u * nx + v * ny) * zoom / focal
        row[0], row[1], row[2] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
        row[3], row[4], row[5] = gx, gy, -(gx * tx + gy * ty + gz * tz)
        row[6] = gz * z * tz
        weight = trust * points[i, columns.WEIGHT]
        for j in range(N_PARAMETERS):
            gradient[j] += weight * row[j] * offset
            for k in range(N_PARAMETERS):
                information[j, k] += weight * row[j] * row[k]
    return gradient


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

    The search follows the row or column nearest to the normal, so it reads whole pixels.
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


@inline
def _solve(matrix: NDArray, vector: NDArray) -> NDArray:
    """Solve a small positive definite system in place. LAPACK is slow to compile."""
    n = len(vector)
    for i in range(n):
        for j in range(n):
            if j != i:
                ratio = matrix[j, i] / matrix[i, i]
                vector[j] -= ratio * vector[i]
                for k in range(n):
                    matrix[j, k] -= ratio * matrix[i, k]
    for i in range(n):
        vector[i] /= matrix[i, i]
    return vector


@inline
def _turn(step: NDArray, pose: NDArray, points: NDArray) -> None:
    """Rotate the pose's axes and the points by a step's rotation vector."""
    for k in range(3):
        pose[0, k], pose[1, k], pose[2, k] = _rotated(
            step, pose[0, k], pose[1, k], pose[2, k]
        )
    for i in range(len(points)):
        p = points[i, columns.POINT :]
        p[0], p[1], p[2] = _rotated(step, p[0], p[1], p[2])


@inline
def _rotated(step: NDArray, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Apply the Cayley rotation, which for a small step is that of its vector."""
    a, b, c = step[0] / 2, step[1] / 2, step[2] / 2
    scale = 2 / (1 + a * a + b * b + c * c)
    p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
    return (
        x + scale * (p + b * r - c * q),
        y + scale * (q + c * p - a * r),
        z + scale * (r + a * q - b * p),
    )
