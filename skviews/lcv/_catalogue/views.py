"""The stored views, and the pairs that they form on demand."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.cache import Cache
from skviews._core.labels import members
from skviews._core.nearest import ViewIndex, squared_norms
from skviews._core.viewpoints import to_directions
from skviews._image.background import Background
from skviews._io.pictures import is_tiny
from skviews.lcv._catalogue.thumbnails import describe, thumbnail
from skviews.lcv._correspondence.baseline import MAX_BASELINE, MIN_BASELINE, Baseline
from skviews.lcv._correspondence.landmarks import check_pair, pair_fault
from skviews.lcv._correspondence.mesh import correspond
from skviews.lcv._correspondence.stereo import best_start
from skviews.lcv._images.picture import Picture
from skviews.lcv._images.pyramid import Pyramid
from skviews.lcv._pair import ViewPair

MAX_NEIGHBOURS = 8
#: The memory for pyramids, and for correspondences and thumbnails.
PYRAMID_BYTES, DETAIL_BYTES = 96 * 2**20, 96 * 2**20
#: Up to this many views leave gaps that the shortlist fills with synthesised ones.
FEW_VIEWS = 10
#: The pairs that are asked which way the azimuths count.
N_WITNESSES = 16


class Index(NamedTuple):
    """The descriptions of all stations, object by object."""

    rows: ViewIndex
    stations: NDArray
    #: Each station's object, and each object's first station.
    codes: NDArray
    starts: NDArray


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
        self.directions = None if viewpoints is None else to_directions(viewpoints)
        self.views_of = members(codes)
        self._pyramids, self._details = Cache(PYRAMID_BYTES), Cache(DETAIL_BYTES)
        self._whole = Cache(None)  # The few things that take all objects to work out.

    @property
    def is_grey(self) -> bool:
        return self.pictures.shape[-1] == 1

    def pyramid(self, view: int) -> Pyramid:
        mask = None if self.masks is None else self.masks[view]
        picture = Picture(self.pictures[view], self.background, mask)
        return self._pyramids.get(view, partial(Pyramid, picture)).lent()

    def stations_of(self, code: int) -> NDArray:
        """List the ``(n, 2)`` stations at which the shortlist knows an object's looks.

        Station (i, i) is stored view i. An object with few views also has a station
        (i, j), a synthesised view, halfway along each pair.
        """
        views = self.views_of[code].tolist()
        pairs = self.pairs_of(code) if len(views) <= FEW_VIEWS else []
        return np.array(
            [(view, view) for view in views] + [(a, b) for a, b in pairs if a != b]
        )

    def descriptions(self, stations: NDArray, *, grey: bool) -> NDArray:
        return self._for_each(describe, stations, grey)

    def thumbnails(self, stations: NDArray, *, grey: bool) -> NDArray:
        return self._for_each(thumbnail, stations, grey)

    def index(self, *, grey: bool) -> Index:
        """Give the index of all stations' descriptions."""
        return self._whole.get(grey, partial(self._index, grey))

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
        view = self.pyramid(first)
        views = view, view if first == second else self.pyramid(second)
        landmarks = None if self.landmarks is None else self.landmarks[[first, second]]
        asked = self.viewpoints is not None and first != second
        mirrored = self._whole.get("mirrored", self._is_mirrored) if asked else None
        baseline = self._baseline(first, second, mirrored)
        find = partial(correspond, views, baseline, landmarks)
        found = self._details.get(("pair", first, second), find)
        return ViewPair._of(views, baseline, landmarks, found)

    def check_shared_landmarks(self, owners: list[str]) -> None:
        """Refuse a view that shares too few landmarks with each adjacent view."""
        assert self.landmarks is not None
        for view, owner in enumerate(owners):
            if self.neighbours(view)[0] == view:
                for other in self._adjacent(view):
                    check_pair(self.landmarks[[view, other]], owner)

    def _baseline(self, first: int, second: int, mirrored: bool | None) -> Baseline:
        if self.viewpoints is None:
            return Baseline()
        elevations = self.viewpoints[self.views_of[self.codes[first]], 1]
        level = first == second or bool(np.ptp(elevations) == 0)
        return Baseline(self.viewpoints[[first, second]], level, mirrored)

    def _is_mirrored(self) -> bool:
        """Tell whether the pictures match better with the azimuths reversed."""
        mismatch = {False: 0.0, True: 0.0}
        witnesses = np.random.default_rng(0).permutation(len(self.codes))[:N_WITNESSES]
        for first in witnesses.tolist():
            second = int(self.neighbours(first)[0])
            if first == second:
                continue
            views = self.pyramid(first), self.pyramid(second)
            for way in (False, True):
                baseline = self._baseline(first, second, mirrored=way)
                mismatch[way] += best_start(views, baseline)[0]
        return mismatch[True] < mismatch[False]

    def _for_each(
        self, function: Callable[..., NDArray], stations: NDArray, grey: bool
    ) -> NDArray:
        def compute(a: int, b: int) -> NDArray:
            view = self.pyramid(a) if a == b else self.pair(a, b)._halfway()
            return function(view, grey=grey)

        def fetch(station: list[int]) -> NDArray:
            key = function.__name__, *station, grey
            return self._details.get(key, partial(compute, *station))

        return np.array([fetch(station) for station in stations.tolist()])

    def _index(self, grey: bool) -> Index:
        stations = np.concatenate(
            [self.stations_of(code) for code in range(len(self.views_of))]
        )
        codes = self.codes[stations[:, 0]]
        starts = np.unique(codes, return_index=True)[1]
        return Index(
            ViewIndex(self.descriptions(stations, grey=grey)), stations, codes, starts
        )

    def _neighbours(self, view: int) -> NDArray:
        others = self._adjacent(view).tolist()
        if self.landmarks is not None:
            others = [o for o in others if not pair_fault(self.landmarks[[view, o]])]
        return np.array(others or [view])

    def _adjacent(self, view: int) -> NDArray:
        views = self.views_of[self.codes[view]]
        if is_tiny(self.pictures):
            return views[:0]
        if self.directions is None:
            rows = self.descriptions(np.column_stack([views, views]), grey=self.is_grey)
            offsets = rows - rows[views == view]
            return views[gabriel_neighbours(offsets, 1e-6, np.inf)]
        # Repeats of one viewpoint would fill the few places that neighbours have.
        rounded = self.directions[views].round(3)
        _, firsts = np.unique(rounded, axis=0, return_index=True)
        views = views[np.sort(firsts)]
        offsets = self.directions[views] - self.directions[view]
        least, most = 2 * np.sin(np.radians([MIN_BASELINE, MAX_BASELINE]) / 2)
        return views[gabriel_neighbours(offsets, least, most)]


def gabriel_neighbours(offsets: NDArray, least: float, most: float) -> NDArray:
    """Find the origin's neighbours among points, nearest first.

    Of the few nearest points between the distances `least` and `most`, those are kept
    that no other hides: none lies in the ball that has the way to them as a diameter.
    """
    squares = squared_norms(offsets)
    near = np.flatnonzero((squares > least**2) & (squares <= most**2))
    near = near[squares[near].argsort(kind="stable")[:MAX_NEIGHBOURS]]
    products = offsets[near] @ offsets[near].T
    return near[~(products > (1 + 1e-4) * squares[near, None]).any(axis=0)]
