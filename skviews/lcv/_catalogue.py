"""The stored views, and the pairs that they form on demand."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from skviews._core.ground import Background
from skviews._core.labels import members
from skviews._core.nearest import ViewIndex, squared_norms
from skviews._core.pictures import is_tiny
from skviews._core.viewpoints import to_directions
from skviews.lcv._baseline import Baseline
from skviews.lcv._cache import Cache
from skviews.lcv._correspondence import correspond
from skviews.lcv._cutout import Cutout, Picture
from skviews.lcv._landmarks import check_pair, pair_fault
from skviews.lcv._pair import ViewPair
from skviews.lcv._thumbnails import describe, thumbnail

#: Views closer or further apart than this, in degrees, form no pair.
MIN_BASELINE, MAX_BASELINE = 0.5, 100.0
#: The most neighbours that a view has by viewpoint, and by likeness.
BY_VIEWPOINT, BY_LIKENESS = 8, 3
#: The memory for cut-out views, and for correspondences and thumbnails.
CUTOUT_BYTES, DETAIL_BYTES = 96 * 2**20, 96 * 2**20


class Catalogue:
    """Views of objects, kept as given. All that is derived from them is only cached."""

    def __init__(
        self,
        pictures: NDArray,
        codes: NDArray,
        viewpoints: NDArray | None,
        landmarks: NDArray | None,
        masks: NDArray | None,
        background: Background,
    ) -> None:
        self.pictures, self.codes, self.viewpoints = pictures, codes, viewpoints
        self.landmarks, self.masks, self.background = landmarks, masks, background
        self.views_of = members(codes)
        self._cutouts, self._details = Cache(CUTOUT_BYTES), Cache(DETAIL_BYTES)
        self._indices = Cache(None)  # At most two: one in grey and one in colour.

    @property
    def is_grey(self) -> bool:
        return self.pictures.shape[-1] == 1

    def cutout(self, view: int) -> Cutout:
        mask = None if self.masks is None else self.masks[view]
        picture = Picture(self.pictures[view], self.background, mask)
        return self._cutouts.get(view, partial(Cutout, picture))

    def thumbnails(self, views: NDArray, *, grey: bool) -> NDArray:
        """Give the ``(n, c + 1, cells)`` thumbnails of these views."""
        return np.array(
            [
                self._details.get(
                    ("thumbnail", view, grey), partial(self._thumbnail, view, grey)
                )
                for view in views.tolist()
            ]
        )

    def index(self, *, grey: bool) -> ViewIndex:
        """Give the index of all views' descriptions."""

        def build() -> ViewIndex:
            views = range(len(self.codes))
            return ViewIndex(
                np.array([describe(self._thumbnail(view, grey)) for view in views])
            )

        return self._indices.get(grey, build)

    def neighbours(self, view: int) -> NDArray:
        """Give the views that pair with this one, nearest first; else just itself."""
        return self._details.get(("neighbours", view), partial(self._neighbours, view))

    def pairs_of(self, code: int) -> list[tuple[int, int]]:
        """List the pairs of one object, in the order of its views."""
        views = self.views_of[code].tolist()
        pairs = {
            (min(a, b), max(a, b)) for a in views for b in self.neighbours(a).tolist()
        }
        return sorted(pairs)

    def pair(self, first: int, second: int) -> ViewPair:
        view = self.cutout(first)
        views = view, view if first == second else self.cutout(second)
        landmarks = None if self.landmarks is None else self.landmarks[[first, second]]
        baseline = Baseline()
        if self.viewpoints is not None:
            elevations = self.viewpoints[self.views_of[self.codes[first]], 1]
            level = first == second or bool(np.ptp(elevations) == 0)
            baseline = Baseline(self.viewpoints[[first, second]], turntable=level)
        find = partial(correspond, views, baseline, landmarks)
        found = self._details.get(("pair", first, second), find)
        return ViewPair._of(views, baseline, landmarks, found)

    def check_shared_landmarks(self, owners: list[str]) -> None:
        """Refuse a view that has neighbours, but too few landmarks in common with each."""
        assert self.landmarks is not None
        for view, owner in enumerate(owners):
            if self.neighbours(view)[0] == view:
                for other in self._adjacent(view):
                    check_pair(self.landmarks[[view, other]], owner)

    def _thumbnail(self, view: int, grey: bool) -> NDArray:
        return thumbnail(self.cutout(view), grey=grey)

    def _neighbours(self, view: int) -> NDArray:
        others = self._adjacent(view).tolist()
        if self.landmarks is not None:
            others = [o for o in others if not pair_fault(self.landmarks[[view, o]])]
        return np.array(others or [view])

    def _adjacent(self, view: int) -> NDArray:
        views = self.views_of[self.codes[view]]
        if is_tiny(self.pictures):
            return views[:0]
        if self.viewpoints is None:
            offsets = describe(self.thumbnails(views, grey=self.is_grey))
            offsets -= offsets[views == view]
            return views[gabriel_neighbours(offsets, BY_LIKENESS, 1e-6, np.inf)]
        offsets = to_directions(self.viewpoints[views]) - to_directions(
            self.viewpoints[view]
        )
        least, most = 2 * np.sin(np.radians([MIN_BASELINE, MAX_BASELINE]) / 2)
        return views[gabriel_neighbours(offsets, BY_VIEWPOINT, least, most)]


def gabriel_neighbours(offsets: NDArray, k: int, least: float, most: float) -> NDArray:
    """Find the origin's neighbours among points, nearest first.

    Of the `k` nearest points between the distances `least` and `most`, those are kept
    that no other hides: none lies in the ball that has the way to them as a diameter.
    """
    squares = squared_norms(offsets)
    near = np.flatnonzero((squares > least**2) & (squares <= most**2))
    near = near[squares[near].argsort(kind="stable")[:k]]
    products = offsets[near] @ offsets[near].T
    return near[~(products > (1 + 1e-4) * squares[near, None]).any(axis=0)]
