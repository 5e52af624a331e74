"""Where a scene has an object's colours, by histogram backprojection.

The scan's network knows colour only as a mean. This knows each colour of an object,
and how rare it is in this scene.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from skviews.detection.clutter.scene import Scene

F = np.float32

#: The bins of brightness, and of each of two chromaticities.
BINS = 10, 24, 24
#: A photo shows a colour with these gains, and these changes of saturation.
GAINS, SATURATIONS = np.geomspace(0.55, 1.25, 6), np.array([0.75, 1, 1.3, 1.7])
#: The share of a scene that one object is taken to cover, beforehand.
PRIOR = 0.1
#: A scene is reduced to about this many pixels.
N_PIXELS = 80_000
#: Half the side of a square on an object, and of one round it, in RMS radii.
INNER, OUTER = 0.95, 2.1


def color_histogram(colors: NDArray, weights: NDArray) -> NDArray:
    """Give the density of ``(n, 3)`` colours in 0..1, as photos may show them."""
    chosen = np.searchsorted(
        weights.cumsum() / weights.sum(), np.linspace(0.001, 0.999, 500)
    )
    grey = colors[chosen].mean(axis=1, keepdims=True)
    varied = grey + SATURATIONS[:, None, None] * (colors[chosen] - grey)
    return _density(_bins((GAINS[:, None, None, None] * varied).clip(0, 1)))


class Backprojection:
    """A scene's pixels as bins of colour, and squares round some places in it."""

    def __init__(self, scene: Scene, centres: NDArray, radii: NDArray) -> None:
        pixels, zoom = scene.level(max(round(np.log2(scene.size.prod() / N_PIXELS)), 0))
        self.bins = _bins(pixels[..., :3] / F(255))
        self.density = _density(self.bins)
        reach = np.multiply.outer([[-INNER, INNER], [-OUTER, OUTER]], radii)[..., None]
        corners = np.rint((centres + 0.5 + reach) * zoom).clip(0, pixels.shape[1::-1])
        x, y = np.moveaxis(corners.astype(np.intp), -1, 0)
        self.corners = y[:, [0, 1, 0, 1]] * (pixels.shape[1] + 1) + x[:, [0, 1, 1, 0]]
        self.areas = (x[:, 1] - x[:, 0]) * (y[:, 1] - y[:, 0])

    def shares(self, histogram: NDArray) -> tuple[NDArray, NDArray]:
        """Give the share of an object's colours at each place, and round it."""
        own = PRIOR * histogram
        posterior = (own / (own + (1 - PRIOR) * self.density + F(1e-9))).take(self.bins)
        a, b, c, d = cv2.integral(posterior).take(self.corners).swapaxes(0, 1)
        (inner, outer), (small, large) = a + b - c - d, self.areas
        return inner / (small + 1), (outer - inner) / (large - small + 1)


def _bins(colors: NDArray) -> NDArray:
    """Give each colour's bin. A dark one counts as greyer: its hue is noisy."""
    red, green, blue = np.moveaxis(colors, -1, 0)
    total = red + green + blue + F(0.3)
    axes = (
        np.log(total / F(0.3)) / np.log(F(11)),
        (red - green) / total * F(0.7) + F(0.5),
        (blue - (red + green) / 2) / total * F(0.8) + F(0.5),
    )
    indices = [(axis * n).astype(np.intp) for axis, n in zip(axes, BINS, strict=True)]
    return np.ravel_multi_index(indices, BINS, mode="clip")


def _density(bins: NDArray) -> NDArray:
    counts = np.bincount(bins.ravel(), minlength=np.prod(BINS)).reshape(BINS)
    return gaussian_filter(counts.astype(F) / bins.size, 0.7).ravel()
