"""The camera, light and ground that both renderers share."""

from dataclasses import dataclass

from numpy.typing import NDArray

from skviews._core.camera import Camera

# A face shows its colour times the sum of three lights: one from all sides, one from
# the camera, and the key light. The last two follow Lambert's cosine law.
AMBIENT, HEADLIGHT, KEY_LIGHT = 0.2, 0.3, 0.5


@dataclass(frozen=True)
class Studio:
    """Everything in a picture but the object and the viewpoint."""

    camera: Camera
    #: The unit vector to the key light, along the picture's right, up and back.
    light: NDArray
    #: The ground's level in 0..1, for each channel of the picture.
    background: NDArray
