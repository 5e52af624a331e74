"""Pictures as users hand them over: a stack, a list of any sizes, or paths."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from os import PathLike, fspath
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.utils import gen_batches

from skviews._core.parallel import map_items
from skviews._io.picture_files import MAX_SIDE, convert_picture, read_picture
from skviews._io.pictures import (
    check_pictures,
    check_pixels,
    is_tiny,
    refuse_lone_picture,
)
from skviews._io.pillow_images import for_pickling, from_pillow

#: A chunk has few enough pixels to hold in memory, and enough to repay handing it over.
LEAST_PIXELS, MOST_PIXELS = 2**20, 2**23
#: Between those, a job is cut into this many chunks, so that workers end together.
N_CHUNKS = 64
#: However large they are, pictures are classified more quickly a few at a time.
LEAST_PICTURES = 4
#: The pixels that a picture counts for, at least: in memory, and in a file.
ARRAY_COST, FILE_COST = 2**16, 2**18

#: What an estimator records of a stack of pictures in `fit`.
INPUT_ATTRIBUTES = "n_features_in_", "feature_names_in_", "picture_shape_"

Result = TypeVar("Result")


class NamedPicture(NamedTuple):
    """One picture as it was read, with what the user knows it by."""

    #: ``(h, w, c)``, reduced if it comes from a large file or Pillow image.
    pixels: NDArray
    #: The (h, w) that the user knows it by, and in which points and masks are given.
    shape: tuple[int, ...]
    #: Its path or place, for messages.
    name: str
    #: In pixels of `shape`, if the picture's EXIF data give it.
    focal_length: float | None = None


class PictureList:
    """Pictures or paths, each read and checked as ``(h, w, c)`` when it is reached."""

    def __init__(self, items: list[Any] | NDArray, first: int = 0) -> None:
        self.items = items
        #: The place of each item in the user's `X`, for messages.
        self.numbers: Sequence[int] = range(first, first + len(items))

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self.items, np.ndarray):
            return vars(self)
        return vars(self) | {"items": list(map(for_pickling, self.items))}

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[NDArray]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self._numbered(self.items[index], self.numbers[index])
        return self.read(index).pixels

    def read(self, index: int) -> NamedPicture:
        """Read and check one picture."""
        return read_named(self.items[index], f"X[{self.numbers[index]}]")

    def take(self, indices: Iterable[int]) -> "PictureList":
        """Give some of the pictures, which keep their numbers."""
        pairs = [(self.items[index], self.numbers[index]) for index in indices]
        return self._numbered([item for item, _ in pairs], [n for _, n in pairs])

    @staticmethod
    def _numbered(items: list[Any] | NDArray, numbers: Sequence[int]) -> "PictureList":
        pictures = PictureList(items)
        pictures.numbers = numbers
        return pictures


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
    if isinstance(X, PictureList):
        X = X.items
    if not _holds_separate_pictures(X):
        return check_pictures(estimator, X, reset=reset, any_size=True)
    refuse_lone_picture((len(X), *_shape(next(iter(X)))))
    if reset:
        forget_input(estimator)
    return PictureList(list(X))


def forget_input(estimator: Any) -> None:
    """Drop what an earlier `fit` recorded of a stack of pictures."""
    for name in INPUT_ATTRIBUTES:
        vars(estimator).pop(name, None)


@contextmanager
def input_restored_on_error(estimator: Any) -> Iterator[None]:
    """Keep what an earlier `fit` recorded of its pictures, if this one fails."""
    before = {k: v for k, v in vars(estimator).items() if k in INPUT_ATTRIBUTES}
    try:
        yield
    except BaseException:
        forget_input(estimator)
        vars(estimator).update(before)
        raise


def as_list(pictures: Pictures) -> PictureList:
    """Give a stack as a list, without copying it."""
    return PictureList(pictures) if isinstance(pictures, np.ndarray) else pictures


def take_pictures(pictures: Pictures, indices: NDArray) -> Pictures:
    """Select pictures. Tiny ones, which are never cropped, stay a stack."""
    if isinstance(pictures, np.ndarray) and is_tiny(pictures):
        return pictures[indices]
    return as_list(pictures).take(indices)


def map_pictures(
    function: Callable[[NamedPicture, Any], Result],
    pictures: Pictures,
    masks: Any = None,
    *,
    n_jobs: int | None = 1,
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(picture, mask)`` for each picture; a missing mask is None.

    Each worker reads its own chunk, one picture at a time.
    """
    work = partial(_map_chunk, function)
    parts = map_parts(work, as_list(pictures), masks, n_jobs=n_jobs, progress=progress)
    return chain.from_iterable(parts)


def map_parts(
    function: Callable[[Any, list], Result],
    pictures: Pictures,
    masks: Any = None,
    *,
    n_jobs: int | None = 1,
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(pictures, masks)`` for successive chunks of both."""
    check_one_each(masks, pictures, "masks")
    masks = [None] * len(pictures) if masks is None else list(masks)
    size = _chunk_size(pictures)
    if len(pictures) <= size:
        return map_items(partial(_unpack, function), [(pictures, masks)], n_jobs=n_jobs)
    if isinstance(pictures, np.ndarray) and not is_tiny(pictures):
        pictures = PictureList(pictures)  # It numbers them for messages.
    chunks = [(pictures[p], masks[p]) for p in gen_batches(len(pictures), size)]
    return map_items(
        partial(_unpack, function), chunks, n_jobs=n_jobs, progress=progress
    )


def read_named(item: Any, name: str, max_side: int | None = MAX_SIDE) -> NamedPicture:
    """Read and check a path, a Pillow image or an array, which is never reduced."""
    if _is_path(item):
        name, picture = fspath(item), read_picture(item, max_side=max_side)
    elif isinstance(item, Image.Image):
        picture = convert_picture(item, name, max_side=max_side)
    else:
        pixels = check_picture(item, name)
        return NamedPicture(pixels, pixels.shape[:2], name)
    pixels = np.atleast_3d(picture.pixels)
    return NamedPicture(pixels, picture.shape, name, picture.focal_length)


def read_whole(item: Any, name: str) -> NDArray:
    """Read and check one picture or path as ``(h, w, c)``, at its full size."""
    return read_named(item, name, max_side=None).pixels


def check_one_each(extras: Any, pictures: Pictures, name: str) -> None:
    """Refuse `extras`, such as masks, unless None or one for each picture."""
    if extras is not None and len(extras) != len(pictures):
        raise ValueError(
            f"{name} has {len(extras)} entries for {len(pictures)} pictures; "
            "it needs one for each."
        )


def _chunk_size(pictures: Pictures) -> int:
    first = as_list(pictures).items[0]
    pixels = FILE_COST if _is_path(first) else math.prod(_shape(first)[:2])
    pixels = max(pixels, ARRAY_COST)
    share = len(pictures) * pixels // N_CHUNKS
    return max(min(max(share, LEAST_PIXELS), MOST_PIXELS) // pixels, LEAST_PICTURES)


def _unpack(function: Callable[..., Result], arguments: tuple) -> Result:
    return function(*arguments)


def _map_chunk(function: Callable, pictures: PictureList, masks: list) -> list:
    return [function(pictures.read(index), mask) for index, mask in enumerate(masks)]


def _is_path(item: Any) -> bool:
    return isinstance(item, str | PathLike)


def _shape(item: Any) -> tuple[int, ...]:
    """Give the shape of an array, or the (h, w) of a Pillow image without decoding."""
    return item.size[::-1] if isinstance(item, Image.Image) else np.shape(item)


def _holds_separate_pictures(X: Any) -> bool:
    is_column = getattr(X, "ndim", None) == 1 and X.dtype.kind in "OUT"
    if not (is_column or isinstance(X, list | tuple)) or len(X) == 0:
        return False
    first = next(iter(X))
    return _is_path(first) or len(_shape(first)) >= 2


def check_picture(item: Any, name: str) -> NDArray:
    """Return one array or Pillow image as ``(h, w, c)``; errors call it `name`."""
    picture = np.asarray(from_pillow(item))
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
