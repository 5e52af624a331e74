"""Many crops as one stack: the form in which objects are described and stored."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._image.background import Background, flatten_alpha
from skviews._image.crop import DEFAULT_SIZE, Crop, crop_picture
from skviews._io.pictures import MIN_SIDE, check_pictures, is_tiny, to_float, to_grey
from skviews._io.sources import NamedPicture, Pictures, map_pictures, open_pictures


class Crops(NamedTuple):
    """The fields of `Crop`, stacked. Tiny pictures stand uncropped, as floats."""

    images: NDArray
    masks: NDArray
    scales: NDArray


def open_fitted(estimator: Any, X: Any) -> Pictures:
    """Open the pictures that a fitted estimator is asked about.

    They may have any size, unless those in `fit` were tiny and so not cropped.
    """
    if _are_tiny(estimator):
        return check_pictures(estimator, X, reset=False)
    pictures = open_pictures(estimator, X, reset=False)
    if isinstance(pictures, np.ndarray) and is_tiny(pictures):
        raise ValueError(
            f"X reads as {len(pictures)} pictures of {pictures.shape[1]} x "
            f"{pictures.shape[2]} pixels, too small to crop. For one picture, pass "
            "X[None]."
        )
    return pictures


def crop_all(
    pictures: Pictures,
    masks: Any = None,
    *,
    background: Background,
    refuse_blank: bool = False,
    n_jobs: int | None = 1,
    progress: str | None = None,
) -> Crops:
    """Crop each picture. The stack is grey unless an object has colour."""
    n = len(pictures)
    if isinstance(pictures, np.ndarray) and is_tiny(pictures):
        pixels = to_float(flatten_alpha(pictures, background))
        return Crops(pixels, np.full(pixels.shape[:3], 255, np.uint8), np.ones(n))
    shape = n, DEFAULT_SIZE, DEFAULT_SIZE
    images, alphas = np.empty((*shape, 1), np.uint8), np.empty(shape, np.uint8)
    scales = np.empty(n)
    cut = partial(_crop, background, refuse_blank)
    for i, crop in enumerate(
        map_pictures(cut, pictures, masks, n_jobs=n_jobs, progress=progress)
    ):
        if images.shape[3] == 1 and (crop.image != crop.image[..., :1]).any():
            images = images.repeat(3, axis=3)
        images[i] = crop.image[..., : images.shape[3]]
        alphas[i], scales[i] = crop.mask, crop.scale
    return Crops(images, alphas, scales)


def with_channels(images: NDArray, channels: int) -> NDArray:
    """Bring a stack to grey or to RGB."""
    if images.shape[3] == channels:
        return images
    if channels == 3:
        return images.repeat(3, axis=3)
    grey = to_grey(images)
    return np.rint(grey).astype(np.uint8) if images.dtype == np.uint8 else grey


def _crop(
    background: Background, refuse_blank: bool, picture: NamedPicture, mask: Any
) -> Crop:
    crop = crop_picture(picture, mask, background=background)
    if refuse_blank and not crop.mask.any():
        raise ValueError(
            f"Found no object in {picture.name}: it, or its mask, is blank."
        )
    return crop


def _are_tiny(estimator: Any) -> bool:
    shape = getattr(estimator, "picture_shape_", None)
    return shape is not None and min(shape) < MIN_SIDE
