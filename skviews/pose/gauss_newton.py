"""One damped Gauss-Newton step of a pose, from how far its edges should move."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering import edges as columns

#: Three of rotation, three of translation, and the strength of the perspective.
N_PARAMETERS = 7
#: With no camera, the nearness (one over the distance in radii) has this normal prior.
NEARNESS, NEARNESS_STD = 0.11, 0.07
LEAST_NEARNESS, MOST_NEARNESS = 0.01, 0.45
#: A step that turns the shape by a radian, or moves it by its radius, costs as much as
#: moving every point by this share of that radius.
DAMPING = 0.05


@kernel
def gauss_newton_step(
    points: NDArray,
    found: NDArray,
    pose: NDArray,
    intrinsics: NDArray,
    is_calibrated: bool,
    reach: float,
) -> NDArray:
    """Move a pose and its edges' points in place, and give the information matrix.

    `found` holds each point's offset along its normal, and a weight. The larger their
    `reach` in pixels, the more the step is damped. Unless the camera `is_calibrated`,
    the focal length changes too, so that the perspective fits.
    """
    information, gradient = _normal_equations(points, found, pose, intrinsics[0])
    radius, nearness = intrinsics[0] / pose[2, 3], 1 / pose[2, 3]
    damping = len(points) * (DAMPING * radius * min(reach / 3, 1)) ** 2 + 1
    prior = len(points) * (0.05 * reach / NEARNESS_STD) ** 2
    damped = information.copy()
    for k in range(N_PARAMETERS):
        damped[k, k] += damping
    damped[-1, -1] += 1e12 if is_calibrated else prior
    gradient[-1] += prior * (NEARNESS - nearness)
    step = _solve(damped, gradient)

    _turn(step, pose, points)
    closer = np.exp(min(max(step[5], -0.3), 0.3))
    pose[0, 3] = (pose[0, 3] + step[3]) / closer
    pose[1, 3] = (pose[1, 3] + step[4]) / closer
    if is_calibrated:
        pose[2, 3] /= closer
    else:
        pose[2, 3] = 1 / min(max(nearness + step[6], LEAST_NEARNESS), MOST_NEARNESS)
        intrinsics[0] = intrinsics[1] = radius * closer * pose[2, 3]
    return information


@inline
def _normal_equations(
    points: NDArray, found: NDArray, pose: NDArray, focal: float
) -> tuple[NDArray, NDArray]:
    """Give J'WJ and J'Wr."""
    tx, ty, tz = pose[0, 3], pose[1, 3], pose[2, 3]
    information = np.zeros((N_PARAMETERS, N_PARAMETERS))
    gradient, row = np.zeros(N_PARAMETERS), np.empty(N_PARAMETERS)
    for i in range(len(points)):
        x, y = points[i, columns.POINT], points[i, columns.POINT + 1]
        z = points[i, columns.POINT + 2]
        depth = max(z + tz, 0.05)
        # How far the point moves along its normal, for a move along x, y and z.
        gx = focal / depth * points[i, columns.NORMAL_X]
        gy = focal / depth * points[i, columns.NORMAL_Y]
        gz = -((x + tx) * gx + (y + ty) * gy) / depth
        row[0], row[1], row[2] = y * gz - z * gy, z * gx - x * gz, x * gy - y * gx
        row[3], row[4], row[5] = gx, gy, -(gx * tx + gy * ty + gz * tz)
        row[6] = gz * z * tz
        weight = found[i, 1] * points[i, columns.WEIGHT]
        for j in range(N_PARAMETERS):
            gradient[j] += weight * row[j] * found[i, 0]
            for k in range(N_PARAMETERS):
                information[j, k] += weight * row[j] * row[k]
    return information, gradient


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
