"""The classical cues of tracking, as channels that the comparison's network weighs.

They are the foreground's colour posterior (Prisacariu and Reid, 2012), and searches
along the normals of the view's edges (Harris and Stennett, 1990). A small network is
slow to discover such products of its two inputs.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews.detection.clutter.views import ALPHA, RED

F: Any = np.float32

#: The channels: the posterior; the pull of its boundary; that of any edge, nearby and
#: farther off; that of edges of like colours; and how well those two kinds agree here.
POSTERIOR, REGION, NEAR, FAR, LIKE, EDGE_MATCH, COLOR_MATCH = 0, 1, 3, 5, 7, 9, 10
N_CHANNELS = 11
#: The pixels searched on each side, and the falloff of the near and the far search.
REACH = 6
STEPS = np.arange(-REACH, REACH + 1)
NEAR_FALLOFF, FAR_FALLOFF = (
    np.exp(-0.5 * (STEPS / std) ** 2).astype(F) for std in (1.3, 4)
)
#: The bins of brightness, and of each of two chromaticities.
N_LEVELS, N_HUES = 10, 14


@kernel
def tracking_cues(photo: NDArray, view: NDArray) -> NDArray:
    """Give the cues of a view in a window, whose `photo_channels` are given."""
    side = len(view)
    out = np.zeros((side, side, N_CHANNELS), F)
    _posterior(photo, view, out)
    gradients = _unit_gradients(photo)
    for y in range(2, side - 2):
        for x in range(2, side - 2):
            if view[y - 1, x, ALPHA] + view[y + 1, x, ALPHA] + view[
                y, x, ALPHA
            ] > 0 or (view[y, x - 1, ALPHA] + view[y, x + 1, ALPHA] > 0):
                _search(view, gradients, y, x, out)
    return out


@inline
def _posterior(photo: NDArray, view: NDArray, out: NDArray) -> None:
    """Tell from histograms inside and outside the view which pixels are like it."""
    side = len(view)
    bins = np.empty((side, side, 2), np.uint16)
    counts, inside = np.zeros((2, N_LEVELS * N_HUES**2, 2), F), F(1)
    for y in range(side):
        for x in range(side):
            red, green, blue = photo[y, x, 0], photo[y, x, 1], photo[y, x, 2]
            total = red + green + blue + F(5)
            level = np.sqrt(total) * F(3.6) - F(3.3)
            u = (red - green) / total * F(11) + F(N_HUES / 2)
            v = (blue - (red + green) / F(2)) / total * F(12) + F(N_HUES / 2)
            alpha = view[y, x, ALPHA]
            inside += alpha
            for grid in range(2):  # Two grids, half a bin apart, soften the borders.
                shift = F(0.5 * grid - 0.25)
                i = int(min(max(level + shift, 0), N_LEVELS - 1))
                j = int(min(max(u + shift, 0), N_HUES - 1))
                k = int(min(max(v + shift, 0), N_HUES - 1))
                bins[y, x, grid] = index = (i * N_HUES + j) * N_HUES + k
                counts[grid, index, 0] += alpha
                counts[grid, index, 1] += F(1) - alpha
    share = inside / (F(side * side + 2) - inside)
    for y in range(side):
        for x in range(side):
            for grid in range(2):
                count = counts[grid, bins[y, x, grid]]
                own, other = count[0], share * count[1]
                out[y, x, POSTERIOR] += (own - other) / (own + other + F(3))


@inline
def _unit_gradients(photo: NDArray) -> NDArray:
    """Give the local contrast's gradients in x and y, saturated, with a border."""
    side = len(photo)
    out = np.zeros((side + 2 * REACH, side + 2 * REACH, 3, 2), F)
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            pixel, energy = out[y + REACH, x + REACH], F(4)
            for k in range(3):
                pixel[k, 0] = photo[y, x + 1, 3 + k] - photo[y, x - 1, 3 + k]
                pixel[k, 1] = photo[y + 1, x, 3 + k] - photo[y - 1, x, 3 + k]
                energy += pixel[k, 0] * pixel[k, 0] + pixel[k, 1] * pixel[k, 1]
            gain = F(1) / np.sqrt(energy)
            for k in range(3):
                pixel[k, 0] *= gain
                pixel[k, 1] *= gain
    return out


@inline
def _search(view: NDArray, gradients: NDArray, y: int, x: int, out: NDArray) -> None:
    """Search along the normal, if the view has an edge at this pixel."""
    xx = xy = yy = F(0)
    for k in range(view.shape[2]):
        gx, gy = (
            view[y, x + 1, k] - view[y, x - 1, k],
            view[y + 1, x, k] - view[y - 1, x, k],
        )
        weight = F(1) if k >= ALPHA else F(0.5)
        xx, xy, yy = xx + weight * gx * gx, xy + weight * gx * gy, yy + weight * gy * gy
    if xx + yy < F(0.06):
        return
    spread = np.sqrt((xx - yy) ** 2 + F(4) * xy * xy) + F(1e-9)
    nx = np.sqrt(max(F(0.5) + F(0.5) * (xx - yy) / spread, F(0)))
    ny = np.sqrt(max(F(1) - nx * nx, F(0))) * (F(1) if xy > 0 else F(-1))
    strength = spread / (spread + F(0.3))
    red, green, blue = (
        _across(view, y, x, RED, nx, ny),
        _across(view, y, x, RED + 1, nx, ny),
        _across(view, y, x, RED + 2, nx, ny),
    )
    contrast = np.sqrt(red * red + green * green + blue * blue + F(0.1))
    side, pixel = len(view), out[y, x]
    near = near_sum = far = far_sum = like = like_sum = region = F(0)
    for t in range(2 * REACH + 1):
        offset = F(t - REACH)
        j, i = (
            int(x + REACH + F(0.5) + offset * nx),
            int(y + REACH + F(0.5) + offset * ny),
        )
        seen = gradients[i, j]
        a, b = seen[0, 0] * nx + seen[0, 1] * ny, seen[1, 0] * nx + seen[1, 1] * ny
        c = seen[2, 0] * nx + seen[2, 1] * ny
        edge, color = a * a + b * b + c * c, (a * red + b * green + c * blue) / contrast
        if t == REACH:
            pixel[EDGE_MATCH], pixel[COLOR_MATCH] = F(3) * strength * edge, F(3) * color
        close, wide = NEAR_FALLOFF[t] * edge * edge, FAR_FALLOFF[t] * edge * edge
        alike = FAR_FALLOFF[t] * max(color, F(0)) ** 3
        near, near_sum = near + close * offset, near_sum + close
        far, far_sum = far + wide * offset, far_sum + wide
        like, like_sum = like + alike * offset, like_sum + alike
        i, j = min(max(i - REACH, 0), side - 1), min(max(j - REACH, 0), side - 1)
        region += FAR_FALLOFF[t] * out[i, j, POSTERIOR]
    for channel, pull in (
        (REGION, F(-0.6) * region * _across(view, y, x, ALPHA, nx, ny)),
        (NEAR, F(2) * strength * near / (near_sum + F(0.05))),
        (FAR, strength * far / (far_sum + F(0.1))),
        (LIKE, like / (like_sum + F(0.1))),
    ):
        pixel[channel], pixel[channel + 1] = pull * nx, pull * ny


@inline
def _across(view: NDArray, y: int, x: int, k: int, nx: float, ny: float) -> float:
    """Give a channel's step along a normal."""
    return nx * (view[y, x + 1, k] - view[y, x - 1, k]) + ny * (
        view[y + 1, x, k] - view[y - 1, x, k]
    )
