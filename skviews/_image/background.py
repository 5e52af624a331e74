"""The plain background behind an object: its colour, read from the picture or given."""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval, StrOptions

from skviews._io.pictures import to_float, to_grey

Background = str | float | Sequence[float]

#: What an estimator's `background` argument accepts.
BACKGROUND_CONSTRAINT = [
    StrOptions({"auto", "white", "black"}),
    Interval(Real, 0, 1, closed="both"),
    "array-like",
]


def flatten_alpha(pictures: NDArray, background: Background = "auto") -> NDArray:
    """Lay ``(n, h, w, 4)`` pictures on a background, as float RGB. Others pass through.

    The background of "auto" is white, or black behind an object that is itself white.
    """
    if pictures.shape[-1] != 4:
        return pictures
    pixels = to_float(pictures)
    alpha = pixels[..., 3:]
    color = pixels[..., :3] * alpha
    if _is_auto(background):
        light, area = (to_grey(color).sum((1, 2)), alpha.sum((1, 2)))
        behind = (light <= 0.9 * area).astype(np.float32)[:, None, None]
    else:
        behind = _given_color(background, 3)
    return color + (1 - alpha) * behind


def background_color(pictures: NDArray, background: Background = "auto") -> NDArray:
    """Give the ``(n, c)`` colour, in 0..1, behind grey or RGB ``(n, h, w, c)`` stacks.

    "auto" takes the median of the border near the corners, which an object that fills
    the frame is the least likely to reach.
    """
    if not _is_auto(background):
        color = _given_color(background, pictures.shape[3])
        return np.tile(color, (len(pictures), 1))
    samples = _sorted_corners(pictures)
    return to_float(samples[:, samples.shape[1] // 2])


def background_noise(pictures: NDArray) -> NDArray:
    """Estimate the standard deviation of each picture's background, in 0..1.

    It rests on the tightest half of the samples, so the object may cover the others.
    """
    samples = to_float(_sorted_corners(pictures))
    half = samples.shape[1] // 2
    return (samples[:, half:] - samples[:, :half]).min(axis=1).max(axis=1) / 1.2


def _sorted_corners(pictures: NDArray) -> NDArray:
    y, x = _corner_pixels(*pictures.shape[1:3])
    return np.sort(pictures[:, y, x], axis=1)


@lru_cache(maxsize=16)
def _corner_pixels(height: int, width: int) -> tuple[NDArray, NDArray]:
    """Pick 64 pixels of the border, eight each way from each corner."""
    down, across = np.arange(8) * height // 96, np.arange(8) * width // 96
    y, x = np.r_[down, 0 * across], np.r_[0 * down, across]
    return np.r_[y, y, ~y, ~y], np.r_[x, ~x, x, ~x]


def _is_auto(background: Background) -> bool:
    return isinstance(background, str) and background == "auto"


def _given_color(background: Background, channels: int) -> NDArray:
    if isinstance(background, str):
        background = {"white": 1.0, "black": 0.0}[background]
    color = np.array(background, dtype=np.float32, ndmin=1)
    if color.shape not in ((1,), (3,)) or not ((color >= 0) & (color <= 1)).all():
        raise ValueError(
            f"background must be a grey level or RGB triple in 0..1; got {background}."
        )
    return np.resize(to_grey(color) if channels == 1 else color, channels)
