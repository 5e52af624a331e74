"""Measures of how well a rendered hypothesis explains a window's geometry map."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.geometry_map import (
    EDGE,
    EDGE_COS,
    EDGE_SIN,
    MASK,
    NORMAL_X,
    NORMAL_Y,
    draw_map,
)
from skviews._rendering.shapes import BACKGROUND, Buffers
from skviews.detection.windows import Window

F = np.float32

#: What `Verifier.measure` gives. All are lower for a better fit.
MEASURES = ("mask", "stray", "edges", "unexplained", "missing", "normals")
#: How far a photo's chromaticity and log brightness stray from a mesh's own colours,
#: and the least and the greatest log odds that colour gives.
CHROMA_STD, BRIGHTNESS_STD = 0.04, 0.4
COLOR_ODDS = -8.0, 1.5


class Verifier:
    """Compares renders with one window."""

    def __init__(self, window: Window) -> None:
        self.pixels = window.pixels
        self.geometry, self.normal_error = window.estimate
        self.edges = _blurred_edges(self.geometry)

    def measure(self, buffers: Buffers, edges: NDArray) -> NDArray:
        """Give the `MEASURES` of a render at the window's size."""
        model = draw_map(buffers, edges, 1)
        photo = self.geometry, self.edges, self.normal_error
        return _measures(*photo, model, _blurred_edges(model))

    def color_odds(self, buffers: Buffers, colors: NDArray) -> float:
        """Give the log odds of a mesh's own colours, against any colours at all."""
        shared = (buffers.faces != BACKGROUND) & (self.geometry[..., MASK] > 0.5)
        if not shared.any():
            return 0.0
        both = (
            np.stack([self.pixels[shared] / 255, colors[buffers.faces[shared]]]) + 0.1
        )
        brightness = both.sum(axis=2, keepdims=True)
        seen, own = both / brightness
        is_grey = not np.ptp(cv2.mean(self.pixels)[:3])
        chroma = 0 if is_grey else abs(seen - own).mean() / CHROMA_STD
        exposure = np.log(brightness[0] / brightness[1]).mean() / BRIGHTNESS_STD
        return max(COLOR_ODDS[1] - (chroma**2 + exposure**2) / 2, COLOR_ODDS[0])


def _blurred_edges(geometry: NDArray) -> NDArray:
    """Give a map's three edge channels, blurred so that near misses overlap."""
    return cv2.GaussianBlur(_edge_channels(geometry), (5, 5), 1.1)


@kernel
def _edge_channels(geometry: NDArray) -> NDArray:
    out = np.empty((*geometry.shape[:2], 3), F)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            for k in range(3):
                out[y, x, k] = geometry[y, x, EDGE + k]
    return out


@kernel
def _measures(
    photo: NDArray,
    photo_edges: NDArray,
    normal_error: NDArray,
    model: NDArray,
    model_edges: NDArray,
) -> NDArray:
    area = wrong = stray = shared = turned = F(1e-3)
    product = photo_energy = model_energy = F(1e-3)
    seen = unexplained = missing = F(1e-3)
    for y in range(photo.shape[0]):
        for x in range(photo.shape[1]):
            p, m = photo[y, x], model[y, x]
            u, v = photo_edges[y, x], model_edges[y, x]
            gap = abs(p[MASK] - m[MASK])
            area, wrong = area + p[MASK], wrong + gap
            # Far from any edge, a wrong pixel is no rounding.
            stray += gap * gap * max(F(1) - F(8) * min(u[0], v[0]), F(0))
            both = p[MASK] * m[MASK]
            dx = p[NORMAL_X] * m[MASK] - m[NORMAL_X] * p[MASK]
            dy = p[NORMAL_Y] * m[MASK] - m[NORMAL_Y] * p[MASK]
            shared += both
            turned += np.sqrt(dx * dx + dy * dy) / (normal_error[y, x] + F(0.05))
            product += u[0] * v[0] + u[1] * v[1] + u[2] * v[2]
            photo_energy += u[0] * u[0] + u[1] * u[1] + u[2] * u[2]
            model_energy += v[0] * v[0] + v[1] * v[1] + v[2] * v[2]
            # Each side's edges, and the support of the same direction on the other.
            aligned = p[EDGE_COS] * v[1] + p[EDGE_SIN] * v[2]
            support = (F(0.3) * p[EDGE] * v[0] + F(0.7) * aligned) / (p[EDGE] + F(1e-3))
            weight = p[EDGE] * p[EDGE]
            seen += weight
            unexplained += weight / (F(1) + F(12) * max(support, F(0))) ** 2
            aligned = m[EDGE_COS] * u[1] + m[EDGE_SIN] * u[2]
            support = (F(0.3) * m[EDGE] * u[0] + F(0.7) * aligned) / (m[EDGE] + F(1e-3))
            missing += m[EDGE] / (F(1) + F(20) * max(support, F(0))) ** 2
    cosine = product / np.sqrt(photo_energy * model_energy)
    out = np.empty(6)
    out[0] = np.log(wrong / area + 0.02)
    out[1] = np.log(stray / area + 0.003)
    out[2] = np.log(1.02 - cosine)
    out[3] = np.log(unexplained / seen + 0.01)
    out[4] = np.log(missing / np.sqrt(area) + 0.3)
    out[5] = turned / shared
    return out
