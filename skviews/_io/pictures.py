"""The input check that all estimators of pictures share, and the scale of pixels."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array, validate_data

from skviews._io.pillow_images import from_pillow

#: A picture with a shorter side has no object to find, align or fit brightness to.
MIN_SIDE = 8
#: A row this long without `image_shape` is a mistake, not a picture one pixel high.
MAX_BARE_ROW = 63
#: Noise and ringing overshoot 0..1 a little; beyond this the scale must be another.
FLOAT_RANGE = (-0.75, 2.0)

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def check_pictures(
    estimator: Any, X: ArrayLike, *, reset: bool, any_size: bool = False
) -> NDArray:
    """Return `X` as an ``(n, h, w, c)`` stack, in its own dtype and without a copy.

    `estimator` supplies `image_shape`. With `reset` it records `picture_shape_`, the
    (h, w) that later calls must match, unless `any_size`; grey and colour may differ.
    """
    if isinstance(X, list | tuple):
        X = [from_pillow(item) for item in X]
        _refuse_mixed_sizes(X)
    array = check_array(
        X, allow_nd=True, ensure_all_finite=False, estimator=estimator, input_name="X"
    )
    stack = _as_stack(array, estimator.image_shape)
    # scikit-learn's own message serves for flat rows, but not for a lone picture.
    was_flat = reset or getattr(estimator, "picture_shape_", (1,))[0] == 1
    if array.ndim == 2 and (was_flat or estimator.image_shape is not None):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    elif reset:
        one_row = np.broadcast_to(0, (1, stack[0].size))
        validate_data(estimator, one_row, skip_check_array=True)
    if reset:
        estimator.picture_shape_ = stack.shape[1:3]
    elif not any_size and stack.shape[1:3] != estimator.picture_shape_:
        height, width = estimator.picture_shape_
        raise ValueError(
            f"X holds pictures of size {stack.shape[1]} x {stack.shape[2]}, but "
            f"{type(estimator).__name__} was fitted on {height} x {width}."
            + (" For one picture, pass X[None]." if array.ndim == 2 else "")
        )
    check_pixels(stack)
    return stack


def check_pixels(pictures: NDArray, name: str = "X") -> None:
    """Refuse ``(..., h, w, c)`` pixels that are not finite or have no known scale."""
    if pictures.dtype.type in (np.bool_, np.uint8, np.uint16):
        return
    low, high = pictures.min(), pictures.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name} contains {'NaN' if np.isnan(low) else 'infinity'}.")
    least, most = FLOAT_RANGE if pictures.dtype.kind == "f" else (0, 255)
    # Bare rows may be any table of numbers, as they are in scikit-learn's checks.
    if pictures.shape[-3] > 1 and (low < least or high > most):
        raise ValueError(
            f"{name} holds {pictures.dtype} values from {low:g} to {high:g}. Pictures "
            "must be floats in 0..1, integers in 0..255, or uint16."
        )


def is_tiny(pictures: NDArray) -> bool:
    """Tell whether ``(..., h, w, c)`` pictures are too small to show an object."""
    return min(pictures.shape[-3:-1]) < MIN_SIDE


def chunk_of(pictures: NDArray) -> int:
    """Give how many pictures of a stack to work on at once: some four megapixels."""
    return min(max(2**22 // pictures[0].size, 1), 256)


def white_level(dtype: np.dtype) -> float:
    """Give the value of a white pixel."""
    if dtype.type == np.uint16:
        return 65535.0
    return 255.0 if dtype.kind in "iu" else 1.0


def to_float(pictures: NDArray) -> NDArray:
    """Copy pixels to C-contiguous float32, with black at 0 and white at 1."""
    white = np.float32(white_level(pictures.dtype))
    return np.divide(pictures, white, dtype=np.float32, order="C")


def to_uint8(pictures: NDArray) -> NDArray:
    """Round pixels to C-contiguous uint8, clipping what overshoots."""
    if pictures.dtype == np.uint8:
        return np.ascontiguousarray(pictures)
    return np.rint(to_float(pictures).clip(0, 1) * 255).astype(np.uint8)


def to_grey(pictures: NDArray) -> NDArray:
    """Reduce float grey or RGB ``(..., c)`` pixels to ``(..., 1)`` luminance."""
    return pictures if pictures.shape[-1] == 1 else (pictures @ LUMA)[..., None]


def refuse_lone_picture(shape: tuple[int, ...]) -> None:
    """Refuse `X` of the shape (h, w, c), which would pass for h narrow pictures."""
    if len(shape) == 3 and shape[2] in (1, 3, 4) and shape[1] >= MIN_SIDE:
        raise ValueError(
            f"X has the shape {shape} of a lone picture with channels, not of a "
            "stack of pictures. For one picture, pass X[None]."
        )


def _refuse_mixed_sizes(X: list) -> None:
    shapes = {item.shape for item in X if isinstance(item, np.ndarray)}
    if len(shapes) > 1:
        first, second = sorted(shapes)[:2]
        raise ValueError(
            f"X mixes pictures of different sizes, such as {first} and {second}."
        )


def _as_stack(array: NDArray, image_shape: tuple[int, ...] | None) -> NDArray:
    refuse_lone_picture(array.shape)
    if array.ndim == 2:
        array = array.reshape(len(array), *_shape_of_row(array.shape[1], image_shape))
    if array.ndim == 3:
        array = array[..., None]
    if array.ndim != 4 or array.shape[3] not in (1, 3, 4) or array.size == 0:
        raise ValueError(
            "Pictures must have the shape (n, h, w), or (n, h, w, c) with 1, 3 or 4 "
            f"channels last; got {array.shape}."
        )
    return array


def _shape_of_row(length: int, image_shape: tuple[int, ...] | None) -> tuple[int, ...]:
    if image_shape is None:
        if length > MAX_BARE_ROW:
            raise ValueError(
                f"X is 2-D with {length} columns, not a stack of pictures. For one "
                "picture, pass X[None]; for flattened pictures, set image_shape."
            )
        return 1, length
    sides = tuple(image_shape)
    if len(sides) not in (2, 3) or not all(
        isinstance(side, Integral) and side > 0 for side in sides
    ):
        raise ValueError(f"image_shape must be (h, w) or (h, w, c); got {image_shape}.")
    if math.prod(sides) != length:
        raise ValueError(
            f"X has {length} columns, but image_shape={sides} needs "
            f"{math.prod(sides)}. For one picture, pass X[None]."
        )
    return sides
