"""Pictures as users hand them over: a stack, a list of any sizes, or paths."""

from collections.abc import Iterator
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.pictures import check_pictures, check_pixels


class PictureList:
    """Pictures or paths, each read and checked as ``(h, w, c)`` when it is reached."""

    def __init__(self, items: list[Any], first: int = 0) -> None:
        self.items = items
        self.first = first

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[NDArray]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            start = index.indices(len(self))[0]
            return PictureList(self.items[index], self.first + start)
        return _read_picture(self.items[index], self.name(index))

    def name(self, index: int) -> str:
        """Say which picture this is, for a message."""
        item = self.items[index]
        return fspath(item) if _is_path(item) else f"X[{self.first + index}]"


Pictures = NDArray | PictureList


def open_pictures(estimator: Any, X: Any, *, reset: bool) -> Pictures:
    """Check `X`, and give a sequence of ``(h, w, c)`` pictures that can be sliced.

    A stack is not copied and a file is not read until its picture is asked for.
    Sizes need not match those that `fit` saw, except for flat rows.
    """
    if _is_path(X):
        raise ValueError(
            f"X is the lone path {fspath(X)!r}. For one picture, pass [X]; for a "
            "folder, use skviews.datasets.load_images."
        )
    if not _holds_separate_pictures(X):
        return check_pictures(estimator, X, reset=reset, any_size=True)
    if reset:
        for name in ("n_features_in_", "feature_names_in_", "picture_shape_"):
            vars(estimator).pop(name, None)
    return PictureList(list(X))


def _is_path(item: Any) -> bool:
    return isinstance(item, str | PathLike)


def _holds_separate_pictures(X: Any) -> bool:
    is_column = getattr(X, "ndim", None) == 1 and X.dtype.kind in "OUT"
    if not (is_column or isinstance(X, list | tuple)) or len(X) == 0:
        return False
    first = next(iter(X))
    return _is_path(first) or np.ndim(first) >= 2


def _read_picture(item: Any, name: str) -> NDArray:
    if _is_path(item):
        from skviews._core.picture_files import read_image

        item = read_image(item)
    picture = np.asarray(item)
    if picture.ndim == 2:
        picture = picture[..., None]
    if picture.ndim != 3 or picture.shape[2] not in (1, 3, 4) or picture.size == 0:
        raise ValueError(
            f"{name} must have the shape (h, w), or (h, w, c) with 1, 3 or 4 channels "
            f"last; got {np.shape(item)}."
        )
    if picture.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers; got {picture.dtype}.")
    check_pixels(picture, name)
    return picture
