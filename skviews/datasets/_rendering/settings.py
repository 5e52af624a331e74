"""The camera, light and background that both renderers share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from skviews.geometry import Camera

Colour = str | float | Sequence[float]

# A face shows its colour times the sum of three lights: one from all sides, one from
# the camera, and the key light. The last two follow Lambert's cosine law.
AMBIENT, HEADLIGHT, KEY_LIGHT = 0.2, 0.3, 0.5
#: The object's default colour. Even fully lit, it stands out from a white background.
GREY = 0.75


@dataclass(frozen=True)
class RenderSettings:
    """Everything in a picture but the object and the viewpoint."""

    camera: Camera
    #: The height and width of the picture.
    shape: tuple[int, int]
    #: The unit vector to the key light, along the picture's right, up and back.
    light: NDArray
    #: The background's uint8 level in each channel of the picture.
    background: NDArray


def check_colour(colour: Colour, name: str) -> NDArray:
    """Return a colour as one grey level, or as red, green and blue, in 0..1."""
    problem = (
        f"{name} must be a grey level or an RGB triple in 0..1, or a colour's name; "
        f"got {colour!r}."
    )
    try:
        if isinstance(colour, str):
            rgb = np.divide(ImageColor.getrgb(colour), 255)
            return rgb[:3] if np.ptp(rgb[:3]) else rgb[:1]
        levels = np.array(colour, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise ValueError(problem) from None
    if levels.shape not in ((1,), (3,)) or not ((levels >= 0) & (levels <= 1)).all():
        raise ValueError(problem)
    return levels
