"""How well a view explains the pixels, by the network and without it."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews.detection.clutter import comparison, views
from skviews.detection.clutter.comparison import Comparison

F = np.float32

#: What a candidate is judged by. All but the motion are higher for a better fit.
MEASURES = (
    *("odds", "in place", "motion", "visible"),
    *("outline", "internal edges", "region", "texture", "shading", "hue", "exposure"),
    *("size", "proposal", "constant"),
)
#: How far a photo's chromaticity and log brightness stray from an object's own.
CHROMA_STD, BRIGHTNESS_STD = 0.05, 0.4


def measure(pixels: NDArray, view: NDArray, compared: Comparison) -> NDArray:
    """Give the `MEASURES` of a view in a window's RGBA, less the last three."""
    (cells, alpha, photo, posterior), shown = compared, compared.shown()
    area, flow = alpha.sum(), np.hypot(cells[..., 0], cells[..., 1])
    network = (
        np.vdot(alpha, cells[..., comparison.RIGHT]) / area,
        np.vdot(alpha, expit(cells[..., comparison.IN_PLACE])) / (shown.sum() + 1),
        np.log(np.vdot(alpha, flow) / area / len(alpha) + 0.002),
        shown.sum() / area,
    )
    shows = cv2.blur(shown, (3, 3)) / (cv2.blur(alpha, (3, 3)) + F(1e-3))
    shows = cv2.resize(shows, view.shape[:2]) * (pixels[..., 3] == 255)
    edges = _edges(photo, view, shows, posterior)
    return np.array([*network, *edges, *_surface(photo, view, shows)])


def _edges(
    photo: NDArray, view: NDArray, shows: NDArray, posterior: NDArray
) -> tuple[float, ...]:
    """Measure the outline, the internal edges, and the regions' contrast."""
    alpha, seen = view[..., views.ALPHA].copy(), _gradients(photo[..., :3])
    energy = abs(seen) ** 2 @ np.ones(3, F)
    # The square of a gradient is the same whichever side of an edge is brighter.
    squares = (
        seen**2
        @ np.ones(3, F)
        / np.sqrt((energy + F(0.002)) * (cv2.blur(energy, (9, 9)) + F(0.004)))
    )
    inside = cv2.erode(alpha, np.ones((3, 3)))
    outline = _gradients(alpha)[..., 0] ** 2
    internal = _gradients(view[..., views.NORMAL :]) ** 2 @ np.ones(4, F) * inside
    support = [
        np.vdot(own * weights, squares).real / (np.vdot(weights, abs(own)) + 2)
        for own in (outline, internal)
        for weights in [shows / np.sqrt(abs(own) + F(0.02))]
    ]
    blurred = cv2.GaussianBlur(alpha, (0, 0), 3)
    rims = shows * alpha * (1 - blurred), shows * (1 - alpha) * blurred
    inner, outer = (np.vdot(rim, posterior) / (rim.sum() + 1) for rim in rims)
    return *support, inner - outer


def _surface(photo: NDArray, view: NDArray, shows: NDArray) -> tuple[float, ...]:
    """Compare the pixels that show with the view's colours and relit normals."""
    weights = (shows * cv2.erode(view[..., views.ALPHA].copy(), np.ones((3, 3))))[
        ..., None
    ]
    own, seen = (
        np.sqrt(weights / (abs(each) + F(0.05))) * each
        for each in (_gradients(view[..., views.COLOR]), _gradients(photo[..., :3]))
    )
    strength, area = np.vdot(own, own).real, weights.sum() + 1
    cosine = np.vdot(own, seen).real / np.sqrt(
        strength * np.vdot(seen, seen).real + 1e-6
    )
    texture = (cosine - 0.3) * strength / (strength + 0.05 * area)

    rows = np.flatnonzero(weights > 0.05)[::2]
    w, own, seen = (
        each.reshape(-1, each.shape[2])[rows] for each in (weights, view, photo)
    )
    w = w[:, 0] / (w.sum() + F(1e-3))
    both = (
        np.stack([own[:, views.COLOR], seen[:, :3]]) / views.COLOR_GAIN
        + views.MID_GREY
        + F(0.1)
    )
    brightness = both.sum(axis=2)
    shade = np.log(brightness[1] / brightness[0])
    exposure = w @ shade
    normals = (
        own[:, views.NORMAL : views.DEPTH] - w @ own[:, views.NORMAL : views.DEPTH]
    )
    products = (w * (shade - exposure)) @ normals
    explained = products @ np.linalg.solve(
        normals.T * w @ normals + 0.01 * np.eye(3), products
    )
    shading = explained / (w @ (shade - exposure) ** 2 + 0.003)
    chroma = (
        abs(np.subtract(*(both / brightness[..., None]))).sum(axis=1) / 2 / CHROMA_STD
    )
    has_color = w @ own[:, views.HAS_COLOR]
    hue = has_color * (w @ (1 / (1 + chroma**2)) - 0.5)
    return texture, shading, hue, -has_color * min((exposure / BRIGHTNESS_STD) ** 2, 9)


def _gradients(planes: NDArray) -> NDArray:
    """Give ``(h, w, c)`` gradients as x + iy."""
    smooth = cv2.GaussianBlur(np.ascontiguousarray(planes), (3, 3), 0.7)
    x, y = (cv2.Scharr(smooth, -1, *d, scale=1 / 32) for d in ((1, 0), (0, 1)))
    return np.atleast_3d(x + np.complex64(1j) * y)
