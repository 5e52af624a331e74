"""The choice of the few pairs that a target is matched against."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skviews._core.nearest import squared_norms
from skviews._core.viewpoints import to_directions
from skviews.lcv._catalogue.thumbnails import describe, mismatch_in_box
from skviews.lcv._catalogue.views import Catalogue
from skviews.lcv._fitting.target import Target


class Candidate(NamedTuple):
    """Two stored views, and how far from the first to the second the target may lie."""

    first: int
    second: int
    fraction: float

    @classmethod
    def between(cls, start: int, end: int, fraction: float) -> Self:
        """Put the views in the order in which their pair is cached."""
        if end < start:
            return cls(int(end), int(start), 1 - float(fraction))
        return cls(int(start), int(end), float(fraction))


class Shortlist:
    """Ranks a catalogue's stations by their likeness to a target."""

    def __init__(self, catalogue: Catalogue, target: Target) -> None:
        self.catalogue, self.target = catalogue, target
        if target.box is None:
            self._row = describe(
                target.pyramid, grey=target.grey, rotation=target.rotation
            )

    def nearest_stations(self) -> tuple[NDArray, NDArray]:
        """Give each object's nearest station, and its squared distance."""
        catalogue = self.catalogue
        if self.target.box is not None:
            nearest = map(self.nearest_station, range(len(catalogue.views_of)))
            stations, distances = zip(*nearest, strict=True)
            return np.array(stations), np.array(distances)
        index = catalogue.index(grey=self.target.grey)
        squares = index.rows.squared_distances(self._row[None])[0]
        best = np.lexsort((squares, index.codes))[index.starts]
        return index.stations[best], squares[best].astype(np.float64)

    def nearest_station(self, code: int) -> tuple[NDArray, float]:
        """Give one object's nearest station, and its squared distance."""
        stations = self.catalogue.stations_of(code)
        distances = self._distances(stations)
        return stations[distances.argmin()], float(distances.min())

    def pair_at(self, view: int, other: int) -> Candidate:
        """Choose a station's pair: at a stored view, that towards the target."""
        if view != other:
            return Candidate.between(view, other, 0.5)
        others = self.catalogue.neighbours(view)
        stations = np.append(view, others).repeat(2).reshape(-1, 2)
        if self.target.box is not None:
            return Candidate.between(
                view, others[self._distances(stations[1:]).argmin()], 0.25
            )
        rows = self.catalogue.descriptions(stations, grey=self.target.grey)
        return _nearest_segment(view, others, rows, self._row)

    def _distances(self, stations: NDArray) -> NDArray:
        catalogue, target = self.catalogue, self.target
        if target.box is not None:
            return mismatch_in_box(
                catalogue.thumbnails(stations, grey=target.grey), target
            )
        return squared_norms(
            catalogue.descriptions(stations, grey=target.grey) - self._row
        )


def pair_around(catalogue: Catalogue, code: int, viewpoint: NDArray) -> Candidate:
    """Choose the pair of an object whose baseline passes nearest to a viewpoint."""
    assert catalogue.directions is not None
    views, direction = catalogue.views_of[code], to_directions(viewpoint)
    view = int(views[(catalogue.directions[views] @ direction).argmax()])
    others = catalogue.neighbours(view)
    return _nearest_segment(
        view, others, catalogue.directions[np.append(view, others)], direction
    )


def _nearest_segment(
    view: int, others: NDArray, rows: NDArray, point: NDArray
) -> Candidate:
    """Find the way from the first of `rows` to another that passes nearest a point."""
    ends = rows[1:] - rows[0]
    along, squares = ends @ (point - rows[0]), squared_norms(ends) + 1e-12
    best = (along / np.sqrt(squares)).argmax()
    return Candidate.between(
        view, others[best], min(max(along[best] / squares[best], 0), 1)
    )
