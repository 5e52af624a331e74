"""Cutting an object out of its picture: by a mask, by alpha, or by segmentation."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._image.background import Background, background_color
from skviews._image.borders import ROUNDING, fill_borders, trim_border
from skviews._image.boxes import Window, bounding_window
from skviews._image.matting import (
    SQUARE,
    Matte,
    distance_from,
    matte_on_color,
    without_specks,
)
from skviews._image.resampling import resize, shrink
from skviews._image.segmentation.matte import lift
from skviews._image.segmentation.planes import to_planes, within
from skviews._image.segmentation.uneven import matte_on_uneven_background
from skviews._io.pictures import MIN_SIDE, is_tiny, to_uint8

#: A picture is reduced by a whole factor until it has no more pixels than this.
MAX_PIXELS = 320**2
#: An outline fades out if this share of it has no pixel beside it that differs from the
#: background by so many levels, or if this larger share differs by rounding alone.
FAINT, FAINT_SHARE, BLURRED_SHARE = 8, 0.03, 0.3


@dataclass(frozen=True)
class Cutout:
    """The object alone, in a window of the picture that may have been reduced."""

    #: ``(h, w, 1 or 3)`` uint8: the object's colour times its alpha.
    color: NDArray
    #: ``(h, w)`` float32 in 0..1: how much of each pixel the object covers.
    alpha: NDArray
    #: The picture's column and row at which the window starts.
    left: int = 0
    top: int = 0
    #: Pixels of the picture to one pixel of the window.
    factor: int = 1

    @classmethod
    def of(cls, matte: Matte, window: Window, factor: int = 1) -> "Cutout":
        """Place the matte of a window of a picture that was reduced by `factor`."""
        return cls(*matte, factor * window[1].start, factor * window[0].start, factor)

    def within(self, window: Window) -> "Cutout":
        """Refer to the whole picture, if this was cut from a window of it."""
        rows, columns = window
        return replace(self, left=self.left + columns.start, top=self.top + rows.start)


def foreground_mask(picture: NDArray, background: Background = "auto") -> NDArray:
    """Mark the object's pixels in one ``(h, w, c)`` picture; all, if it is tiny."""
    mask = np.zeros(picture.shape[:2], dtype=bool)
    inner, window = trim_border(picture)
    if _has_transparency(inner):
        mask[window] = to_uint8(inner[..., 3]) > 127
        return mask
    cutout = cut_out(picture, background)
    height, width = np.multiply(cutout.alpha.shape, cutout.factor).tolist()
    alpha = resize_mask(cutout.alpha, (height, width))
    shown = mask[cutout.top :, cutout.left :][:height, :width]
    shown[:] = alpha[: shown.shape[0], : shown.shape[1]] >= 0.5
    return mask


def resize_mask(mask: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Stretch a mask to `shape`, with soft edges; it is left alone if it fits."""
    return mask if mask.shape == shape else resize(mask.astype(np.float32), shape)


def cut_out(
    picture: NDArray, background: Background = "auto", mask: NDArray | None = None
) -> Cutout:
    """Part the object from its background: by `mask`, else by alpha, else by itself."""
    pixels = to_uint8(picture)
    if mask is not None:
        return _cut_by_mask(fill_borders(pixels[None])[0, ..., :3], mask, background)
    pixels, window = trim_border(pixels)
    if _has_transparency(pixels):
        return _cut_by_alpha(pixels).within(window)
    if is_tiny(pixels):
        return Cutout(pixels[..., :3], np.ones(pixels.shape[:2], np.float32))
    return _cut_by_segmenting(pixels[..., :3], background).within(window)


def _has_transparency(picture: NDArray) -> bool:
    """Alpha that is opaque throughout says nothing of where the object is."""
    return (
        picture.shape[2] == 4
        and to_uint8(picture[..., 3].min(keepdims=True)).item() < 128
    )


def _reduction(pixels: NDArray) -> int:
    height, width = pixels.shape[:2]
    factor = math.ceil(math.sqrt(height * width / MAX_PIXELS))
    return max(1, min(factor, min(height, width) // MIN_SIDE))


def _cut_by_alpha(pixels: NDArray) -> Cutout:
    kept = without_specks((pixels[..., 3] > 0).view(np.uint8))
    window = bounding_window(kept)
    rgba = cv2.cvtColor(cv2.copyTo(pixels[window], kept[window]), cv2.COLOR_RGBA2mRGBA)
    factor = _reduction(rgba)
    rgba = shrink(rgba, factor)
    alpha = rgba[..., 3] / np.float32(255)
    return Cutout(rgba[..., :3], alpha, factor=factor).within(window)


def _cut_by_mask(pixels: NDArray, mask: NDArray, background: Background) -> Cutout:
    color = _background_levels(pixels, background)
    window = bounding_window(mask > 0, margin=1)
    pixels, mask = pixels[window], mask[window]
    factor = _reduction(pixels)
    share = to_uint8(np.divide(mask, mask.max() or 1, dtype=np.float32))
    pixels, share = shrink(pixels, factor), shrink(share, factor)
    # The mask stays as it is, but the pixels just inside it hold some background.
    distance = distance_from(pixels, color)
    seen = matte_on_color(pixels, share, color, distance, least_alpha=0.5)
    alpha = share / np.float32(255)
    gain = cv2.merge([alpha / seen.alpha.clip(min=0.5)] * len(color))
    own = cv2.multiply(seen.color, gain, dtype=cv2.CV_8U).reshape(pixels.shape)
    return Cutout(own, alpha, factor=factor).within(window)


def _cut_by_segmenting(pixels: NDArray, background: Background) -> Cutout:
    """Segment the whole picture, then again closer up if that shows more detail."""
    cutout = _segment(pixels, background)
    if cutout.factor == 1:
        return cutout
    window = _surroundings(cutout)
    close_up = pixels[window]
    if is_tiny(close_up) or 2 * _reduction(close_up) > cutout.factor:
        return cutout
    return _segment(close_up, background).within(window)


def _surroundings(cutout: Cutout) -> Window:
    """Give the object's box in the picture, with enough background round it."""
    height, width = np.multiply(cutout.alpha.shape, cutout.factor).tolist()
    margin = max(height, width) // 4 + MIN_SIDE * cutout.factor
    return (
        slice(max(cutout.top - margin, 0), cutout.top + height + margin),
        slice(max(cutout.left - margin, 0), cutout.left + width + margin),
    )


def _segment(pixels: NDArray, background: Background) -> Cutout:
    factor = _reduction(pixels)
    pixels = _without_equal_channels(shrink(pixels, factor))
    color = _background_levels(pixels, background)
    found = _on_one_color(pixels, color) or _on_real_background(pixels, color)
    return Cutout.of(*found, factor)


def _on_one_color(pixels: NDArray, color: NDArray) -> tuple[Matte, Window] | None:
    """Take all that is not `color`, as in a render; None if the picture is not so.

    A hole or a wire one pixel wide is kept.
    """
    levels = tuple(color.tolist())
    mask = ~cv2.inRange(pixels, levels, levels)
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    if np.count_nonzero(border) > len(border) / 2:
        return None
    window = bounding_window(mask, margin=1)
    pixels, mask = pixels[window], mask[window]
    distance = distance_from(pixels, color)
    if _fades_out(distance, np.flatnonzero(mask > cv2.erode(mask, SQUARE))):
        return None
    return matte_on_color(pixels, without_specks(mask), color, distance), window


def _fades_out(distance: NDArray, outline: NDArray) -> bool:
    """Tell noise, compression, blur or a shadow from an antialiased outline."""
    own, beside = distance.take(outline), cv2.dilate(distance, SQUARE).take(outline)
    # The whole object may be faint, though not as faint as rounding.
    faint = min(FAINT, max(beside.max(initial=0) / 2, ROUNDING + 1))
    return bool(
        np.count_nonzero(beside < faint) > FAINT_SHARE * len(outline)
        or np.count_nonzero(own <= ROUNDING) > BLURRED_SHARE * len(outline)
    )


def _on_real_background(pixels: NDArray, color: NDArray) -> tuple[Matte, Window]:
    planes = to_planes(pixels)
    window, alpha, behind = matte_on_uneven_background(planes, color)
    if not alpha.any():
        return Matte(0 * pixels, 0 * planes[0]), bounding_window(0 * pixels[..., 0])
    own = np.rint(lift(within(planes, window), alpha, behind)).transpose(1, 2, 0)
    return Matte(own.astype(np.uint8, order="C"), alpha), window


def _without_equal_channels(pixels: NDArray) -> NDArray:
    """Give one channel of a grey picture, so that RGB and grey give one result."""
    if pixels.shape[2] == 1 or (pixels[::16, ::16, 0] != pixels[::16, ::16, 2]).any():
        return pixels
    red, green, blue = cv2.split(pixels)
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    return red[..., None] if is_grey else pixels


def _background_levels(pixels: NDArray, background: Background) -> NDArray:
    return np.rint(255 * background_color(pixels[None], background)[0])
