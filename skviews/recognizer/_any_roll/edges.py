"""Compiled loops that find a crop's outline and creases, to a fraction of a pixel."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel, read_only
from skviews._core.shades import RIM, flat_planes

F = np.float32

#: The columns of `find_edges`: a piece's place from the middle, its normal times its
#: length and weight, and 1 for outline or 0 for a crease.
X, Y, NORMAL_X, NORMAL_Y, IS_OUTLINE = range(5)
#: The rows of a plane's slopes are `X`, `Y` and this.
SIZE = 2
#: Steps in coverage that begin to count as outline, and that count in full.
FAINT_OUTLINE, FULL_OUTLINE = 0.15, 0.6
#: The faintest crease, as a share of the mean shade, and as a multiple of the slope
#: that noise gives the flattest pixels.
FAINT_CREASE, ABOVE_NOISE = 0.025, 22.0
#: The light decides a crease's contrast, so nearly all that show count alike.
FULL_CREASE, CREASE_WEIGHT = 1.5, 0.65
#: The coverage at which a pixel may hold a crease, and at which it tells the noise.
COVERED, SOLID = 0.4, 0.99


def find_edges(image: NDArray, mask: NDArray) -> NDArray:
    """Give a row for each short piece of edge in a crop.

    The outline's normals point inwards.
    """
    cover, paint, _ = flat_planes(read_only(image), read_only(mask))
    stride = len(mask) + 2 * RIM
    outline, creases = _slopes(cover, paint, stride)
    inside = np.sort(creases[SIZE, ::3][cover[::3] > SOLID])
    # The first percentile of the slopes within the object.
    noise = float(inside[len(inside) // 100]) if len(inside) else 0.0
    faint = max(FAINT_CREASE, ABOVE_NOISE * noise)
    return np.concatenate(
        [
            _ridges(outline, stride, FAINT_OUTLINE, FULL_OUTLINE, True),
            _ridges(creases, stride, faint, FULL_CREASE * faint, False),
        ]
    )


@inline
def _slope(plane: NDArray, i: int, along: int, across: int) -> float:
    """Give the step over two pixels of a flat plane, smoothed sideways."""
    ahead, behind, side = np.uint64(i + along), np.uint64(i - along), np.uint64(across)
    beside = plane[ahead + side] + plane[ahead - side]
    beside -= plane[behind + side] + plane[behind - side]
    return F(0.6) * (plane[ahead] - plane[behind]) + F(0.2) * beside


@inline
def _around(plane: NDArray, i: int, stride: int) -> float:
    """Sum a pixel's four neighbours."""
    level = plane[np.uint64(i - 1)] + plane[np.uint64(i + 1)]
    return level + plane[np.uint64(i - stride)] + plane[np.uint64(i + stride)]


@kernel
def _slopes(cover: NDArray, paint: NDArray, stride: int) -> tuple[NDArray, NDArray]:
    """Give x, y and size of the coverage's slope, and of the shade's."""
    size = len(cover)
    outline, creases = np.zeros((3, size), F), np.zeros((3, size), F)
    for i in range(stride + 1, size - stride - 1):
        here = np.uint64(i)
        dx, dy = _slope(cover, i, 1, stride), _slope(cover, i, stride, 1)
        outline[X, here], outline[Y, here] = dx, dy
        outline[SIZE, here] = np.sqrt(dx * dx + dy * dy)
    for i in range(stride + 1, size - stride - 1):
        # The quotient rule takes the outline's own slope out of the paint's.
        here, covered = np.uint64(i), _around(cover, i, stride) + F(1e-3)
        shade = _around(paint, i, stride) / covered
        gain = F(4) / max(covered, F(2.5))
        dx = (_slope(paint, i, 1, stride) - shade * outline[X, here]) * gain
        dy = (_slope(paint, i, stride, 1) - shade * outline[Y, here]) * gain
        creases[X, here], creases[Y, here] = dx, dy
        creases[SIZE, here] = np.sqrt(dx * dx + dy * dy) * F(cover[here] > F(COVERED))
    return outline, creases


@kernel
def _ridges(
    slopes: NDArray, stride: int, faint: float, full: float, is_outline: bool
) -> NDArray:
    """Find where slopes peak along the row or the column that they most follow."""
    edges, n = np.empty((stride * stride, 5), F), 0
    middle = (stride - 1) / 2
    for i in range(2 * stride, stride * (stride - 2)):
        size = slopes[SIZE, np.uint64(i)]
        if size < faint:
            continue
        axis = X if abs(slopes[X, i]) > abs(slopes[Y, i]) else Y
        step, peak = 1 if axis == X else stride, slopes[axis, i]
        before = max(slopes[axis, i - step] / peak, 0.0)
        after = max(slopes[axis, i + step] / peak, 0.0)
        if before >= 1 or after > 1:
            continue
        # The steady slope of a curved face is no edge.
        ramp = min(slopes[axis, i - 2 * step] / peak, slopes[axis, i + 2 * step] / peak)
        contrast = size * (1 - max(ramp, 0.0))
        if contrast < faint:
            continue
        weight = min(contrast / full, 1.0) * (1.0 if is_outline else CREASE_WEIGHT)
        edges[n, X], edges[n, Y] = i % stride - middle, i // stride - middle
        # The crest is that of the parabola through the three slopes.
        edges[n, axis] += 0.5 * (after - before) / (2 - before - after)
        edges[n, NORMAL_X] = slopes[X, i] * weight / abs(peak)
        edges[n, NORMAL_Y] = slopes[Y, i] * weight / abs(peak)
        edges[n, IS_OUTLINE] = is_outline
        n += 1
    return edges[:n]
