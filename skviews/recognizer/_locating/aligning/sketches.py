"""A stored view as a few hundred points: some on its edges, some on its surface."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._image.segmentation.filters import blur
from skviews.recognizer._locating.gradients import erode, measure_edges
from skviews.recognizer._locating.occlusion import cut_lines

N_POINTS = 256
#: How far inside an edge its colour is read, in the view's pixels.
INSET = 1.4
#: The blank pixels put round a crop, so that no point near an edge lies outside it.
MARGIN = 4
#: The slope of coverage at which an outline counts in full.
FULL_OUTLINE = 0.35
#: The slopes, in levels a pixel, of the faintest crease and of one that counts half.
FAINT_CREASE, HALF_CREASE = 2, 5
#: The levels of doubt added where nothing is covered, and on the rim of the object.
BARE_DOUBT, RIM_DOUBT = 40, 5
#: Multiples of this spread evenly over 0..1, however few are taken.
GOLDEN_RATIO = 0.618034

#: A point lies at x + iy from the middle. Its doubt is by how many levels its colour
#: changes if it is a pixel out.
_POINT = [("at", "c8"), ("colour", "f4", 3), ("doubt", "f4")]
#: An edge's normal leads to the side whose colour it holds: for the outline, inwards.
_EDGE = [*_POINT, ("normal", "c8"), ("outline", "f4")]
SKETCH = np.dtype(
    [
        ("edges", _EDGE, N_POINTS),
        ("spots", _POINT, N_POINTS),
        ("length", "f4"),  # Of all the edges, each times its weight.
        ("cuts", "f4", cut_lines(np.zeros(1)).shape),  # Of the spots.
    ]
)


class Pieces(NamedTuple):
    """Short pieces of edge: their places, their unit normals, and what each counts."""

    at: NDArray
    normals: NDArray
    weights: NDArray


def sketch(image: NDArray, mask: NDArray) -> NDArray:
    """Give the `SKETCH` of a crop. Any number of its first points cover it evenly."""
    cover = np.pad(mask / np.float32(255), MARGIN)
    paint = np.zeros((image.shape[2], *cover.shape), np.float32)
    paint[:, MARGIN:-MARGIN, MARGIN:-MARGIN] = image.transpose(2, 0, 1)
    # A little blur carries the colour out to where nothing is covered.
    colour = (paint + 0.1 * blur(paint)) / (cover + 0.1 * blur(cover[None]) + 1e-4)
    solid = erode(cover)
    energy, square = measure_edges(colour)
    slope = np.sqrt(energy) * (solid > 0.5)
    doubt = slope + BARE_DOUBT * (1 - cover) + RIM_DOUBT * (1 - solid)
    middle = (len(cover) - 1) / 2 * (1 + 1j)

    outline = _outline(cover)
    creases = _creases(slope, square, solid, most=outline.weights.sum())
    at, normals, weights = map(np.append, outline, creases)
    result = np.zeros((), SKETCH)
    result["length"] = weights.sum() + 1
    if len(at):
        picks, points = _spread(weights), result["edges"]
        points["at"], points["normal"] = at[picks] - middle, normals[picks]
        points["outline"] = picks < len(outline.at)
        inside = at[picks] + INSET * normals[picks]
        points["colour"], points["doubt"] = _at(colour, inside).T, _at(doubt, inside)

    # Spots favour the solid parts, whose colours are the surest.
    y, x = np.divmod(_spread((cover**4 * (0.25 + solid**2)).ravel()), len(cover))
    spots = result["spots"]
    spots["at"], spots["colour"] = x + 1j * y - middle, colour[:, y, x].T
    spots["doubt"] = doubt[y, x] + 2 * RIM_DOUBT * (1 - solid[y, x])
    result["cuts"] = cut_lines(spots["at"])
    return result


def _outline(cover: NDArray) -> Pieces:
    energy, square = measure_edges(cover[None])
    at, normals, slopes = _ridges(np.sqrt(energy), square, energy > 0.01)
    return Pieces(at, _towards(cover, at, normals), (slopes / FULL_OUTLINE).clip(0, 1))


def _creases(slope: NDArray, square: NDArray, solid: NDArray, most: float) -> Pieces:
    """Find the edges within the outline; together they weigh no more than `most`."""
    at, normals, slopes = _ridges(slope, square, (solid > 0.8) & (slope > FAINT_CREASE))
    weights = slopes**2 / (slopes**2 + HALF_CREASE**2)
    weights *= min(1, most / (weights.sum() + 1e-9))
    return Pieces(at, _towards(-slope, at, normals), weights)


def _ridges(
    slope: NDArray, square: NDArray, where: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Give the places, between pixels, the normals and the slopes of edges' crests."""
    y, x = np.nonzero(where)
    at, normals = x + 1j * y, np.exp(0.5j * np.angle(square[y, x]))
    slopes = _at(slope, at + normals * np.array([[-1], [0], [1]]))
    crest = (slopes[1] >= slopes[0]) & (slopes[1] > slopes[2])
    before, peak, after = slopes[:, crest]
    shift = (before - after) / (2 * ((before - peak) + (after - peak)))
    return at[crest] + shift * normals[crest], normals[crest], peak


def _towards(plane: NDArray, at: NDArray, normals: NDArray) -> NDArray:
    """Turn each normal to the side on which `plane` is higher."""
    ahead, behind = (_at(plane, at + way * INSET * normals) for way in (1, -1))
    return np.where(ahead > behind, normals, -normals)


def _spread(weights: NDArray) -> NDArray:
    """Draw indices in proportion to `weights`, evenly by the golden ratio."""
    totals = np.cumsum(weights + 1e-9)
    shares = (np.arange(N_POINTS) * GOLDEN_RATIO + 0.3) % 1
    return totals.searchsorted(shares * totals[-1])


def _at(planes: NDArray, at: NDArray) -> NDArray:
    return planes[..., np.rint(at.imag).astype(int), np.rint(at.real).astype(int)]
