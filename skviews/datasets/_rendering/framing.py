"""The camera of a field of view, and the distance at which a mesh fills its frame."""

import math

import numpy as np

from skviews.geometry import Camera

#: The share of the frame that the unit sphere spans at the default distance.
FILL = 0.96


def centred_camera(shape: tuple[int, int], field_of_view: float) -> Camera:
    """Give the camera that sees so many degrees across the frame's shorter side."""
    height, width = shape
    focal = min(shape) / 2 / math.tan(math.radians(field_of_view) / 2)
    cx, cy = (width - 1) / 2, (height - 1) / 2
    return Camera(np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]]))


def framing_distance(camera: Camera, shape: tuple[int, int]) -> float:
    """Give the distance from which the unit sphere, on the optical axis, just fits."""
    (height, width), (_, _, cx, cy) = shape, camera.intrinsics
    if not (0 <= cx <= width - 1 and 0 <= cy <= height - 1):
        raise ValueError(
            f"The camera's principal point ({cx:g}, {cy:g}) is outside a picture of "
            f"{width} x {height} pixels, so a mesh on its axis would not show. Pass "
            "the camera's size=(height, width)."
        )
    borders = [-0.5, cy], [width - 0.5, cy], [cx, -0.5], [cx, height - 0.5]
    half_width = np.linalg.norm(camera.normalize(borders), axis=1).min()
    return math.hypot(1, 1 / (FILL * half_width))
