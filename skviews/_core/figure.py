"""Figure and ground: which pixels of a picture show the object."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.ground import Background, flatten_alpha, ground_colour
from skviews._core.pictures import is_tiny, to_float

#: The least difference from the ground, in any channel, that counts as figure.
MIN_CONTRAST = 0.04


def figure_mask(picture: NDArray, background: Background = "auto") -> NDArray:
    """Mark the object's pixels in one ``(h, w, c)`` picture; all, if it is tiny."""
    if is_tiny(picture):
        return np.ones(picture.shape[:2], dtype=bool)
    stack = flatten_alpha(picture[None], background)
    contrast = np.abs(to_float(stack[0]) - ground_colour(stack, background)[0])
    return contrast.max(axis=-1) > MIN_CONTRAST
