"""Segmenting an object again, guided by the catalogue, when the answer is uncertain.

On a real background, segmentation loses faces that are as bright as it, or keeps
shadows. The locator needs no segmentation, and its mask gives a better crop.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._image.background import Background
from skviews._image.crop import Crop, crop_object
from skviews.recognizer._locating.locator import Locator
from skviews.recognizer._photos.ensemble import Predictions
from skviews.recognizer._scenes.detection import Detection

#: A second look is taken below this probability.
CONFIDENT = 0.97
#: It needs this many views an object, or the uncertainty comes from the gaps between
#: them. Past this many views in all, or this roll, preparing the search takes too long.
LEAST_VIEWS, MOST_VIEWS, MOST_ROLL = 36, 10_000, 30
#: The sizes to search, against what the first crop suggests, and the window, in crops.
SIZES, WINDOW = np.array([0.7, 1.6]), 1.8
#: The least score of a detection that is believed.
LEAST_SCORE = 0.15


def is_worthwhile(locator: Locator | None, n_objects: int) -> bool:
    """Tell whether a catalogue suits a second look."""
    if locator is None or locator.max_roll > MOST_ROLL:
        return False
    return LEAST_VIEWS * n_objects <= len(locator.views.labels) <= MOST_VIEWS


def crop_again(
    picture: NDArray, background: Background, locator: Locator
) -> tuple[Crop, Detection] | None:
    """Crop by the mask of the best detection near the first crop, and give both."""
    if _has_even_border(picture):
        return None
    first = crop_object(picture, background=background)
    if not first.mask.any():
        return None
    reach = WINDOW * len(first.mask) / first.scale / 2
    corners = np.add.outer([-reach, reach], first.centre).clip(0).astype(int)
    (left, top), (right, bottom) = corners
    window = picture[top:bottom, left:right]
    size = np.median(locator.views.scales) / first.scale
    for best in locator.locate(window, tuple(size * SIZES), LEAST_SCORE)[:1]:
        return crop_object(window, mask=best.mask), best
    return None


def add_detection(predictions: Predictions, detection: Detection, code: int) -> None:
    """Mix a detection's own probability into the prediction for its crop."""
    trust = detection.probability * np.sqrt(detection.score)
    predictions.probabilities[0] *= 1 - trust
    predictions.probabilities[0, code] += trust
    # The new mask has a known object's shape, so a high score proves little.
    predictions.scores[0] *= detection.score


def _has_even_border(picture: NDArray) -> bool:
    """Tell a render or a transparent background, where the first crop is exact."""
    border = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    is_transparent = picture.shape[2] == 4 and not border[:, 3].all()
    return is_transparent or bool((border == border[0]).all())
