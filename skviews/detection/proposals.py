"""Windows round the one object of a picture with a fairly plain background.

Gradients suggest where to start, and the network's mask says where to zoom from there.
Neither is trusted alone: retrieval chooses among the windows.
"""

import copy
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._rendering.geometry_map import EDGE, MASK
from skviews.detection.windows import Picture, Window

#: The room round an object in its window, as a share of its longer side.
MARGIN = 0.05
#: A window is kept unless a new one would enlarge the object by this factor.
WORTH_ZOOMING = 1.2
MAX_ZOOMS = 3
#: About the longer side of the thumbnail in which gradients are sought, and the largest
#: share of a window that makes an object small.
THUMBNAIL, SMALL = 200, 0.6
#: An object stands alone if it has this share of the picture's gradients, and a small
#: one is worth a window from that share.
ALONE, NOTABLE = 0.97, 0.05
#: The levels within which a background is flat, as that of a cut-out or a render is.
FLAT = 2


class Blobs(NamedTuple):
    """The connected components of a mask."""

    boxes: NDArray
    weights: NDArray
    #: The (x, y) of all their pixels, and the component of each.
    points: NDArray
    owners: NDArray


def propose_windows(picture: Picture) -> list[Window]:
    """Give a few windows; none if the picture shows nothing."""
    if not cv2.meanStdDev(picture.pixels[::3, ::3])[1].any():
        return []
    windows = _framings(picture)
    return windows + [each for each in map(_without_flat_background, windows) if each]


def propose_inside(window: Window) -> list[Window]:
    """Look within what seemed the object, which may be a card or tray that holds it."""
    blobs = _blobs(window.geometry[..., MASK] + window.geometry[..., EDGE], 0.3)
    if not len(blobs.boxes) or (window.box == window.picture.frame).any():
        return []
    box = with_margin(window.box_in_picture(_main_box(blobs)[0]), -0.025)
    return [Window.from_box(window.picture, box)]


def _framings(picture: Picture) -> list[Window]:
    blobs = _gradient_blobs(picture.pixels)
    box, share = _main_box(blobs) if len(blobs.boxes) else (picture.frame, 0)
    is_alone = share > ALONE
    first = Window.from_box(picture, with_margin(box) if is_alone else picture.frame)
    windows = [first if is_alone else None, zoomed := _zoom_in(first)]
    # The network overlooks a small object, and may take a table's edge for one.
    sides = (blobs.boxes[:, 2:] - blobs.boxes[:, :2]).max(axis=1)
    is_small = sides < SMALL * (first.box[2:] - first.box[:2]).max()
    weights = blobs.weights * is_small
    if weights.max(initial=0) > NOTABLE * blobs.weights.sum():
        box = blobs.boxes[weights.argmax()]
        larger = blobs.points[~is_small[blobs.owners]]
        if zoomed is None or not (
            _area(box) > 0.5 * _area(zoomed.box) or _is_detail(box, larger, zoomed)
        ):
            windows.append(_zoom_in(Window.from_box(picture, with_margin(box, 0.15))))
    return [window for window in dict.fromkeys(windows) if window is not None]


def with_margin(box: NDArray, margin: float = MARGIN) -> NDArray:
    """Grow a box by a share of its longer side."""
    return box + margin * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])


def _zoom_in(window: Window) -> Window | None:
    """Follow the network's mask until it fills the window; None if there is none."""
    picture = window.picture
    for _ in range(MAX_ZOOMS):
        foreground = window.geometry[..., MASK] + window.geometry[..., EDGE]
        blobs = _blobs(foreground, 0.3)
        if not len(blobs.boxes):
            return None
        found = _main_box(blobs)[0]
        touches = np.r_[found[:2] == 0, found[2:] == foreground.shape[::-1]]
        is_cut = touches & (window.box != picture.frame)
        box = window.box_in_picture(found)
        box = np.where(is_cut, with_margin(box, 0.4), with_margin(box))
        box = box.clip(0, np.tile(picture.frame[2:], 2))
        if _area(window.box) < WORTH_ZOOMING**2 * _area(box) and not is_cut.any():
            break
        window = Window.from_box(picture, box)
    return window


def _without_flat_background(window: Window) -> Window | None:
    """Clear the map wherever it spills onto a flat background; None if it does not.

    The network sees too little at once to tell such a background from a flat face.
    """
    pixels = window.pixels
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    color = np.median(border, axis=0)
    if (abs(border - color).max(axis=1) <= FLAT).mean() < 0.7:
        return None
    is_flat = cv2.inRange(pixels, color - FLAT, color + FLAT)
    is_flat = cv2.morphologyEx(is_flat, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0
    geometry, normal_error = window.estimate
    if geometry[is_flat, MASK].sum() < 0.01 * geometry[..., MASK].sum():
        return None
    cleared = copy.copy(window)
    cleared.cached_estimate = geometry.copy(), normal_error
    cleared.geometry[is_flat, :EDGE] = 0
    return cleared


def _gradient_blobs(pixels: NDArray) -> Blobs:
    """Find where the local contrast stands out from the background's."""
    shrink = min(max(round(max(pixels.shape) / THUMBNAIL), 1), *pixels.shape[:2])
    small = cv2.resize(pixels, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA)
    block = np.ones((3, 3), np.uint8)
    contrast = cv2.morphologyEx(cv2.blur(small, (3, 3)), cv2.MORPH_GRADIENT, block)
    contrast = cv2.transform(contrast, np.full((1, 3), 1 / 3))
    least = max(2 + 2.5 * np.median(contrast[::4, ::4]), 0.08 * contrast.max())
    blobs = _blobs(contrast, least)
    return blobs._replace(boxes=blobs.boxes * shrink, points=blobs.points * shrink)


def _blobs(values: NDArray, least: float) -> Blobs:
    """Group the pixels above `least`. A blob weighs the sum of its values."""
    mask = values > least
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
    owners, points = labels[mask] - 1, np.argwhere(mask)[:, ::-1]
    return Blobs(boxes, np.bincount(owners, values[mask]), points, owners)


def _main_box(blobs: Blobs) -> tuple[NDArray, float]:
    """Join the heaviest blob and any near it, and give their share of the weight."""
    boxes, weights = blobs.boxes, blobs.weights
    near = with_margin(boxes[weights.argmax()], 0.25)
    overlaps = ((boxes[:, :2] < near[2:]) & (boxes[:, 2:] > near[:2])).all(axis=1)
    kept = boxes[overlaps & (weights > 0.01 * weights.max())]
    box = np.r_[kept[:, :2].min(axis=0), kept[:, 2:].max(axis=0)]
    return box, weights[overlaps].sum() / weights.sum()


def _area(box: NDArray) -> float:
    return float(np.prod(box[2:] - box[:2]))


def _is_detail(box: NDArray, larger: NDArray, window: Window) -> bool:
    """Tell whether a box lies among larger blobs' points, and on a window's mask."""
    middle = (box[:2] + box[2:]) / 2
    x, y = (middle - window.box[:2]) / (window.box[2:] - window.box[:2])
    if not (len(larger) and 0 < x < 1 and 0 < y < 1):
        return False
    hull = cv2.convexHull(larger.astype(np.int32))
    reach = (box[2:] - box[:2]).max()
    mask = cv2.dilate(window.geometry[..., MASK].copy(), np.ones((9, 9), np.uint8))
    is_covered = mask[int(y * len(mask)), int(x * mask.shape[1])] > 0.3
    return is_covered and cv2.pointPolygonTest(hull, middle.tolist(), True) > -reach / 2
