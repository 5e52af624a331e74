"""The closest look: fit the light to a render, and compare it with the pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering.shapes import BACKGROUND, Buffers

F = np.float32

#: What `Relighter.measure` gives. All are lower for a better fit.
MEASURES = ("residual", "peak residual", "gradients")
#: The object's brightness has this many terms: second-order spherical harmonics of the
#: normal, the depth of hollows and a ramp. The background has a ramp.
N_OBJECT, N_TERMS = 10, 13


class Relighter:
    """Compares renders with a window's fine pixels."""

    def __init__(self, pixels: NDArray) -> None:
        self.smooth = cv2.GaussianBlur(pixels.astype(F) / F(255), (5, 5), 1.0)
        self.gradients = _normalized_gradients(self.smooth)
        self.variance = np.square(cv2.meanStdDev(self.smooth)[1]).sum() + 1e-4

    def measure(self, buffers: Buffers, colors: NDArray) -> NDArray:
        """Give the `MEASURES` of a render under the light that fits best."""
        is_object = (buffers.faces != BACKGROUND).astype(F)
        depth = is_object / (buffers.inverse_depth + F(1e-9))
        size = (len(depth) // 8 | 1,) * 2
        around = cv2.blur(depth, size) / (cv2.blur(is_object, size) + F(1e-6))
        relit = _relight(self.smooth, buffers, colors, depth - around)
        relit = cv2.GaussianBlur(relit, (5, 5), 1.1)
        residual = cv2.blur(self.smooth - relit, (3, 3)) ** 2 @ np.ones(3, F)
        residual /= self.variance
        peak = np.sqrt(np.vdot(residual, residual) / residual.size)
        u, v = self.gradients, _normalized_gradients(relit)
        cosine = np.vdot(u, v) / np.sqrt(np.vdot(u, u) * np.vdot(v, v) + 1e-6)
        return np.log([residual.mean() + 1e-3, peak + 1e-3, 1.005 - cosine])


def _normalized_gradients(smooth: NDArray) -> NDArray:
    logs = cv2.log(smooth.clip(0) + F(0.1))
    gx, gy = (cv2.Sobel(logs, -1, *d, ksize=1) for d in ((1, 0), (0, 1)))
    energy = cv2.blur((gx * gx + gy * gy) @ np.ones(3, F), (9, 9))
    gain = cv2.merge([1 / np.sqrt(energy + F(0.03**2))] * 3)
    return np.stack([gx * gain, gy * gain])


@kernel
def _relight(
    smooth: NDArray, buffers: Buffers, colors: NDArray, hollows: NDArray
) -> NDArray:
    """Regress each colour channel on the terms, and give the fitted picture."""
    height, width, _ = smooth.shape
    terms = np.empty(N_TERMS, F)
    gram, moments = np.zeros((N_TERMS, N_TERMS)), np.zeros((N_TERMS, 3))
    faces = buffers.faces
    for y in range(2, height - 2, 3):
        for x in range(2, width - 2, 3):
            is_ground = faces[y, x] == BACKGROUND
            n_ground = (faces[y - 2, x] == BACKGROUND) + (faces[y + 2, x] == BACKGROUND)
            n_ground += (faces[y, x - 2] == BACKGROUND) + (
                faces[y, x + 2] == BACKGROUND
            )
            weight = 1.0 if n_ground == 4 * is_ground else 0.03
            first, last = _terms(buffers, hollows, y, x, terms)
            for i in range(first, last):
                for k in range(3):
                    albedo = 1 if is_ground else colors[faces[y, x], k] + 0.1
                    moments[i, k] += weight * terms[i] * smooth[y, x, k] / albedo
                for j in range(first, last):
                    gram[i, j] += weight * terms[i] * terms[j]
    for i in range(N_TERMS):
        gram[i, i] += 1e-3 if i in (0, N_OBJECT) else 0.05
    light = np.linalg.solve(gram, moments).astype(F)
    out = np.empty_like(smooth)
    for y in range(height):
        for x in range(width):
            first, last = _terms(buffers, hollows, y, x, terms)
            for k in range(3):
                total = F(0)
                for i in range(first, last):
                    total += terms[i] * light[i, k]
                out[y, x, k] = total * (1 if first else colors[faces[y, x], k] + 0.1)
    return out


@inline
def _terms(
    buffers: Buffers, hollows: NDArray, y: int, x: int, out: NDArray
) -> tuple[int, int]:
    """Write a pixel's terms, and give the range of those that are not zero."""
    face = buffers.faces[y, x]
    u, v = F(x / hollows.shape[1] - 0.5), F(y / hollows.shape[0] - 0.5)
    if face == BACKGROUND:
        out[N_OBJECT], out[N_OBJECT + 1], out[N_OBJECT + 2] = 1, u, v
        return N_OBJECT, N_TERMS
    nx, ny, nz = (
        buffers.planes[face, 0],
        buffers.planes[face, 1],
        buffers.planes[face, 2],
    )
    out[0], out[1], out[2], out[3], out[4], out[5] = 1, u, v, nx, ny, nz + F(0.7)
    out[6], out[7], out[8] = nx * ny, nx * nx - ny * ny, nz * nz - F(0.5)
    out[9] = min(max(hollows[y, x], F(0)), F(0.3)) * F(3)
    return 0, N_OBJECT
