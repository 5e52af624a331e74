"""The choice of the few pairs that a target is matched against."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.nearest import squared_norms
from skviews._core.viewpoints import to_directions
from skviews.lcv._catalogue import Catalogue
from skviews.lcv._target import Target
from skviews.lcv._thumbnails import describe, mismatch_in_box, thumbnail


class Candidate(NamedTuple):
    """Two stored views, and how far from the first to the second the target may lie."""

    first: int
    second: int
    fraction: float

    @classmethod
    def between(cls, start: int, end: int, fraction: float) -> "Candidate":
        """Put the views in the order in which their pair is cached."""
        if end < start:
            return cls(int(end), int(start), 1 - float(fraction))
        return cls(int(start), int(end), float(fraction))


class Shortlist:
    """Ranks a catalogue's views and pairs by their thumbnails' likeness to a target."""

    def __init__(self, catalogue: Catalogue, target: Target) -> None:
        self.catalogue, self.target = catalogue, target
        if target.box is None:
            small = thumbnail(target.cutout, grey=target.grey, rotation=target.rotation)
            self._row = describe(small)

    def nearest_views(self) -> tuple[NDArray, NDArray]:
        """Give each object's nearest view, and its squared distance."""
        catalogue = self.catalogue
        if self.target.box is None:
            index = catalogue.index(grey=self.target.grey)
            distances = index.squared_distances(self._row[None])[0]
        else:
            distances = np.empty(len(catalogue.codes))
            for views in catalogue.views_of:
                distances[views] = self._distances(views)
        views = np.array(
            [views[distances[views].argmin()] for views in catalogue.views_of]
        )
        return views, distances[views].astype(np.float64)

    def nearest_view(self, code: int) -> int:
        """Give one object's nearest view."""
        views = self.catalogue.views_of[code]
        return int(views[self._distances(views).argmin()])

    def pair_at(self, view: int) -> Candidate:
        """Choose the neighbour towards which the target differs from a view."""
        others = self.catalogue.neighbours(view)
        if self.target.box is not None:
            return Candidate.between(
                view, others[self._distances(others).argmin()], 0.25
            )
        rows = describe(
            self.catalogue.thumbnails(np.append(view, others), grey=self.target.grey)
        )
        best, fraction = _nearest_segment(rows[1:] - rows[0], self._row - rows[0])
        return Candidate.between(view, others[best], fraction)

    def _distances(self, views: NDArray) -> NDArray:
        thumbnails = self.catalogue.thumbnails(views, grey=self.target.grey)
        if self.target.box is not None:
            return mismatch_in_box(thumbnails, self.target)
        return squared_norms(describe(thumbnails) - self._row)


def pair_around(catalogue: Catalogue, code: int, viewpoint: NDArray) -> Candidate:
    """Choose the pair of an object whose baseline passes nearest to a viewpoint."""
    assert catalogue.viewpoints is not None
    views, direction = catalogue.views_of[code], to_directions(viewpoint)
    view = int(views[(to_directions(catalogue.viewpoints[views]) @ direction).argmax()])
    others = catalogue.neighbours(view)
    rows = to_directions(catalogue.viewpoints[np.append(view, others)])
    best, fraction = _nearest_segment(rows[1:] - rows[0], direction - rows[0])
    return Candidate.between(view, others[best], fraction)


def _nearest_segment(ends: NDArray, point: NDArray) -> tuple[int, float]:
    """Find the segment from the origin that passes nearest to a point, and where."""
    along, lengths = ends @ point, squared_norms(ends) + 1e-12
    best = int((along / np.sqrt(lengths)).argmax())
    return best, float(np.clip(along[best] / lengths[best], 0, 1))
