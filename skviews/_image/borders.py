"""What an editor or a screenshot adds to a picture: frames, rounded corners, pinholes.

Each would pass for the object's outline, or for the background's colour.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from skviews._core.compiled import kernel
from skviews._image.boxes import Window
from skviews._io.pictures import to_uint8, white_level

#: A frame is at most this many pixels wide, or this share of the shorter side.
FRAME_PIXELS, FRAME_SHARE = 8, 0.04
#: A corner's radius is at most this share of the shorter side.
RADIUS_SHARE = 0.3
#: Transparency that covers at most this share of the rest does not outline an object.
PINHOLE_SHARE = 0.02
#: A smaller picture is left as it is.
LEAST_SIDE = 24
#: Rounding and compression change a flat colour by up to these many levels.
ROUNDING, COMPRESSION = 2, 8
#: The samples along each side, and how many of them may be exceptions.
N_SAMPLES, N_ODD = 24, 3
#: How far along the diagonal a rounded corner reaches, in radii.
CORNER_DEPTH = 1 - math.sqrt(0.5)


def trim_border(picture: NDArray) -> tuple[NDArray, Window]:
    """Give what is inside the frame of an ``(h, w, c)`` picture, and where that lies.

    Rounded corners and stray transparent pixels take the nearest pixel's colour.
    """
    if _may_have_border(picture[None])[0]:
        return _trimmed(picture)
    return picture, (slice(0, picture.shape[0]), slice(0, picture.shape[1]))


def fill_borders(pictures: NDArray) -> NDArray:
    """Do `trim_border` for a stack, and extend each picture to its size again."""
    result, (height, width) = pictures, pictures.shape[1:3]
    for index in np.flatnonzero(_may_have_border(pictures)):
        picture = pictures[index]
        inner, (rows, columns) = _trimmed(picture)
        if inner is not picture:
            result = np.array(pictures) if result is pictures else result
            down = rows.start, height - rows.stop
            across = columns.start, width - columns.stop
            result[index] = np.pad(inner, (down, across, (0, 0)), "edge")
    return result


def _may_have_border(pictures: NDArray) -> NDArray:
    """Rule out most pictures of a stack at little cost."""
    n, height, width, channels = pictures.shape
    if min(height, width) < LEAST_SIDE or channels == 4:
        return np.full(n, min(height, width) >= LEAST_SIDE)
    samples = to_uint8(pictures[:, *_telling_pixels(height, width)])
    sides = np.ascontiguousarray(samples[:, 4:]).reshape(n, 4, -1, N_SAMPLES, channels)
    return _has_line_or_corners(sides, np.ascontiguousarray(samples[:, :4]))


@kernel
def _has_line_or_corners(sides: NDArray, corners: NDArray) -> NDArray:
    """Look for a step between lines along a side, or for corners that stand out."""
    n, _, n_lines, _, channels = sides.shape
    found = np.zeros(n, np.bool_)
    for i in range(n):
        corner_change, n_unlike = 0, 0
        for side in range(4):
            lines, least, most = sides[i, side], np.inf, 0.0
            for line in range(1, n_lines):
                step = 0
                for k in range(N_SAMPLES):
                    for c in range(channels):
                        step += abs(np.int64(lines[line, k, c]) - lines[line - 1, k, c])
                least, most = min(least, step), max(most, step)
            found[i] |= most - 2 * least > ROUNDING * N_SAMPLES
            middle_change = 0
            for c in range(channels):
                first, middle = np.int64(corners[i, 0, c]), lines[0, N_SAMPLES // 2, c]
                corner_change = max(corner_change, abs(corners[i, side, c] - first))
                middle_change = max(middle_change, abs(middle - first))
            n_unlike += middle_change > ROUNDING
        # Rounded corners are alike, and unlike the middles of the sides.
        found[i] |= corner_change <= COMPRESSION and n_unlike >= 3
    return found


def _trimmed(picture: NDArray) -> tuple[NDArray, Window]:
    height, width, channels = picture.shape
    top, bottom, left, right = _frame_widths(picture)
    window = slice(top, height - bottom), slice(left, width - right)
    inner = picture[window]
    missing = _rounded_corners(inner)
    if channels == 4:
        is_clear = to_uint8(inner[..., 3]) < 128
        holes = is_clear if missing is None else is_clear & ~missing
        if np.count_nonzero(holes) > PINHOLE_SHARE * holes.size or _lines_a_side(holes):
            # The alpha outlines the object, so only an opaque frame is a border.
            has_frame = (
                to_uint8(picture[[0, -1], :, 3]).all()
                or to_uint8(picture[:, [0, -1], 3]).all()
            )
            missing = None
            if not has_frame:
                inner = picture
        elif is_clear.any():
            missing = is_clear if missing is None else is_clear | missing
    if missing is not None:
        inner = _filled(inner, missing)
    is_same = missing is None and inner.shape == picture.shape
    # With nothing inside it, the frame was the margin round a rectangular object.
    if (
        is_same
        or np.ptp(to_uint8(inner).reshape(-1, channels), axis=0).max() <= ROUNDING
    ):
        return picture, (slice(0, height), slice(0, width))
    return inner, window


def _frame_widths(picture: NDArray) -> list[int]:
    """Give the lines to drop at the top, bottom, left and right.

    A frame's lines have one colour each, which nearly all of the next line lacks.
    """
    sides = _sample(picture[None], *_side_pixels(*picture.shape[:2]))[0]
    colors = np.sort(sides, axis=2)[:, :, N_SAMPLES // 2, None]
    spread = np.sort(_greatest(sides - colors))[..., -1 - N_ODD]
    step = np.sort(_greatest(sides[:, 1:] - colors[:, :-1]))[..., N_ODD]
    is_flat = np.maximum.accumulate(spread, axis=1)[:, :-1] < step.max(axis=1)[:, None]
    ends_frame = is_flat & (step > spread[:, :-1] + ROUNDING)
    widths = [0, 0, 0, 0]
    for side, line in zip(*np.nonzero(ends_frame[:, :-1]), strict=True):
        # Resizing and compression blend the frame into one more line.
        change = np.median(sides[side, line + 2] - sides[side, line + 1], axis=0)
        widths[side] = int(line + 1 + (np.abs(change).max() > ROUNDING))
    return widths


def _rounded_corners(picture: NDArray) -> NDArray | None:
    """Mark four like corners that end at one depth; None if there are none."""
    height, width = picture.shape[:2]
    along = np.arange(int(CORNER_DEPTH * RADIUS_SHARE * min(height, width)) + 4)
    diagonals = _sample(picture[None], *_mirrored(along, along))[0].reshape(
        4, len(along), -1
    )
    color = diagonals[0, 0]
    is_step = (_greatest(diagonals[:, 3:] - diagonals[:, :-3]) > COMPRESSION / 2).all(0)
    if not is_step.any() or np.abs(diagonals[:, 0] - color).max() > COMPRESSION:
        return None
    depth = int(np.flatnonzero(is_step)[-1]) + 2
    radius = min(math.ceil(depth / CORNER_DEPTH), min(height, width) // 2)
    ends = _sample(picture[None], *_mirrored(np.r_[0, radius], np.r_[radius, 0]))[0]
    if np.count_nonzero(_greatest(ends - color) <= ROUNDING) > 1:
        return None
    y, x = (
        (radius - np.minimum(np.arange(side), np.arange(side)[::-1])).clip(0)
        for side in (height, width)
    )
    return np.hypot(y[:, None], x) * np.outer(y > 0, x > 0) > radius - 1


def _lines_a_side(holes: NDArray) -> bool:
    """Tell the outline of a tightly cropped box from stray pixels."""
    sides = holes[0], holes[-1], holes[:, 0], holes[:, -1]
    return sum(side.mean() > N_ODD / N_SAMPLES for side in sides) > 1


def _filled(picture: NDArray, missing: NDArray) -> NDArray:
    y, x = ndimage.distance_transform_edt(
        missing, return_distances=False, return_indices=True
    )
    filled = np.array(picture)
    filled[missing] = picture[y[missing], x[missing]]
    filled[..., 3:] = white_level(picture.dtype)
    return filled


def _sample(pictures: NDArray, y: NDArray, x: NDArray) -> NDArray:
    """Give pixels of a stack as int16 levels, and zeros where they are transparent."""
    samples = to_uint8(pictures[:, y, x]).astype(np.int16)
    return samples * (samples[..., 3:] > 127) if samples.shape[-1] == 4 else samples


def _greatest(differences: NDArray) -> NDArray:
    """Give the largest absolute value among the channels."""
    return np.abs(differences.T, order="C").max(axis=0).T


def _mirrored(y: NDArray, x: NDArray) -> tuple[NDArray, NDArray]:
    """Repeat pixels near the top left corner at all four."""
    return np.concatenate([y, y, ~y, ~y]), np.concatenate([x, ~x, x, ~x])


@lru_cache(maxsize=16)
def _side_pixels(height: int, width: int) -> tuple[NDArray, NDArray]:
    """Give the (y, x) of samples, as ``(4 sides, lines from the edge, samples)``."""
    side = min(height, width)
    widest = min(max(FRAME_PIXELS, int(FRAME_SHARE * side)), side // 10)
    line, share = np.meshgrid(
        np.arange(widest + 2), np.linspace(0.06, 0.94, N_SAMPLES), indexing="ij"
    )
    down, across = (share * height).astype(int), (share * width).astype(int)
    return np.stack([line, ~line, down, down]), np.stack([across, across, line, ~line])


@lru_cache(maxsize=16)
def _telling_pixels(height: int, width: int) -> tuple[NDArray, NDArray]:
    """Give the (y, x) of the four corners, and then of `_side_pixels`."""
    y, x = _side_pixels(height, width)
    return np.append([0, 0, -1, -1], y), np.append([0, -1, 0, -1], x)
