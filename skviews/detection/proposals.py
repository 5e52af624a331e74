"""Windows round the one object of a picture with a fairly plain background."""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._rendering.geometry_map import MASK
from skviews.detection.windows import Picture, Window

#: The room round an object in its window, as a share of its longer side.
MARGIN = 0.05
#: A window is kept unless a new one would enlarge the object by this factor.
WORTH_ZOOMING = 1.2
MAX_ZOOMS = 3
#: The longer side of the thumbnail in which a small object is sought, and the largest
#: share of that side that makes it small.
THUMBNAIL, SMALL = 256, 0.3


def propose_windows(picture: Picture) -> list[Window]:
    """Zoom in from the whole frame, and from the boldest small blob if that differs."""
    windows = [_zoom_in(Window.from_box(picture, picture.frame))]
    box = _small_blob(picture.pixels)
    if box is not None and (windows[0] is None or not _is_inside(box, windows[0].box)):
        windows.append(_zoom_in(Window.from_box(picture, with_margin(box, 0.15))))
    return [window for window in windows if window is not None]


def with_margin(box: NDArray, margin: float = MARGIN) -> NDArray:
    """Grow a box by a share of its longer side."""
    return box + margin * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])


def _zoom_in(window: Window) -> Window | None:
    """Follow the network's mask until it fills the window; None if there is none."""
    picture = window.picture
    for remaining in range(MAX_ZOOMS, -1, -1):
        found = _foreground_box(window.geometry[..., MASK])
        if found is None:
            return None
        size = np.array(window.pixels.shape[1::-1])
        touches = np.r_[found[:2] == 0, found[2:] == size]
        is_cut = touches & (window.box != picture.frame)
        box = window.box_in_picture(found)
        box = np.where(is_cut, with_margin(box, 0.4), with_margin(box))
        box = box.clip(0, np.tile(picture.frame[2:], 2))
        is_small = _area(window.box) > WORTH_ZOOMING**2 * _area(box)
        if not (remaining and (is_small or is_cut.any())):
            break
        window = Window.from_box(picture, box)
    return window


def _foreground_box(mask: NDArray) -> NDArray | None:
    """Give the box of a mask's largest blob, with any others that are of its order."""
    labels, boxes = _blobs(mask > 0.3)
    if not len(boxes):
        return None
    masses = np.bincount(labels.ravel(), mask.ravel())[1:]
    near = with_margin(boxes[masses.argmax()], 0.25)
    overlaps = ((boxes[:, :2] < near[2:]) & (boxes[:, 2:] > near[:2])).all(axis=1)
    kept = boxes[overlaps & (masses > 0.03 * masses.max())]
    return np.r_[kept[:, :2].min(axis=0), kept[:, 2:].max(axis=0)]


def _small_blob(pixels: NDArray) -> NDArray | None:
    """Find an object too small for the network, by its gradients."""
    shrink = min(max(max(pixels.shape) // THUMBNAIL, 1), *pixels.shape[:2])
    small = cv2.resize(pixels, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA)
    block = np.ones((3, 3), np.uint8)
    contrast = cv2.morphologyEx(cv2.blur(small, (3, 3)), cv2.MORPH_GRADIENT, block)
    contrast = cv2.transform(contrast, np.full((1, 3), 1 / 3))
    least = max(2 + 2.5 * np.median(contrast[::4, ::4]), 0.15 * contrast.max())
    labels, boxes = _blobs(cv2.dilate((contrast > least).view(np.uint8), block))
    if not len(boxes):
        return None
    energies = np.bincount(labels.ravel(), contrast.ravel())[1:]
    is_small = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) < SMALL * max(small.shape)
    return boxes[(energies * is_small).argmax()] * shrink if is_small.any() else None


def _blobs(mask: NDArray) -> tuple[NDArray, NDArray]:
    """Number a mask's connected components from 1, and give their boxes."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return labels, np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])


def _area(box: NDArray) -> float:
    return float(np.prod(box[2:] - box[:2]))


def _is_inside(box: NDArray, other: NDArray) -> bool:
    """Tell whether the middle of a box lies in another."""
    middle = (box[:2] + box[2:]) / 2
    return bool(((other[:2] < middle) & (middle < other[2:])).all())
