"""Compiled histograms of the local measurements, over a grid of small cells."""

import math

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews.features import _responses as r

F = np.float32

#: The cells along each side of a crop.
CELLS = 24
#: The histograms of a cell and their numbers of bins, in the order of their channels.
BINS = {
    "area": 2,
    "edge": 8,
    "internal edge": 6,
    "outline": 8,
    "weak gradient": 8,
    "strong gradient": 8,
    "gradient magnitude": 7,
    "vertical gradient": 9,
    "spot": 9,
    "blob": 9,
    "shade": 7,
    "thickness": 7,
    "hue": 12,
}
N_CHANNELS = sum(BINS.values())
(
    AREA,
    EDGE,
    INTERNAL,
    OUTLINE,
    WEAK,
    STRONG,
    MAGNITUDE,
    VERTICAL,
    SPOT,
    BLOB,
    SHADE,
    THICKNESS,
    HUE,
) = ((sum(list(BINS.values())[:i]), n) for i, n in enumerate(BINS.values()))
HUES, SATURATIONS, LIGHTS = 24, 6, 8


@kernel
def _polar(x: NDArray, y: NDArray, turn: float) -> tuple[NDArray, NDArray]:
    """Give each vector's length, and its angle plus `turn`, in turns from 0 to 1."""
    lengths, angles = np.empty(len(x), F), np.empty(len(x), F)
    offset = F(turn % 1 + 1)
    for i in range(len(x)):
        across, down = abs(x[i]), abs(y[i])
        t = min(across, down) / max(across, down, F(1e-12))
        angle = t * (F(0.125) + F(0.0435) * (F(1) - t))  # arctan, within 0.3 degrees
        angle = F(0.25) - angle if down > across else angle
        angle = F(0.5) - angle if x[i] < 0 else angle
        angle = offset - angle if y[i] < 0 else offset + angle
        angles[i] = angle - np.floor(angle)
        lengths[i] = np.sqrt(across * across + down * down)
    return lengths, angles


@kernel
def _mix(a: float, x: NDArray, b: float, y: NDArray) -> NDArray:
    out = np.empty(len(x), F)
    for i in range(len(x)):
        out[i] = F(a) * x[i] + F(b) * y[i]
    return out


@kernel
def _squash(values: NDArray, knee: float, signed: bool) -> NDArray:
    """Map values into 0..1, most finely within `knee` of zero."""
    out = np.empty(len(values), F)
    middle = F(0.5 if signed else 0.0)
    for i in range(len(values)):
        out[i] = middle + (F(1) - middle) * values[i] / (abs(values[i]) + F(knee))
    return out


@kernel
def _tent(values: NDArray, peak: float, reach: float, weights: NDArray) -> NDArray:
    """Keep the `weights` of the values near `peak`."""
    out = np.empty(len(values), F)
    for i in range(len(values)):
        out[i] = weights[i] * max(F(0), F(1) - abs(values[i] - F(peak)) * F(1 / reach))
    return out


@kernel
def _vote(
    counts: NDArray,
    cells: NDArray,
    histogram: tuple[int, int],
    values: NDArray,
    weights: NDArray,
    laps: int,
) -> None:
    """Share each weight between the two bins nearest to its value, from 0 to 1.

    The values go `laps` times round a circle of bins, or along a line if it is 0.
    """
    first, n_bins = histogram
    span = F(laps * n_bins if laps else n_bins - 1)
    lower, upper = np.empty((2, len(cells)), np.uint32)
    shares = np.empty(len(cells), F)
    for i in range(len(cells)):
        place = min(max(values[i], F(0)), F(0.9999)) * span
        place = place - F(n_bins) if place >= n_bins else place
        below = np.int32(place)
        shares[i] = weights[i] * (place - F(below))
        lower[i] = cells[i] + first + below
        upper[i] = cells[i] + first + (below + 1 if below + 1 < n_bins else 0)
    for i in range(len(cells)):
        counts[lower[i]] += weights[i] - shares[i]
        counts[upper[i]] += shares[i]


@kernel
def cell_histograms(m: NDArray, side: int, roll: float, colour: bool) -> NDArray:
    """Count measurements `m` as if the crop were rolled counter-clockwise, in degrees.

    Turning the positions and the gradients, and not the pixels, blurs nothing. Returns
    ``(CELLS, CELLS, N_CHANNELS)``.
    """
    cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
    zoom, turn = CELLS / side, -roll / 360
    across = _mix(zoom * cos, m[r.X], zoom * sin, m[r.Y])
    down = _mix(-zoom * sin, m[r.X], zoom * cos, m[r.Y])
    cells = np.empty(len(down), np.int32)
    for i in range(len(cells)):
        column = np.int32(min(max(across[i] + F(CELLS / 2), F(0)), F(CELLS - 1)))
        row = np.int32(min(max(down[i] + F(CELLS / 2), F(0)), F(CELLS - 1)))
        cells[i] = (row * CELLS + column) * N_CHANNELS
    counts = np.zeros(CELLS * CELLS * N_CHANNELS, F)
    alpha, inside = m[r.ALPHA], m[r.INSIDE]

    shade = _mix(0.5, m[r.SHADE], 0.0, alpha)
    _vote(counts, cells, AREA, shade, alpha, 0)
    _vote(counts, cells, SHADE, shade, alpha, 0)
    _vote(counts, cells, THICKNESS, m[r.THICKNESS], alpha, 0)
    _vote(counts, cells, SPOT, _squash(m[r.SPOT], 0.05, True), inside, 0)
    _vote(counts, cells, BLOB, _squash(m[r.BLOB], 0.06, True), inside, 0)
    vertical = _mix(-sin, m[r.FINE_X], cos, m[r.FINE_Y])
    _vote(counts, cells, VERTICAL, _squash(vertical, 0.1, True), inside, 0)

    length, angle = _polar(m[r.OUTLINE_X], m[r.OUTLINE_Y], turn)
    _vote(counts, cells, OUTLINE, angle, length, 1)
    length, angle = _polar(m[r.EDGE_X], m[r.EDGE_Y], turn)
    _vote(counts, cells, EDGE, angle, _squash(length, 0.3, False), 1)
    length, angle = _polar(m[r.FINE_X], m[r.FINE_Y], turn)
    sharp = _tent(_squash(length, 0.15, False), 1.0, 0.85, inside)
    _vote(counts, cells, INTERNAL, angle, sharp, 2)
    length, angle = _polar(m[r.COARSE_X], m[r.COARSE_Y], turn)
    magnitude = _squash(length, 0.15, False)
    _vote(counts, cells, MAGNITUDE, magnitude, inside, 0)
    _vote(counts, cells, WEAK, angle, _tent(magnitude, 0.3, 0.3, inside), 1)
    _vote(counts, cells, STRONG, angle, _tent(magnitude, 0.8, 0.5, inside), 1)
    if colour:
        length, angle = _polar(m[r.RED_GREEN], m[r.YELLOW_BLUE], 0.0)
        _vote(counts, cells, HUE, angle, _tent(length, 1.2, 1.2, alpha), 1)
    return counts.reshape(CELLS, CELLS, N_CHANNELS)


@kernel
def palette(m: NDArray, colour: bool) -> NDArray:
    """Count the object's pixels by lightness, then by saturation and hue."""
    counts = np.zeros(LIGHTS + SATURATIONS * HUES, F)
    whole, alpha = np.zeros(m.shape[1], np.int32), m[r.ALPHA]
    _vote(counts, whole, (0, LIGHTS), m[r.LIGHT], alpha, 0)
    if colour:
        length, hue = _polar(m[r.RED_GREEN], m[r.YELLOW_BLUE], 0.0)
        for i in range(len(length)):
            length[i] = min(np.sqrt(length[i]) * F(6), F(SATURATIONS - 1))
        for level in range(SATURATIONS):
            bins = (LIGHTS + level * HUES, HUES if level else 1)  # Grey has no hue.
            _vote(counts, whole, bins, hue, _tent(length, float(level), 1.0, alpha), 1)
    area = 1e-3
    for k in range(LIGHTS):
        area += counts[k]
    return _mix(1 / area, counts, 0.0, counts)
