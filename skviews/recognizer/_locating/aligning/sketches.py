"""A stored view as a few hundred points: some on its edges, some on its surface."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.segmentation.filters import blur, dilate
from skviews.recognizer._locating.gradients import edges
from skviews.recognizer._locating.occlusion import cuts

N_POINTS = 256
#: How far inside an edge its colour is read, in the view's pixels.
INSET = 1.4
MARGIN = 4

#: A point lies at x + iy from the middle. Its doubt is by how many levels its colour
#: changes if it is a pixel out.
_POINT = [("at", "c8"), ("colour", "f4", 3), ("doubt", "f4")]
#: An edge's normal leads to the side whose colour it holds: for the outline, inwards.
_EDGE = [*_POINT, ("normal", "c8"), ("outline", "f4")]
SKETCH = np.dtype(
    [
        ("edges", _EDGE, N_POINTS),
        ("spots", _POINT, N_POINTS),
        ("length", "f4"),
        ("cuts", "f4", cuts(np.zeros(1)).shape),
    ]
)


def sketch(image: NDArray, mask: NDArray) -> NDArray:
    """Give the `SKETCH` of a crop. Any number of its first points cover it evenly."""
    cover = np.pad(mask / np.float32(255), MARGIN)
    paint = np.zeros((image.shape[2], *cover.shape), np.float32)
    paint[:, MARGIN:-MARGIN, MARGIN:-MARGIN] = image.transpose(2, 0, 1)
    colour = (paint + 0.1 * blur(paint)) / (cover + 0.1 * blur(cover[None]) + 1e-4)
    solid = 1 - dilate(1 - cover)
    energy, square = edges(colour)
    slope = np.sqrt(energy) * (solid > 0.5)
    doubt = slope + 40 * (1 - cover) + 5 * (1 - solid)
    middle = (len(cover) - 1) / 2 * (1 + 1j)

    outline = _outline(cover)
    creases = _creases(slope, square, solid, most=outline[2].sum())
    at, normals, weights = map(np.append, outline, creases)
    result = np.zeros((), SKETCH)
    result["length"] = weights.sum() + 1
    if len(at):
        picks, points = _spread(weights), result["edges"]
        points["at"], points["normal"] = at[picks] - middle, normals[picks]
        points["outline"] = picks < len(outline[0])
        inside = at[picks] + INSET * normals[picks]
        points["colour"], points["doubt"] = _at(colour, inside).T, _at(doubt, inside)

    y, x = np.divmod(_spread((cover**4 * (0.25 + solid**2)).ravel()), len(cover))
    spots = result["spots"]
    spots["at"], spots["colour"] = x + 1j * y - middle, colour[:, y, x].T
    spots["doubt"] = doubt[y, x] + 10 * (1 - solid[y, x])
    result["cuts"] = cuts(spots["at"])
    return result


def _outline(cover: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    energy, square = edges(cover[None])
    at, normals, slopes = _ridges(np.sqrt(energy), square, energy > 0.01)
    return at, _towards(cover, at, normals), (slopes / 0.35).clip(0, 1)


def _creases(
    slope: NDArray, square: NDArray, solid: NDArray, most: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Find the edges within the outline; together they weigh no more than `most`."""
    at, normals, slopes = _ridges(slope, square, (solid > 0.8) & (slope > 2))
    weights = slopes**2 / (slopes**2 + 25)
    weights *= min(1, most / (weights.sum() + 1e-9))
    return at, _towards(-slope, at, normals), weights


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
    return totals.searchsorted((np.arange(N_POINTS) * 0.618034 + 0.3) % 1 * totals[-1])


def _at(planes: NDArray, at: NDArray) -> NDArray:
    return planes[..., np.rint(at.imag).astype(int), np.rint(at.real).astype(int)]
