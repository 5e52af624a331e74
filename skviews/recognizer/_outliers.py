"""The training crops that look unlike their object's others.

A crop that kept its background, lost the object's body or shows another object has
other colours. Shape says little, since a plate seen edge-on is as odd as any mistake.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import is_among
from skviews._image.crop_stacks import with_channels
from skviews.recognizer._views import StoredViews

#: Fewer views of an object cannot outvote one another.
LEAST_VIEWS = 3
#: Each view is compared with at most this many.
MOST_REFERENCES = 64
#: An outlier is this far from the others (Hellinger distance, from 0 to 1), and this
#: many times as far as they usually are from one another.
LEAST_DISTANCE, LEAST_RATIO = 0.45, 3.0
#: The centres of the histogram's bins: for Y, and for each of Cr and Cb.
LEVELS, CHROMAS = np.linspace(0, 1, 4), 0.5 + np.array([-60, -20, 0, 20, 60]) / 255


def find_outliers(new: StoredViews, stored: StoredViews) -> NDArray:
    """Give the rows of `new` that are odd among all the views of their object."""
    related = stored.subset(is_among(stored.labels, set(new.labels.tolist())))
    views = new.extended(related)
    _, codes, counts = np.unique(views.labels, return_inverse=True, return_counts=True)
    is_odd = np.zeros(len(codes), bool)
    for rows in np.split(np.argsort(codes, kind="stable"), counts.cumsum()[:-1]):
        is_odd[rows] = _are_odd(views.images[rows], views.masks[rows])
    return np.flatnonzero(is_odd[: len(new.labels)])


def _are_odd(images: NDArray, masks: NDArray) -> NDArray:
    """Mark the odd ones among the crops of one object."""
    if len(images) < LEAST_VIEWS:
        return np.zeros(len(images), bool)
    distances = _distances(images, masks)
    usual = np.sort(distances)[(len(distances) - 1) // 2]
    return distances > max(LEAST_DISTANCE, LEAST_RATIO * usual)


def _distances(images: NDArray, masks: NDArray) -> NDArray:
    """Give how far each crop is from the nearest quarter of the others."""
    roots = np.sqrt(_histograms(images[:, 3::6, 3::6], masks[:, 3::6, 3::6]))
    references = roots[:: -(-len(roots) // MOST_REFERENCES)]
    nearest = np.sort(1 - roots @ references.T, axis=1)
    return np.sqrt(nearest[:, max(len(references) // 4, 1)].clip(0))


def _histograms(images: NDArray, masks: NDArray) -> NDArray:
    """Give each crop's soft histogram of colours; of brightness, if any is grey."""
    alpha = masks.reshape(len(masks), -1, 1) / np.float32(255)
    rgb = with_channels(images, 3).reshape(len(images), -1, 3)
    colors = cv2.cvtColor(rgb / (255 * alpha).clip(1), cv2.COLOR_RGB2YCrCb)
    counts = alpha**2 * _soft_bins(colors[..., 0], LEVELS)
    if (rgb != rgb[..., :1]).any(axis=(1, 2)).all():
        a, b = (_soft_bins(colors[..., axis], CHROMAS) for axis in (1, 2))
        hues = (a[..., None] * b[..., None, :]).reshape(*a.shape[:2], -1)
        counts = (counts.swapaxes(1, 2) @ hues).reshape(len(images), 1, -1)
    counts = counts.sum(axis=1)
    return counts / counts.sum(axis=1, keepdims=True).clip(1e-9)


def _soft_bins(values: NDArray, centres: NDArray) -> NDArray:
    """Share each value between the two nearest centres, along a new last axis."""
    bins = np.arange(len(centres), dtype=np.float32)
    place = np.interp(values, centres, bins).astype(np.float32)
    return (1 - np.abs(place[..., None] - bins)).clip(0)
