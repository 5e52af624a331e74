"""Recognition among stored views: thumbnails shortlist the objects, and matches decide.

An anchor (i, j) is a view that has a thumbnail: stored view i if i equals j, and
otherwise the view synthesised halfway between stored views i and j.

An object's misfit is its match's residual times its thumbnail's distance from the
target. The second factor keeps a contorted match of an unlike object from winning.
"""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.cache import Cache
from skviews._core.labels import members
from skviews._core.nearest import ViewIndex, squared_norms
from skviews._core.viewpoints import angle_between, camera_axes, to_directions
from skviews._image.background import Background
from skviews._io.pictures import is_tiny, to_float
from skviews.lcv._checks import pair_fault
from skviews.lcv._correspondence import best_start, make_basis
from skviews.lcv._geometry import (
    MAX_BASELINE,
    MIN_BASELINE,
    Baseline,
    Basis,
    coefficients_between,
    make_baseline,
    roll_of,
    rotation_between,
    viewpoint_of,
)
from skviews.lcv._optimizers import Fit, Settings, fit_pair
from skviews.lcv._pair import composite, scatter, synthesize
from skviews.lcv._views import (
    Target,
    View,
    bounding_box,
    coarser,
    grey_planes,
    grid_points,
    make_view,
    pixel_grid,
    sample,
    target_box,
    target_level,
    view_level,
    view_level_for,
)

# These three come from ``training/lcv.py``.
#: An object is matched if its thumbnail's distance is within this factor of the least.
RIVAL_RATIO = 2.0
#: The probability of an object falls as this power of its misfit.
SHARPNESS = 7.0
#: Other rolls are tried if the best match's residual is above this.
POOR_RESIDUAL = 0.11

#: The rolls that are tried, and the prior odds against each.
ROTATIONS, UPRIGHT_ODDS = np.exp(2j * np.pi * np.arange(1, 24) / 24), 100.0
#: The most anchors of one object that are matched: on a plain background while the fit
#: stays poor, and in a box, where clutter misleads the thumbnails.
STARTS, STARTS_IN_BOX = 2, 5

MAX_NEIGHBOURS = 8
#: The memory for pyramids, and as much again for correspondences and thumbnails.
CACHE_BYTES = 96 * 2**20
#: An object with up to this many views also has anchors halfway between them.
FEW_VIEWS = 10
#: The number of pairs that decide which way the azimuths count.
HANDEDNESS_PAIRS = 16
#: A thumbnail's side, and its points, which cover a little more than the unit square.
SIDE = 32
LATTICE = grid_points(pixel_grid((SIDE, SIDE))) * (1.1 / SIDE)
#: An object's box is stretched to a square, but by no more than this.
MAX_STRETCH = 4.0
#: The (x, y) directions in which edges are measured.
DIRECTIONS = np.array([[1, 0], [0.7, 0.7], [0, 1], [-0.7, 0.7]], np.float32)


@dataclass(eq=False)
class Catalogue:
    """Views of objects, kept as given. All that is derived from them is only cached."""

    pictures: NDArray
    codes: NDArray
    viewpoints: NDArray | None
    landmarks: NDArray | None
    masks: NDArray | None
    background: Background

    def __post_init__(self) -> None:
        self.views_of, self.grey = members(self.codes), self.pictures.shape[-1] == 1
        self.pyramids, self.details = Cache(CACHE_BYTES), Cache(CACHE_BYTES)
        #: The few things that take all objects to compute.
        self.shared = Cache(None)


class Search(NamedTuple):
    """A catalogue, and how it is searched."""

    catalogue: Catalogue
    settings: Settings
    n_candidates: int | None


class Found(NamedTuple):
    """A fit, and the two stored views that it combines."""

    fit: Fit
    views: tuple[int, int]


class Shortlist(NamedTuple):
    """The thumbnails' squared distances from a target that is rolled by `rotation`."""

    rotation: complex
    anchors: NDArray
    distances: NDArray
    #: The least distance of each object, and the objects to match, nearest first.
    nearest: NDArray
    rivals: list[int]


class Ranking(NamedTuple):
    """Each object's misfit, the best match, and the shortlist that led to it."""

    misfits: NDArray
    best: Found
    shortlist: Shortlist


def misfits_of(search: Search, target: Target) -> NDArray:
    """Give each object's misfit, without matching if the thumbnails leave no doubt.

    They leave none if the nearest object has no rival, and the target is closer to its
    nearest view than that view's partners are, which a rolled object is not.
    """
    catalogue, shortlist = search.catalogue, _shortlist(search, target, 1, None)
    if len(shortlist.rivals) == 1:
        view = int(shortlist.anchors[shortlist.distances.argmin(), 0])
        ends = np.append(view, partners(catalogue, view))
        rows = _at_anchors(_describe, catalogue, np.c_[ends, ends], target.grey)
        if shortlist.nearest.min() < squared_norms(rows[1:] - rows[0]).min():
            return shortlist.nearest**1.5
    return _rank_any_roll(search, target, shortlist, None).misfits


def rank(
    search: Search,
    target: Target,
    rotation: complex = 1,
    code: int | None = None,
    retry: bool = True,
) -> Ranking:
    """Match all objects that might win, or just one.

    With `retry`, a poor fit is tried again from another view and at another roll.
    """
    shortlist = _shortlist(search, target, rotation, code)
    if retry:
        return _rank_any_roll(search, target, shortlist, code)
    return _match_rivals(search, target, shortlist, n_starts=1)


def probabilities(misfits: NDArray) -> NDArray:
    """Turn the objects' misfits into probabilities."""
    odds = (misfits.min() / misfits) ** SHARPNESS
    return odds / odds.sum()


def match_near(search: Search, target: Target, rotation: complex, view: int) -> Found:
    """Match from one stored view, against which the target is rolled by `rotation`."""
    first, second, fraction = _pair_at(search.catalogue, target, rotation, view, view)
    basis = stored_pair(search.catalogue, first, second)
    rotation *= rotation_between(basis, fraction, second == view)
    fit = fit_pair(search.settings, basis, target, fraction, rotation)
    return Found(fit, (first, second))


def refine(search: Search, found: Found) -> Found:
    """Try the pair that passes nearest to a match's viewpoint, if it is another."""
    catalogue, fit = search.catalogue, found.fit
    if catalogue.viewpoints is None or search.n_candidates is None:
        return found
    viewpoint = viewpoint_of(fit.problem.basis, fit.trial.coefficients)
    views = catalogue.views_of[catalogue.codes[found.views[0]]]
    direction = to_directions(viewpoint)
    view = int(views[(to_directions(catalogue.viewpoints[views]) @ direction).argmax()])
    ends = np.append(view, partners(catalogue, view))
    first, second, fraction = _nearest_segment(
        ends, to_directions(catalogue.viewpoints[ends]), direction
    )
    if (first, second) == found.views:
        return found
    # Rotate the new start so that the object's axes lie as they do in the match.
    basis = stored_pair(catalogue, first, second)
    start = viewpoint_of(basis, coefficients_between(basis, fraction))
    roll = roll_of(fit.problem.basis, fit.trial.coefficients)
    angles = np.array([start, viewpoint]) * (basis.baseline.handedness or 1, 1)
    upright, seen = (1, -1j) @ camera_axes(angles, [0, roll])[:, :2]
    rotation = cmath.rect(1, cmath.phase(np.vdot(upright, seen)))
    other = fit_pair(search.settings, basis, fit.problem.target, fraction, rotation)
    return Found(other, (first, second)) if other.residual < fit.residual else found


def look_alike_angle(catalogue: Catalogue, shortlist: Shortlist, found: Found) -> float:
    """Give the angle from a match within which its object's look-alikes lie.

    The anchors are weighed as objects are, and the angle holds 95% of their weight.
    Those next to the match count as the match itself. In a box it is 0, as clutter
    makes all thumbnails about equally distant.
    """
    basis = found.fit.problem.basis
    if catalogue.viewpoints is None or found.fit.problem.target.box is not None:
        return 0.0
    own = catalogue.codes[shortlist.anchors[:, 0]] == catalogue.codes[found.views[0]]
    viewpoint = viewpoint_of(basis, found.fit.trial.coefficients)
    angles = angle_between(viewpoint, catalogue.viewpoints[shortlist.anchors[own]])
    spacing = 0 if basis.single else 2 * math.degrees(basis.baseline.half_angle)
    is_far = angles.min(axis=1) > 1.5 * spacing
    angles = np.where(is_far, angles.max(axis=1) + spacing, 0)
    weights = probabilities(shortlist.distances[own] ** 1.5)
    return float(np.quantile(angles, 0.95, weights=weights, method="inverted_cdf"))


def _shortlist(
    search: Search, target: Target, rotation: complex, code: int | None
) -> Shortlist:
    catalogue, anchors = search.catalogue, _anchors_of(search.catalogue, code)
    if target.view is None:
        thumbnails = _at_anchors(_thumbnail, catalogue, anchors, target.grey)
        distances = _mismatch_in_box(thumbnails, target, rotation)
    else:
        row = _describe(target.view, target.grey, rotation)[None]
        distances = _anchor_index(catalogue, code, target.grey).squared_distances(row)[
            0
        ]
    distances = distances.astype(np.float64) + 1e-4  # Above the rounding of float32.
    nearest = np.full(len(catalogue.views_of), np.inf)
    np.minimum.at(nearest, catalogue.codes[anchors[:, 0]], distances)
    rivals = nearest.argsort(kind="stable")[: None if code is None else 1]
    if is_tiny(target.pixels):
        rivals = rivals[:1]
    elif search.n_candidates is not None:
        close = nearest[rivals] <= RIVAL_RATIO * nearest.min()
        rivals = rivals[close][: search.n_candidates]
    return Shortlist(rotation, anchors, distances, nearest, rivals.tolist())


def _match_rivals(
    search: Search, target: Target, shortlist: Shortlist, n_starts: int = STARTS
) -> Ranking:
    catalogue, (rotation, anchors, distances, nearest, rivals) = search[0], shortlist
    found, misfits = {}, np.full(len(nearest), np.inf)
    for code in rivals:
        if search.n_candidates is None:
            starts = [(*pair, 0.5) for pair in pairs_of(catalogue, code)]
        else:
            own = np.flatnonzero(catalogue.codes[anchors[:, 0]] == code)
            own = own[distances[own].argsort(kind="stable")]
            chosen = anchors[
                own[: n_starts if target.box is None else STARTS_IN_BOX]
            ].tolist()
            starts = [_pair_at(catalogue, target, rotation, *each) for each in chosen]
        fits = []
        for first, second, fraction in dict.fromkeys(starts):
            basis = stored_pair(catalogue, first, second)
            fit = fit_pair(search.settings, basis, target, fraction, rotation)
            fits.append(Found(fit, (first, second)))
            if search.n_candidates and target.view and fit.residual < POOR_RESIDUAL:
                break
        found[code] = min(fits, key=lambda each: each.fit.residual)
        misfits[code] = found[code].fit.residual
    if search.n_candidates is not None:
        misfits *= np.sqrt(nearest)
    # An object that was not matched gets the winner's misfit, scaled by its distance.
    best = int(misfits.argmin())
    scaled = (1 + 1e-9) * misfits[best] * (nearest / nearest[best]) ** 1.5
    return Ranking(np.where(np.isinf(misfits), scaled, misfits), found[best], shortlist)


def _rank_any_roll(
    search: Search, target: Target, shortlist: Shortlist, code: int | None
) -> Ranking:
    """Match the rivals. If none fits well, also try the likeliest other roll."""
    ranking = _match_rivals(search, target, shortlist)
    settled = ranking.best.fit.residual < POOR_RESIDUAL or is_tiny(target.pixels)
    if settled or target.view is None or search.n_candidates is None:
        return ranking
    rotations = (shortlist.rotation * ROTATIONS).tolist()
    rows = np.array([_describe(target.view, target.grey, each) for each in rotations])
    index = _anchor_index(search.catalogue, code, target.grey)
    nearest = index.squared_distances(rows).min(axis=1)
    if nearest.min() >= shortlist.nearest.min():
        return ranking
    other = _shortlist(search, target, rotations[nearest.argmin()], code)
    rolled = _match_rivals(search, target, other)
    penalised = rolled.misfits * UPRIGHT_ODDS ** (1 / SHARPNESS)
    winner = rolled if penalised.min() < ranking.misfits.min() else ranking
    return winner._replace(misfits=np.minimum(penalised, ranking.misfits))


def _pair_at(
    catalogue: Catalogue, target: Target, rotation: complex, view: int, other: int
) -> tuple[int, int, float]:
    """Give an anchor's pair, and the fraction of the way along it to start from.

    A stored view is paired with the neighbour towards which the target lies.
    """
    if view != other:
        return view, other, 0.5
    ends = np.append(view, partners(catalogue, view))
    anchors = np.column_stack([ends, ends])
    if target.view is None:
        thumbnails = _at_anchors(_thumbnail, catalogue, anchors[1:], target.grey)
        best = _mismatch_in_box(thumbnails, target, rotation).argmin()
        return _ordered(view, ends[1 + best], 0.25)
    rows = _at_anchors(_describe, catalogue, anchors, target.grey)
    return _nearest_segment(ends, rows, _describe(target.view, target.grey, rotation))


def _nearest_segment(
    views: NDArray, rows: NDArray, point: NDArray
) -> tuple[int, int, float]:
    """Find the segment from the first row to another that is nearest a point."""
    ends = rows[1:] - rows[0]
    along, squares = ends @ (point - rows[0]), squared_norms(ends) + 1e-12
    best = (along / np.sqrt(squares)).argmax()
    fraction = min(max(float(along[best] / squares[best]), 0.0), 1.0)
    return _ordered(views[0], views[1 + best], fraction)


def _ordered(start: int, end: int, fraction: float) -> tuple[int, int, float]:
    """Put two views in the order in which their pair is cached."""
    if end < start:
        return int(end), int(start), 1 - fraction
    return int(start), int(end), fraction


def _stored_view(catalogue: Catalogue, index: int) -> View:
    """Segment one stored view."""
    mask = None if catalogue.masks is None else catalogue.masks[index]
    return catalogue.pyramids.get(
        index, lambda: make_view(catalogue.pictures[index], catalogue.background, mask)
    )


def stored_pair(catalogue: Catalogue, first: int, second: int) -> Basis:
    """Give two stored views with their correspondence."""
    view = _stored_view(catalogue, first)
    views = view, view if first == second else _stored_view(catalogue, second)

    def correspond() -> Basis:
        handedness, given = 0, catalogue.landmarks
        if catalogue.viewpoints is not None and first != second:
            handedness = catalogue.shared.get("hand", lambda: _handedness(catalogue))
        baseline = _baseline(catalogue, first, second, handedness)
        landmarks = None if given is None else given[[first, second]]
        return make_basis(views, baseline, landmarks)._replace(views=())

    found = catalogue.details.get(("pair", first, second), correspond)
    return found._replace(views=views)


def adjacent_views(catalogue: Catalogue, view: int) -> NDArray:
    """Find the views next to one, by viewpoint or else by likeness, nearest first."""
    views = catalogue.views_of[catalogue.codes[view]]
    if is_tiny(catalogue.pictures):
        return views[:0]
    if catalogue.viewpoints is None:
        anchors = np.column_stack([views, views])
        rows = _at_anchors(_describe, catalogue, anchors, catalogue.grey)
        return views[_gabriel_neighbours(rows - rows[views == view], 1e-6, np.inf)]
    # Repeats of one viewpoint would take up all of `MAX_NEIGHBOURS`.
    directions = to_directions(catalogue.viewpoints[views])
    distinct = np.sort(np.unique(directions.round(3), axis=0, return_index=True)[1])
    offsets = directions[distinct] - directions[views == view]
    least, most = 2 * np.sin(np.radians([MIN_BASELINE, MAX_BASELINE]) / 2)
    return views[distinct[_gabriel_neighbours(offsets, least, most)]]


def partners(catalogue: Catalogue, view: int) -> NDArray:
    """Give the adjacent views that share enough landmarks; else just the view."""

    def find() -> NDArray:
        others, given = adjacent_views(catalogue, view).tolist(), catalogue.landmarks
        if given is not None:
            others = [other for other in others if not pair_fault(given[[view, other]])]
        return np.array(others or [view])

    return catalogue.details.get(("partners", view), find)


def pairs_of(catalogue: Catalogue, code: int) -> list[tuple[int, int]]:
    """List the pairs of one object, in the order of its views."""
    views = catalogue.views_of[code].tolist()
    pairs = ((a, b) for a in views for b in partners(catalogue, a).tolist())
    return sorted({(min(pair), max(pair)) for pair in pairs})


def _anchors_of(catalogue: Catalogue, code: int | None) -> NDArray:
    """List the ``(n, 2)`` anchors of one object, or of all."""
    if code is None:
        codes = range(len(catalogue.views_of))
        return catalogue.shared.get(
            "anchors",
            lambda: np.concatenate([_anchors_of(catalogue, c) for c in codes]),
        )
    views = catalogue.views_of[code].tolist()
    pairs = pairs_of(catalogue, code) if len(views) <= FEW_VIEWS else []
    return np.array([(i, i) for i in views] + [(i, j) for i, j in pairs if i != j])


def _anchor_index(catalogue: Catalogue, code: int | None, grey: bool) -> ViewIndex:
    """Index the descriptions of the anchors of one object, or of all."""

    def build() -> ViewIndex:
        anchors = _anchors_of(catalogue, code)
        return ViewIndex(_at_anchors(_describe, catalogue, anchors, grey))

    return catalogue.shared.get(("index", grey), build) if code is None else build()


def _at_anchors(
    function: Callable[[View, bool], NDArray],
    catalogue: Catalogue,
    anchors: NDArray,
    grey: bool,
) -> NDArray:
    """Give the `_thumbnail` or the `_describe` row of each anchor."""

    def compute(i: int, j: int) -> NDArray:
        if i == j:
            return function(_stored_view(catalogue, i), grey)
        return function(_halfway_view(stored_pair(catalogue, i, j)), grey)

    def fetch(i: int, j: int) -> NDArray:
        return catalogue.details.get((function, i, j, grey), lambda: compute(i, j))

    return np.array([fetch(i, j) for i, j in anchors.tolist()])


def _thumbnail(view: View, grey: bool, rotation: complex = 1) -> NDArray:
    """Give ``(c + 1, SIDE, SIDE)`` planes filled by the object, `rotation` undone."""
    centre, size = bounding_box(view.rim / rotation)
    offsets, spacing = _lattice_in_box(size)
    return sample(view_level_for(view, spacing, grey), rotation * (centre + offsets))


def _describe(view: View, grey: bool, rotation: complex = 1) -> NDArray:
    """Give a row of pooled colour, alpha and edges, which no gain changes."""
    if is_tiny(view.pixels):
        pixels = to_float(view.pixels[..., :3]).transpose(2, 0, 1)
        return (grey_planes(pixels) if grey else pixels).ravel()
    planes = _thumbnail(view, grey, rotation)
    colour, alpha = planes[:-1], planes[-1]
    alpha *= 0.5
    colour *= math.sqrt(np.vdot(alpha, alpha) / (np.vdot(colour, colour) + 1e-9))
    total = colour.sum(axis=0) / (2 * math.sqrt(len(colour)))
    slopes = [cv2.Sobel(total, -1, *axis, ksize=1).ravel() for axis in ((1, 0), (0, 1))]
    edges = np.abs(DIRECTIONS @ slopes).reshape(-1, SIDE, SIDE)
    blurred = cv2.GaussianBlur(cv2.merge([*planes, *edges]), (9, 9), 1.5)
    pooled = blurred[2::4, 2::4]
    pooled[..., len(planes) :] **= 0.5
    return pooled.ravel()


def _mismatch_in_box(thumbnails: NDArray, target: Target, rotation: complex) -> NDArray:
    """Give each thumbnail's mean squared error against the target's box.

    Each is laid on the plain colour that best fits around it.
    """
    centre, size = target_box(target)
    offsets, spacing = _lattice_in_box(size)
    # The box of a rolled object is larger than that of the upright one.
    offsets /= 1 + 0.3 * abs((rotation**2).imag)
    if abs(rotation.imag) > abs(rotation.real):
        offsets = offsets.T.imag + 1j * offsets.T.real
    seen = sample(target_level(target, spacing), centre + rotation * offsets)
    seen += target.ground[:, None, None]
    colour, alpha = thumbnails[:, :-1], thumbnails[:, -1:]
    around = np.square(1 - alpha)
    ground = (around * seen).sum(axis=(2, 3)) / (around.sum(axis=(2, 3)) + 1e-6)
    outside = around * np.square(seen - ground[..., None, None])
    return (np.square(alpha * seen - colour) + outside).mean(axis=(1, 2, 3))


def _lattice_in_box(size: complex) -> tuple[NDArray, float]:
    """Give the lattice for a box with the diagonal `size`, and its mean spacing."""
    width = float(max(size.real, size.imag / MAX_STRETCH))
    height = float(max(size.imag, size.real / MAX_STRETCH))
    spacing = math.sqrt(width * height) / SIDE
    return width * LATTICE.real + 1j * height * LATTICE.imag, spacing


def _halfway_view(basis: Basis) -> View:
    """Synthesise, at a thumbnail's detail, what both views agree lies between them."""
    level = int(math.log2(max(1, basis.size / SIDE)))
    side = 3 * max(basis.views[0].pixels.shape[:2]) // 2
    grid = coarser(pixel_grid((side, side)), 2**level)
    rasters = [view_level(view, level) for view in basis.views]
    found = synthesize(basis, rasters, coefficients_between(basis, 0.5), grid)
    ground = basis.views[0].ground
    picture = composite(scatter(found.blended, found.cells, grid), ground)
    agreed = scatter(found.warped[:, -1:].min(axis=0), found.cells, grid)[0]
    return make_view(picture, ground.clip(0, 1).tolist(), agreed)


def _baseline(
    catalogue: Catalogue, first: int, second: int, handedness: int
) -> Baseline:
    if catalogue.viewpoints is None:
        return make_baseline(None)
    elevations = catalogue.viewpoints[catalogue.views_of[catalogue.codes[first]], 1]
    turntable = first == second or bool(np.ptp(elevations) == 0)
    return make_baseline(catalogue.viewpoints[[first, second]], turntable, handedness)


def _handedness(catalogue: Catalogue) -> int:
    """Give -1 if sample pairs match better with the azimuths reversed, and else 1."""
    mismatch = {1: 0.0, -1: 0.0}
    order = np.random.default_rng(0).permutation(len(catalogue.codes))
    for first in order[:HANDEDNESS_PAIRS].tolist():
        second = int(partners(catalogue, first)[0])
        views = _stored_view(catalogue, first), _stored_view(catalogue, second)
        for way in mismatch if first != second else ():
            baseline = _baseline(catalogue, first, second, way)
            mismatch[way] += best_start(views, baseline)[0]
    return -1 if mismatch[-1] < mismatch[1] else 1


def _gabriel_neighbours(offsets: NDArray, least: float, most: float) -> NDArray:
    """Find the origin's neighbours in the Gabriel graph of some points, nearest first.

    Only the few nearest points between the distances `least` and `most` take part.
    """
    squares = squared_norms(offsets)
    near = np.flatnonzero((squares > least**2) & (squares <= most**2))
    near = near[squares[near].argsort(kind="stable")[:MAX_NEIGHBOURS]]
    products = offsets[near] @ offsets[near].T
    return near[~(products > (1 + 1e-4) * squares[near, None]).any(axis=0)]
