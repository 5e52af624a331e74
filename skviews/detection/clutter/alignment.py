"""The map to which a mesh's edges are fitted in clutter, where no mask is known."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._rendering.geometry_map import MASK
from skviews.detection.clutter import cues, views
from skviews.detection.gradients import edge_map

F = np.float32

#: What any edge counts for, against the boundary of the object's colours.
EDGE_WEIGHT = 0.4


def target_map(pixels: NDArray, view: NDArray) -> NDArray:
    """Give a window's edges, with the pixels like those in a view as its mask."""
    rgb = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    target = edge_map(100 * cv2.log(rgb + F(20)), F(EDGE_WEIGHT**2))
    posterior = cues.tracking_cues(views.photo_channels(rgb), view)[..., cues.POSTERIOR]
    target[..., MASK] = cv2.GaussianBlur(posterior / 4 + F(0.5), (3, 3), 0.7)
    return target
