"""The sizes at which objects are sought in a scene, from the arguments of `locate`."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skviews._core.ranges import check_range
from skviews.detection.clutter.cells import radii_range
from skviews.detection.clutter.embedding import RADIUS
from skviews.detection.windows import Picture
from skviews.geometry import check_distance

#: With "auto", the least RMS radius is that of an object about 40 pixels across, in a
#: scene that is reduced to at most this many pixels.
AUTO_RADIUS, AUTO_PIXELS = 10.0, 700_000
#: The least RMS radius that may be asked for, and the most pixels that may be scanned.
LEAST_RADIUS, MOST_PIXELS = 4.0, 50_000_000


class Sizes(NamedTuple):
    """Bounds on an object's size in the picture; None leaves it free."""

    scales: tuple[float, float] | None
    distance: tuple[float, float] | None

    @classmethod
    def check(cls, scales: Any, distance: Any, camera: Any) -> Self:
        """Take a user's arguments, or refuse them."""
        is_auto = isinstance(scales, str) and scales == "auto"
        scales = None if is_auto else check_range(scales, "scales")
        return cls(scales, check_distance(distance, camera))

    def radii(self, picture: Picture, natural: NDArray, true: NDArray) -> NDArray:
        """Give each template's least and greatest RMS radius, in the picture's pixels.

        `natural` is that at a scale of 1 in the user's pixels. `true` is that in the
        meshes' units, and NaN for a photo.
        """
        width, height = picture.frame[2:]
        if self.scales is None:
            least = AUTO_RADIUS * math.sqrt(max(width * height / AUTO_PIXELS, 1))
            radii = np.tile([least, np.inf], (len(natural), 1))
        else:
            radii = np.outer(natural, self.scales) / picture.zoom.mean()
        radii[:, 1] = radii[:, 1].clip(max=0.45 * max(width, height))
        if self.distance is not None:
            nearest, farthest = (
                picture.camera.matrix[0, 0] * true / max(each, 1e-9)
                for each in self.distance
            )
            radii = np.c_[np.fmax(radii[:, 0], farthest), np.fmin(radii[:, 1], nearest)]
        least, greatest = radii_range(radii)
        allowed = max(LEAST_RADIUS, RADIUS * math.sqrt(width * height / MOST_PIXELS))
        if self.scales is not None and least <= greatest and least < allowed:
            raise ValueError(
                f"scales from {self.scales[0]:g} would search for objects about "
                f"{4 * least:.0f} pixels across, which is too small for this scene. "
                f"Start from {1.05 * self.scales[0] * allowed / least:.2g} or more, or "
                'leave scales at "auto".'
            )
        return radii

    def scale_range(self, picture: Picture, natural: NDArray) -> tuple[float, float]:
        """Give one range of scales for stored views of these RMS radii."""
        radii = self.radii(picture, natural, np.full(len(natural), np.nan))
        least, greatest = np.median(radii / natural[:, None], axis=0).tolist()
        return self.scales or (least, max(least, greatest))
