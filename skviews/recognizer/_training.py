"""The pictures given to `fit`, with their names, viewpoints and masks."""

import warnings
from collections.abc import Container
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.labels import check_labels, is_among
from skviews._core.viewpoints import check_viewpoints
from skviews._image.crop_stacks import crop_all, open_fitted
from skviews._io.pictures import is_tiny
from skviews._io.sources import (
    PictureList,
    Pictures,
    as_list,
    check_one_each,
    forget_input,
    open_pictures,
    take_pictures,
)
from skviews.recognizer._outliers import find_outliers
from skviews.recognizer._views import StoredViews

#: A warning names at most this many pictures.
MOST_NAMED = 20


class TrainingPictures(NamedTuple):
    """Pictures, of which there may be none, and an entry for each in every field."""

    pictures: Pictures
    labels: NDArray
    #: NaN where there is none.
    viewpoints: NDArray
    #: None where there is none.
    masks: list

    @property
    def are_tiny(self) -> bool:
        """Whether they are too small to be cropped."""
        return isinstance(self.pictures, np.ndarray) and is_tiny(self.pictures)

    def of(self, names: Container) -> "TrainingPictures":
        """Give the pictures of some objects."""
        return self._take(np.flatnonzero(is_among(self.labels, names)))

    def without(self, names: Container) -> "TrainingPictures":
        """Give the pictures of all other objects."""
        return self._take(np.flatnonzero(~is_among(self.labels, names)))

    def cropped(self, stored: StoredViews, **options: Any) -> StoredViews:
        """Cut each object out, and warn of crops unlike their object's others.

        Those include the `stored` views. `options` are those of `crop_all`.
        """
        if not len(self.labels):
            return StoredViews.empty()
        crops = crop_all(self.pictures, self.masks, refuse_blank=True, **options)
        views = StoredViews(
            crops.images, crops.masks, self.labels, self.viewpoints, crops.scales
        )
        if not self.are_tiny and len(rows := find_outliers(views, stored)):
            self._take(rows)._warn_of_outliers()
        return views

    def _warn_of_outliers(self) -> None:
        pictures = as_list(self.pictures)
        names = [
            f"{pictures.read(row).name} ({label})"
            for row, label in enumerate(self.labels[:MOST_NAMED])
        ]
        if len(pictures) > MOST_NAMED:
            names.append(f"and {len(pictures) - MOST_NAMED} more")
        warnings.warn(
            "The cut-out of these pictures looks unlike their object's others: "
            f"{', '.join(names)}. Check that each shows that object, whole and alone "
            "on a plain background, or give it a mask.",
            stacklevel=2,
        )

    def _take(self, rows: NDArray) -> "TrainingPictures":
        pictures = take_pictures(self.pictures, rows)
        masks = [self.masks[row] for row in rows]
        return TrainingPictures(
            pictures, self.labels[rows], self.viewpoints[rows], masks
        )


def check_training(
    estimator: Any,
    X: Any,
    y: ArrayLike | None,
    viewpoints: ArrayLike | None,
    masks: Any,
    *,
    optional: bool,
    reset: bool,
) -> TrainingPictures:
    """Take a user's arguments, or refuse them. If `optional`, all may be None."""
    if optional and all(each is None for each in (X, y, viewpoints, masks)):
        if reset:
            forget_input(estimator)
        return TrainingPictures(PictureList([]), np.empty(0), np.empty((0, 2)), [])
    if X is None:
        raise ValueError(
            "X is None. Give pictures as X with their names as y, or give meshes "
            "alone, as in fit(meshes='cad/')."
        )
    if y is None and _looks_like_meshes(X):
        raise ValueError("X is for pictures, which need y. For meshes, pass meshes=X.")
    labels = check_labels(estimator, y)
    if reset:
        pictures = open_pictures(estimator, X, reset=True)
    else:
        pictures = open_fitted(estimator, X)
    check_one_each(labels, pictures, "y")
    check_one_each(masks, pictures, "masks")
    angles = np.full((len(labels), 2), np.nan)
    if viewpoints is not None:
        angles = check_viewpoints(viewpoints, len(labels), allow_missing=True)
    masks = [None] * len(labels) if masks is None else list(masks)
    return TrainingPictures(pictures, labels, angles, masks)


def _looks_like_meshes(X: Any) -> bool:
    return isinstance(X, str | PathLike | dict) or hasattr(X, "faces")
