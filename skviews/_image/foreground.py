"""Figure and ground: which pixels of a picture show the object."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from skviews._image.background import Background, ground_colour
from skviews._image.segmentation.contrast import distance
from skviews._image.segmentation.filters import dilate
from skviews._image.segmentation.matte import edge_coverage, lift
from skviews._image.segmentation.plain import matte_on_plain_ground
from skviews._image.segmentation.planes import (
    Window,
    bounding_window,
    enlarge_window,
    is_grey,
    to_planes,
    within,
)
from skviews._image.segmentation.uneven import matte_on_uneven_ground
from skviews._io.pictures import MIN_SIDE, is_tiny, to_uint8

#: A picture is reduced by a whole factor until it has no more pixels than this.
MAX_PIXELS = 320**2


@dataclass(frozen=True)
class Cutout:
    """The object alone, in a window of the picture that may have been reduced."""

    #: ``(1 or 3, h, w)`` float32 in 0..255: the object's colour times its coverage.
    paint: NDArray
    #: ``(h, w)`` float32 in 0..1: how much of each pixel the object covers.
    coverage: NDArray
    #: The picture's column and row at which the window starts.
    left: int
    top: int
    #: Pixels of the picture to one pixel of the window.
    factor: int


def figure_mask(picture: NDArray, background: Background = "auto") -> NDArray:
    """Mark the object's pixels in one ``(h, w, c)`` picture; all, if it is tiny."""
    if _has_transparency(picture):
        return to_uint8(picture[..., 3]) > 127
    cutout = cut_out(picture, background)
    height, width = cutout.coverage.shape
    shape = height * cutout.factor, width * cutout.factor
    coverage = resize_mask(cutout.coverage, shape)
    mask = np.zeros(picture.shape[:2], dtype=bool)
    window = mask[cutout.top :, cutout.left :][: len(coverage), : coverage.shape[1]]
    window[:] = coverage[: len(window), : window.shape[1]] >= 0.5
    return mask


def resize_mask(mask: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Stretch a mask to `shape`, with soft edges; it is left alone if it fits."""
    if mask.shape == shape:
        return mask
    image = Image.fromarray(mask.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def cut_out(
    picture: NDArray, background: Background = "auto", mask: NDArray | None = None
) -> Cutout:
    """Lift the object off its ground: by `mask`, else by alpha, else by segmenting."""
    pixels = to_uint8(picture)
    if mask is not None:
        return _cut_by_mask(pixels[..., :3], mask, background)
    if _has_transparency(picture):
        return _cut_by_alpha(pixels)
    if is_tiny(picture):
        whole = np.ones(picture.shape[:2], np.float32)
        return Cutout(to_planes(pixels[..., :3]), whole, left=0, top=0, factor=1)
    return _cut_by_segmenting(pixels[..., :3], background)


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
    rows, columns = bounding_window(pixels[..., 3] > 0)
    premultiplied = np.asarray(Image.fromarray(pixels[rows, columns]).convert("RGBa"))
    factor = _reduction(premultiplied)
    planes = to_planes(premultiplied, factor)
    return Cutout(planes[:3], planes[3] / 255, columns.start, rows.start, factor)


def _cut_by_mask(pixels: NDArray, mask: NDArray, background: Background) -> Cutout:
    colour = _ground_level(pixels, background)
    rows, columns = bounding_window(mask > 0, margin=1)
    pixels, mask = pixels[rows, columns], mask[rows, columns, None]
    factor = _reduction(pixels)
    planes = to_planes(pixels, factor)
    share = np.divide(mask, mask.max() or 1, dtype=np.float32)
    coverage = to_planes(to_uint8(share), factor)[0] / 255

    # The mask stays as it is, but the pixels just inside it still hold some ground.
    ground = np.full_like(planes, colour[:, None, None])
    apart = distance(planes, ground)
    inside = dilate(1 - coverage) == 0
    seen = np.maximum(edge_coverage(apart, dilate(apart), 0.0), inside).clip(min=0.5)
    paint = lift(planes, seen, ground) * (coverage / seen)
    return Cutout(paint, coverage, columns.start, rows.start, factor)


def _cut_by_segmenting(pixels: NDArray, background: Background) -> Cutout:
    """Segment the whole picture, then again closer up if that shows more detail."""
    cutout = _segment(pixels, background, left=0, top=0)
    if cutout.factor == 1:
        return cutout
    rows, columns = _surroundings(cutout)
    close_up = pixels[rows, columns]
    if is_tiny(close_up) or 2 * _reduction(close_up) > cutout.factor:
        return cutout
    return _segment(close_up, background, columns.start, rows.start)


def _surroundings(cutout: Cutout) -> Window:
    """Give the object's box in the picture, with ground enough round it."""
    rows, columns = enlarge_window(bounding_window(cutout.coverage > 0), cutout.factor)
    margin = max(rows.stop - rows.start, columns.stop - columns.start) // 4
    margin += MIN_SIDE * cutout.factor
    rows, columns = (
        slice(max(start + span.start - margin, 0), start + span.stop + margin)
        for start, span in ((cutout.top, rows), (cutout.left, columns))
    )
    return rows, columns


def _segment(pixels: NDArray, background: Background, left: int, top: int) -> Cutout:
    factor = _reduction(pixels)
    planes = to_planes(pixels, factor)
    if len(planes) == 3 and is_grey(planes):
        planes, pixels = planes[:1], pixels[..., :1]
    colour = _ground_level(pixels, background)
    (rows, columns), coverage, ground = matte_on_plain_ground(
        planes, colour
    ) or matte_on_uneven_ground(planes, colour)
    if not coverage.any():
        return Cutout(0 * planes, 0 * planes[0], left, top, factor)
    paint = lift(within(planes, (rows, columns)), coverage, ground)
    left, top = left + factor * columns.start, top + factor * rows.start
    return Cutout(paint, coverage, left, top, factor)


def _ground_level(pixels: NDArray, background: Background) -> NDArray:
    return np.rint(255 * ground_colour(pixels[None], background)[0])
