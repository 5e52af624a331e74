"""The picture that is searched, at every size at which it is needed."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews.detection.clutter.embedding import OUTSIDE
from skviews.detection.windows import Picture, resized


class Scene:
    """A picture, and a pyramid of it in half octaves. Threads may share it."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        red, green, blue = cv2.split(picture.pixels[::2, ::2])
        #: Whether colours count: not if the scene is grey.
        self.in_color = bool((red != green).any() or (red != blue).any())
        self._levels: dict[int, tuple[NDArray, NDArray, NDArray]] = {}

    @property
    def size(self) -> NDArray:
        """The width and height."""
        return self.picture.frame[2:]

    @property
    def shape(self) -> tuple[int, ...]:
        """The height and width of the picture as the user gave it."""
        return tuple(np.rint(self.size * self.picture.zoom).astype(int).tolist()[::-1])

    def level(self, number: int) -> tuple[NDArray, NDArray]:
        """Give RGBA reduced by ``sqrt(2) ** number``, and its exact zoom in x and y."""
        return self._level(number)[:2]

    def window(
        self, rotation: NDArray, matrix: NDArray, side: int
    ) -> tuple[NDArray, NDArray]:
        """Give the RGBA that a pinhole camera sees, if turned by `rotation`.

        Also give the homography that takes its corners to the scene's pixels.
        """
        real = self.picture.camera
        pixels, _, camera = self._level_for(real.matrix[0, 0] / matrix[0, 0])
        rays = cv2.initUndistortRectifyMap(
            np.eye(3), real.distortion, rotation.T, matrix, (side, side), cv2.CV_32FC2
        )[0]
        places = cv2.transform(rays, camera[:2])
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32) * (side - 1)
        seen = cv2.transform(rays[:: side - 1, :: side - 1], real.matrix[:2])
        return (
            cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderValue=OUTSIDE),
            cv2.getPerspectiveTransform(corners, seen.reshape(4, 2)),
        )

    def _level_for(self, step: float) -> tuple[NDArray, NDArray, NDArray]:
        """Give the coarsest level that has all the detail for pixels `step` apart."""
        return self._level(max(math.floor(2 * math.log2(step)), 0))

    def _level(self, number: int) -> tuple[NDArray, NDArray, NDArray]:
        if number not in self._levels:
            size = np.rint(self.size * 2 ** (-number / 2)).clip(1).astype(int)
            source = self._level(number - 2)[0] if number > 3 else self.picture.pixels
            method = cv2.INTER_AREA if number > 0 else cv2.INTER_LINEAR
            pixels = cv2.resize(source, size.tolist(), interpolation=method)
            if number <= 3:
                pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
            zoom = size / self.size
            self._levels[number] = (
                pixels,
                zoom,
                resized(self.picture.camera, zoom).matrix,
            )
        return self._levels[number]
