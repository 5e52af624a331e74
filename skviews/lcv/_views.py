"""Pictures as image pyramids: a segmented object, and the target to be explained."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._image.background import Background, background_color, flatten_alpha
from skviews._image.borders import fill_borders
from skviews._image.foreground import cut_out
from skviews._image.resampling import sample_grid, shrink
from skviews._io.pictures import LUMA, is_tiny, to_float, to_uint8

#: Pyramid levels are plain block means until the frame is this small, then smoothed.
BLOCK_MEAN_SIZE = 128
#: The finest level that a view keeps has at least this many cells along the object.
KEPT_SIZE = 80
#: How far beyond a starting box the object may lie, as a share of its longer side.
BOX_MARGIN = 0.2


class Grid(NamedTuple):
    """`shape` cells, `step` pixels wide, the first of them centred on `origin`."""

    origin: complex
    step: float
    shape: tuple[int, int]


class Raster(NamedTuple):
    """Float32 ``(c, h, w)`` planes on a grid."""

    planes: NDArray
    grid: Grid


@dataclass(eq=False)
class View:
    """An object segmented from its picture."""

    #: The picture as given, and without any frame or alpha channel.
    pixels: NDArray
    opaque: NDArray
    #: The ``(c,)`` colour behind the object.
    ground: NDArray
    #: The object's uint8 alpha, which may be reduced, and the (x, y, width, height) of
    #: the pixels that it spans.
    alpha: NDArray
    window: tuple[int, int, int, int]
    #: The finest pyramid level that is kept, and the kept ones by (level, grey).
    base: int
    levels: dict[tuple[int, bool], Raster] = field(default_factory=dict)
    #: The silhouette's centroid, its RMS radius and the ends of its rows.
    centre: complex = 0j
    radius: float = 1.0
    rim: NDArray = field(init=False)

    @property
    def nbytes(self) -> int:
        copy = (
            0 if np.may_share_memory(self.opaque, self.pixels) else self.opaque.nbytes
        )
        return (
            copy + self.alpha.nbytes + 2 * self.levels[self.base, False].planes.nbytes
        )


class Target(NamedTuple):
    """A picture to explain, with what the caller knows about it."""

    #: Grey or RGB, without any frame or alpha channel.
    pixels: NDArray
    ground: NDArray
    #: Whether it is compared in grey, because it or the stored views have no colour.
    grey: bool
    box: NDArray | None
    robust: bool
    #: Its segmented object; None with a box, where the background may be cluttered.
    view: View | None
    levels: dict[float, Raster]

    @property
    def cluttered(self) -> bool:
        return self.robust or self.box is not None


def pixel_grid(shape: tuple[int, ...]) -> Grid:
    """Give the grid of a picture's own pixels."""
    height, width = shape[:2]
    return Grid(complex(1 - width, 1 - height) / 2, 1.0, (height, width))


def coarser(grid: Grid, step: float, margin: int = 0) -> Grid:
    """Cover the same rectangle with cells `step` wide, and `margin` more around it."""
    height, width = (
        math.ceil(side * grid.step / step - 1e-9) + 2 * margin for side in grid.shape
    )
    shift = (step - grid.step) / 2 - margin * step
    return Grid(grid.origin + complex(shift, shift), step, (height, width))


def grid_points(grid: Grid) -> NDArray:
    """Give the centre of every cell."""
    rows, columns = (grid.step * np.arange(n, dtype=np.float32) for n in grid.shape)
    return (grid.origin + columns) + 1j * rows[:, None]


def bounding_box(points: NDArray) -> tuple[complex, complex]:
    """Give the centre and the diagonal of the box around the pixels at `points`."""
    low = complex(points.real.min(), points.imag.min())
    high = complex(points.real.max(), points.imag.max())
    return (low + high) / 2, high - low + (1 + 1j)


def sample(raster: Raster, points: NDArray) -> NDArray:
    """Interpolate ``(c, m, n)`` values at ``(m, n)`` points; the border is repeated."""
    cells = (points - raster.grid.origin) * (1 / raster.grid.step)
    xy = np.ascontiguousarray(cells, np.complex64)[..., None].view(np.float32)
    values = np.empty((len(raster.planes), *points.shape), np.float32)
    for plane, out in zip(raster.planes, values, strict=True):
        cv2.remap(plane, xy, None, cv2.INTER_LINEAR, out, cv2.BORDER_REPLICATE)
    return values


def resample(raster: Raster, grid: Grid) -> Raster:
    """Move to another grid, with antialiasing; zero lies beyond the raster."""
    ratio = grid.step / raster.grid.step
    start = (grid.origin - raster.grid.origin) / raster.grid.step
    planes = [
        sample_grid(plane, (start.real, start.imag), ratio, grid.shape)
        for plane in raster.planes
    ]
    return Raster(np.array(planes), grid)


def grey_planes(planes: NDArray) -> NDArray:
    """Reduce ``(c, ...)`` grey or RGB planes to ``(1, ...)`` luminance."""
    return planes if len(planes) == 1 else np.tensordot(LUMA, planes, 1)[None]


def make_view(pixels: NDArray, background: Background, mask: NDArray | None) -> View:
    """Segment an ``(h, w, c)`` picture; if no object shows, all of it is the object."""
    if mask is None:
        cutout = cut_out(pixels, background)
        alpha, factor = to_uint8(cutout.alpha), cutout.factor
        left, top = cutout.left, cutout.top
    else:
        left, top, width, height = cv2.boundingRect((mask > 0).view(np.uint8))
        inside, factor = mask[top : top + height, left : left + width], 1
        alpha = to_uint8(np.divide(inside, inside.max(initial=0), dtype=np.float32))
    if not alpha.any():
        alpha, left, top, factor = np.full(pixels.shape[:2], 255, np.uint8), 0, 0, 1
    window = left, top, factor * alpha.shape[1], factor * alpha.shape[0]
    base = max(0, int(math.log2(max(window[2:]) / KEPT_SIZE)))
    opaque, ground = _flatten(pixels, background)
    view = View(pixels, opaque, ground, alpha, window, base)

    planes, (origin, step, _) = view_level(view, base)
    moments = cv2.moments(planes[-1])
    area = moments["m00"]
    view.centre = origin + step * complex(moments["m10"], moments["m01"]) / area
    view.radius = step * math.sqrt((moments["mu20"] + moments["mu02"]) / area + 1 / 6)
    inside = planes[-1] >= planes[-1].max() / 2
    rows = np.flatnonzero(inside.any(axis=1))
    ends = inside.argmax(axis=1), inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
    view.rim = origin + step * (np.array(ends)[:, rows] + 1j * rows).ravel()
    return view


def view_level(view: View, level: int, grey: bool = False) -> Raster:
    """Give premultiplied colour, then alpha, on cells ``2**level`` pixels wide.

    The raster covers only the object and an empty margin.
    """
    key = level, grey and len(view.ground) > 1
    if key in view.levels:
        return view.levels[key]
    if key[1]:
        planes, grid = view_level(view, level)
        raster = Raster(np.concatenate([grey_planes(planes[:-1]), planes[-1:]]), grid)
    elif level <= max(view.base, _last_block_level(view.pixels.shape)):
        raster = _level_from_pixels(view, 2**level)
    else:
        finer = view_level(view, level - 1)
        raster = resample(finer, _aligned_grid(view, 2**level, margin=2))
    if level >= view.base:
        view.levels[key] = raster
    return raster


def view_level_for(view: View, spacing: float, grey: bool = False) -> Raster:
    """Give the level that suits samples about `spacing` pixels apart."""
    return view_level(view, max(0, int(math.log2(1.3 * spacing))), grey)


def make_target(
    pixels: NDArray,
    background: Background,
    grey: bool,
    mask: NDArray | None = None,
    box: NDArray | None = None,
    robust: bool = False,
) -> Target:
    """Prepare an ``(h, w, c)`` picture for matching; `grey` ignores its colour."""
    view = make_view(pixels, background, mask) if box is None else None
    opaque, ground = (
        (view.opaque, view.ground) if view else _flatten(pixels, background)
    )
    grey = grey or len(ground) == 1
    ground = grey_planes(ground) if grey else ground
    return Target(opaque, ground, grey, box, robust, view, {})


def target_box(target: Target) -> tuple[complex, complex]:
    """Give the box's centre and diagonal. In a box, pixel i spans i to i + 1."""
    assert target.box is not None
    low, high = complex(*target.box[:2]), complex(*target.box[2:])
    origin = pixel_grid(target.pixels.shape).origin
    return origin + (low + high - (1 + 1j)) / 2, high - low


def target_level(target: Target, step: float) -> Raster:
    """Give the target minus its background colour, on cells `step` pixels wide.

    The raster covers the frame, or else the box and its surroundings.
    """
    if step in target.levels:
        return target.levels[step]
    pixels, origin = target.pixels, pixel_grid(target.pixels.shape).origin
    largest_block = 2 ** _last_block_level(pixels.shape)
    if target.box is not None:
        margin = BOX_MARGIN * (target.box[2:] - target.box[:2]).max() + 4
        left, top = np.maximum(target.box[:2] - margin, 0).astype(int).tolist()
        right, bottom = np.ceil(target.box[2:] + margin).astype(int).tolist()
        pixels, origin = pixels[top:bottom, left:right], origin + complex(left, top)
        largest_block = 1
    grid = coarser(Grid(origin, 1.0, pixels.shape[:2]), step)
    if step <= largest_block and step == int(step):
        planes = _block_means(pixels, int(step))
        planes = grey_planes(planes) if target.grey else planes
        raster = Raster(planes - target.ground[:, None, None], grid)
    else:
        raster = resample(target_level(target, step / 2 if step >= 2 else 1), grid)
    return target.levels.setdefault(step, raster)


def _flatten(pixels: NDArray, background: Background) -> tuple[NDArray, NDArray]:
    """Give a picture without any frame or alpha, and its background's colour."""
    opaque = flatten_alpha(fill_borders(pixels[None]), background)
    return opaque[0], background_color(
        opaque, "black" if is_tiny(pixels) else background
    )[0]


def _last_block_level(shape: tuple[int, ...]) -> int:
    return max(0, math.ceil(math.log2(max(shape[:2]) / BLOCK_MEAN_SIZE)))


def _aligned_grid(view: View, step: int, margin: int) -> Grid:
    """Cover the object with cells that line up with those of the whole frame."""
    left, top, width, height = view.window
    corner = complex(left - left % step, top - top % step)
    shape = height + top % step, width + left % step
    origin = pixel_grid(view.pixels.shape).origin + corner
    return coarser(Grid(origin, 1.0, shape), step, margin)


def _level_from_pixels(view: View, step: int) -> Raster:
    left, top, width, height = view.window
    x, y = left % step, top % step
    grid = _aligned_grid(view, step, margin=1)
    rows, columns = (step * (side - 2) for side in grid.shape)
    pixels = view.opaque[top - y :, left - x :][:rows, :columns]
    alpha = np.zeros((rows, columns, 1), np.float32)
    alpha[y : y + height, x : x + width, 0] = cv2.resize(view.alpha, (width, height))
    alpha = _block_means(alpha[: len(pixels), : pixels.shape[1]], step) / 255
    ground = view.ground[:, None, None]
    colour = (_block_means(pixels, step) - ground) * (alpha > 0) + ground * alpha
    planes = np.zeros((len(ground) + 1, *grid.shape), np.float32)
    inner = planes[:, 1 : 1 + alpha.shape[1], 1 : 1 + alpha.shape[2]]
    inner[:-1], inner[-1] = colour, alpha[0]
    return Raster(planes, grid)


def _block_means(pixels: NDArray, step: int) -> NDArray:
    """Average ``(h, w, c)`` pixels in square blocks, as planes with white at 1."""
    if pixels.dtype != np.uint8:
        pixels = to_float(pixels)
    below, right = (-side % step for side in pixels.shape[:2])
    if below or right:
        pixels = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    return to_float(np.atleast_3d(shrink(pixels, step)).transpose(2, 0, 1))
