"""A geometry map as circular harmonics, in which a roll is a change of phase."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.geometry_map import (
    EDGE,
    EDGE_COS,
    EDGE_SIN,
    MASK,
    N_CHANNELS,
    NORMAL_X,
    NORMAL_Y,
)

F = np.float32

N_RINGS, N_SECTORS, N_HARMONICS = 10, 48, 16
#: The rings reach this many RMS radii from the centroid.
REACH = 1.75
RADII = (np.arange(N_RINGS) + 0.6) * REACH / N_RINGS
#: How much of an object's elongation is undone: 0 is none, and 1 makes it round.
ROUNDING = 0.5
#: The blur along a ring, in RMS radii.
BLUR = 0.07
#: Edges count by the square root of their density, from about this density up.
SATURATION = 2.0
#: The complex terms that `project` keeps of each harmonic.
N_TERMS = 16


class Frame(NamedTuple):
    """Where an object lies in its map, in pixels."""

    centroid: NDArray
    #: The root mean square distance of its pixels from the centroid.
    radius: float
    #: The symmetric 2 x 2 matrix that takes offsets from the centroid to the rings.
    to_rings: NDArray


def find_frame(mask: NDArray) -> Frame:
    """Measure a float32 mask. Rolling the mask rolls the frame with it."""
    moments = cv2.moments(mask)
    area = moments["m00"] + 1e-6
    xx, xy, yy = (moments[name] / area for name in ("mu20", "mu11", "mu02"))
    radius = np.sqrt(xx + yy + 0.25)
    variances, axes = np.linalg.eigh(np.array([[xx, xy], [xy, yy]]) / radius**2)
    zooms = (variances + 0.004) ** (-ROUNDING / 2)
    zooms /= radius * np.sqrt((variances + 0.004) @ zooms**2)
    centroid = np.array([moments["m10"], moments["m01"]]) / area
    return Frame(centroid, float(radius), axes * zooms @ axes.T)


def describe(geometry: NDArray) -> tuple[NDArray, Frame]:
    """Give a map's ``(N_HARMONICS, N_RINGS * N_CHANNELS)`` harmonics, and its frame.

    Turning the map clockwise by an angle multiplies harmonic k by exp(-i k angle).
    """
    frame = find_frame(np.ascontiguousarray(geometry[..., MASK]))
    smoothing, transform = _ring_matrices()
    rings = smoothing @ _polar_histogram(geometry, frame.centroid, frame.to_rings)
    rings[..., EDGE:] /= np.sqrt(rings[..., EDGE, None].clip(0) + F(SATURATION))
    rings *= np.sqrt(RADII, dtype=F)[:, None, None]
    return (transform @ rings).swapaxes(0, 1).reshape(N_HARMONICS, -1), frame


def project(harmonics: NDArray) -> NDArray:
    """Keep the ``(N_HARMONICS, N_TERMS)`` that photos preserve best, at unit length.

    ``training/projection.py`` learns them by linear discriminant analysis.
    """
    mean, axes = _projection()
    terms = ((harmonics - mean)[:, None] @ axes)[:, 0]
    return terms / (np.linalg.norm(terms) + F(1e-9))


@cache
def _projection() -> tuple[NDArray, NDArray]:
    with (files(__package__) / "projection.npz").open("rb") as file:
        saved = np.load(file)
        return saved["mean"], saved["axes"]


@cache
def _ring_matrices() -> tuple[NDArray, NDArray]:
    """Give what turns a ring's sums into smooth densities, and the Fourier matrix."""
    angles = 2 * np.pi * np.arange(N_SECTORS) / N_SECTORS
    chords = 2 * RADII[:, None, None] * np.sin((angles[:, None] - angles) / 2)
    smoothing = np.exp(-0.5 * (chords / BLUR) ** 2)
    cell_areas = RADII * angles[1] * REACH / N_RINGS
    smoothing /= smoothing.sum(axis=2, keepdims=True) * cell_areas[:, None, None]
    transform = np.exp(-1j * np.outer(range(N_HARMONICS), angles)) / N_SECTORS
    transform[0] *= np.sqrt(0.5)  # Each other harmonic stands for its negative too.
    return smoothing.astype(F), transform.astype(np.complex64)


@kernel
def _polar_histogram(
    geometry: NDArray, centroid: NDArray, to_rings: NDArray
) -> NDArray:
    """Share each pixel among four cells, with its vectors taken from the radius."""
    out = np.zeros((N_RINGS, N_SECTORS, N_CHANNELS), F)
    a, b, d = F(to_rings[0, 0]), F(to_rings[0, 1]), F(to_rings[1, 1])
    area = a * d - b * b
    length = np.sqrt(area)
    for y in range(geometry.shape[0]):
        for x in range(geometry.shape[1]):
            pixel = geometry[y, x]
            if pixel[MASK] + pixel[EDGE] < 0.05:
                continue
            dx, dy = F(x - centroid[0]), F(y - centroid[1])
            u, v = a * dx + b * dy, b * dx + d * dy
            radius = np.sqrt(u * u + v * v) + F(1e-6)
            cos, sin = u / radius, v / radius
            cos2, sin2 = cos * cos - sin * sin, F(2) * cos * sin
            values = (
                area * pixel[MASK],
                area * (pixel[NORMAL_X] * cos + pixel[NORMAL_Y] * sin),
                area * (pixel[NORMAL_Y] * cos - pixel[NORMAL_X] * sin),
                length * pixel[EDGE],
                length * (pixel[EDGE_COS] * cos2 + pixel[EDGE_SIN] * sin2),
                length * (pixel[EDGE_SIN] * cos2 - pixel[EDGE_COS] * sin2),
            )
            sector = (np.arctan2(v, u) / F(2 * np.pi) + F(1)) * F(N_SECTORS)
            ring = radius * F(N_RINGS / REACH) - F(0.6)
            ring = min(max(ring, F(0)), F(N_RINGS - 1.001))
            for i in range(int(ring), int(ring) + 2):
                for j in range(int(sector), int(sector) + 2):
                    share = (F(1) - abs(ring - F(i))) * (F(1) - abs(sector - F(j)))
                    cell = out[i, np.uintp(j) % np.uintp(N_SECTORS)]
                    for k in range(N_CHANNELS):
                        cell[k] += share * values[k]
    return out
