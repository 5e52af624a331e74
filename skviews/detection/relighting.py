"""The closest look: fit the light to a render, and compare it with the pixels."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.shapes import BACKGROUND
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.windows import FINE, Window
from skviews.pose.refinement import fit_pixels

F = np.float32

#: What `Relighter.measure` gives. All are lower for a better fit.
MEASURES = ("residual", "fine residual", "peak residual")
#: The picture is a sum of these terms: on the object, second-order spherical harmonics
#: of the normal, the depth of hollows and a ramp; on the background, a ramp.
N_HARMONICS, N_TERMS = 7, 13
#: Rendered samples to a side of a fine pixel.
SUPERSAMPLING = 2
RIDGE = 0.01 * np.eye(N_TERMS)


class Relighter:
    """Compares renders with a window's fine pixels."""

    def __init__(self, window: Window) -> None:
        self.photo = _smoothed(window.fine_pixels / F(255))

    def align(self, hypothesis: Hypothesis, n_steps: int) -> None:
        """Refine a pose that is within a pixel or two."""
        for _ in range(n_steps):
            edges, relit = hypothesis.render(FINE)[1], self.relight(hypothesis)
            hypothesis.refine(fit_pixels, edges, self.photo, relit)

    def measure(self, hypothesis: Hypothesis) -> NDArray:
        """Give the `MEASURES` of a hypothesis."""
        relit = self.relight(hypothesis)
        gap = self.photo - relit
        # What the light leaves unexplained is broad, and a wrong detail is not.
        squares = (
            each**2 @ np.ones(3, F) for each in (gap, gap - cv2.blur(gap, (9, 9)))
        )
        broad, fine = (each / self.variance for each in squares)
        peak = np.sqrt(np.vdot(fine, fine) / fine.size)
        return np.log(np.array([broad.mean(), fine.mean(), peak]) + 1e-5)

    @cached_property
    def variance(self) -> float:
        """That of the photo's pixels."""
        return float(np.square(cv2.meanStdDev(self.photo)[1]).sum()) + 1e-4

    def relight(self, hypothesis: Hypothesis) -> NDArray:
        """Render a hypothesis under the light that fits the photo best."""
        faces, inverse_depth, planes = hypothesis.buffers(FINE * SUPERSAMPLING)
        near = inverse_depth[::SUPERSAMPLING, ::SUPERSAMPLING].copy()
        is_object, size = np.sign(near), (len(near) // 8 | 1,) * 2
        around = cv2.blur(near, size) / (cv2.blur(is_object, size) + F(1e-6))
        hollows = (around - near) * F(hypothesis.pose[2, 3] ** 2)
        colors = hypothesis.model.shape.colors
        terms, albedo = _terms(faces, planes, colors, 3 * hollows.clip(0, 0.3))
        # Next to an edge, the photo's blur would lead the regression astray.
        shades = terms[..., :5] @ np.ones(5, F)
        spread = cv2.morphologyEx(shades, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        weights = (1 / (1 + 10 * spread[::2, ::2])).reshape(-1, 1)
        design = terms[::2, ::2].reshape(-1, N_TERMS) * weights
        shading = (self.photo[::2, ::2] / albedo[::2, ::2]).reshape(-1, 3) * weights
        light = np.linalg.solve(design.T @ design + RIDGE, design.T @ shading)
        return _smoothed(terms @ light.astype(F) * albedo)


def _smoothed(pixels: NDArray) -> NDArray:
    return cv2.GaussianBlur(pixels, (5, 5), 1.0)


@kernel
def _terms(
    faces: NDArray, planes: NDArray, colors: NDArray, hollows: NDArray
) -> tuple[NDArray, NDArray]:
    """Give each pixel's terms and albedo, as the means over its samples."""
    height, width = hollows.shape
    terms, albedo = (
        np.zeros((height, width, N_TERMS), F),
        np.ones((height, width, 3), F),
    )
    share = F(1 / SUPERSAMPLING**2)
    for y in range(height):
        for x in range(width):
            out = terms[y, x]
            for sample in range(SUPERSAMPLING**2):
                i, j = divmod(sample, SUPERSAMPLING)
                face = faces[SUPERSAMPLING * y + i, SUPERSAMPLING * x + j]
                if face == BACKGROUND:
                    continue
                nx, ny, nz = planes[face, 0], planes[face, 1], planes[face, 2]
                harmonics = F(1), nx, ny, nz, nx * ny, nx * nx - ny * ny, nz * nz
                for k in range(N_HARMONICS):
                    out[k] += share * harmonics[k]
                for k in range(3):
                    albedo[y, x, k] -= F(0.9) * share * (F(1) - colors[face, k])
            u, v, inside = F(x / width - 0.5), F(y / height - 0.5), out[0]
            outside = F(1) - inside
            out[7], out[8], out[9] = inside * hollows[y, x], inside * u, inside * v
            out[10], out[11], out[12] = outside, outside * u, outside * v
    return terms, albedo
