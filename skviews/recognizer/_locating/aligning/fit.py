"""Sketches bent onto a scene's edges, many at once, by iterated least squares.

A warp is a row of complex weights for `basis`: a shift, a similarity, a squeeze, and
bumps that stand in for the turn between a stored view and the one seen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer._locating.aligning.probes import probe
from skviews.recognizer._locating.aligning.sketches import INSET
from skviews.recognizer._locating.lighting import MISPLACED, Light
from skviews.recognizer._locating.scene import COLOUR

F = np.float32
#: About a view's radius, so that each weight is a movement of its rim in pixels.
RADIUS = 46
#: The columns of a warp; the bumps take all from the last.
SHIFT, SIMILARITY, SQUEEZE, BUMPS = range(4)
#: The bumps lie on a grid within the view, and have this width, in radii.
_LINE = np.linspace(-0.9, 0.9, 5, dtype=F)
_KNOTS = np.nonzero(np.hypot(_LINE, _LINE[:, None]) < 1.1)
BUMP = 0.33
#: How far each weight is expected to stray, in the view's pixels.
SPREADS = np.array([4, 4, 2.5] + [1] * len(_KNOTS[0]), F)
#: A point's colour may be out by these levels and this share of itself, and its doubt.
NOISE, SHADING = 5, 0.05
#: However small the object, insets and reaches span this many of the field's pixels.
MIN_INSET, MIN_REACH = 1.2, 0.9


class Schedule(NamedTuple):
    """How hard to try."""

    n_points: int
    #: How far edges are sought in each round, in the view's pixels.
    reaches: tuple[float, ...]
    n_weights: int
    #: The weight of `SPREADS` against the edges.
    stiffness: float


ROUGH = Schedule(64, (2.5, 2, 1.4, 1), n_weights=BUMPS, stiffness=1.6)
CLOSE = Schedule(256, (1.8, 1.4, 1, 0.8, 0.8), n_weights=len(SPREADS), stiffness=2.1)


class Fit:
    """Sketches aligned with a `field` from their `centres` and `poses`.

    Each round looks for the scene's edge from each edge point, and moves the sketch
    towards what it found. Arrays are ``(sketches, points, ...)``.
    """

    def __init__(
        self,
        field: NDArray,
        edges: NDArray,
        spots: NDArray,
        centres: NDArray,
        poses: NDArray,
        schedule: Schedule,
    ) -> None:
        self.field, self.edges, self.spots = field, edges, spots
        #: The field's pixels to one of each view.
        self.steps = abs(poses).astype(F)
        self.insets = np.maximum(INSET * self.steps, MIN_INSET)
        self.warps = np.zeros((len(poses), schedule.n_weights), np.complex64)
        self.warps[:, SHIFT], self.warps[:, SIMILARITY] = centres, RADIUS * poses
        self._start = self.warps.copy()
        self._edge_basis = basis(edges["at"], schedule.n_weights)
        self._spot_basis = basis(spots["at"], schedule.n_weights)
        precisions = schedule.stiffness / SPREADS[: schedule.n_weights].repeat(2) ** 2
        for index, reach in enumerate(schedule.reaches):
            if index:
                self._move(precisions)
            if index % 2 == 0:
                self._relight()
                self._turn_normals()
            self._probe(reach)
        #: Which edge points lie in the frame; the others say nothing either way.
        self.framed = self.read(self.edge_places)[1].astype(F)

    @property
    def centres(self) -> NDArray:
        return self.warps[:, SHIFT]

    @property
    def poses(self) -> NDArray:
        return self.warps[:, SIMILARITY] / RADIUS

    @property
    def edge_places(self) -> NDArray:
        return np.matmul(self._edge_basis, self.warps[..., None])[..., 0]

    @property
    def spot_places(self) -> NDArray:
        return np.matmul(self._spot_basis, self.warps[..., None])[..., 0]

    def read(self, places: NDArray) -> tuple[NDArray, NDArray]:
        """Give the field at the nearest pixels, and whether those are in the frame."""
        height, width, depth = self.field.shape
        x, y = (np.rint(part).astype(np.int32) for part in (places.real, places.imag))
        column, row = x.clip(0, width - 1), y.clip(0, height - 1)
        values = self.field.reshape(-1, depth).take(row * width + column, axis=0)
        return values, (x == column) & (y == row)

    def expect(self, points: NDArray) -> tuple[NDArray, NDArray]:
        """Give the colours that points should have, and by how much they may differ."""
        colours = self.light.on(points["colour"])
        doubt = MISPLACED * self.light.gain * points["doubt"]
        return colours, NOISE + SHADING * colours[..., 1] + doubt

    def _relight(self) -> None:
        """Fit the light to the spots, and expect the edges' colours in it."""
        seen, framed = self.read(self.spot_places)
        spots = self.spots
        self.light = Light.fit(
            spots["colour"], seen[..., COLOUR], spots["doubt"], framed
        )
        self.colours, self.tolerances = self.expect(self.edges)

    def _turn_normals(self) -> None:
        """Warp the normals, and find how far each weight moves a point along them."""
        stored, warps = self.edges["normal"], self.warps[..., None]
        normals = stored * warps[:, SIMILARITY] - stored.conj() * warps[:, SQUEEZE]
        self.normals = normals * (1 / (abs(normals) + 1e-6))
        self._slopes = (self.normals[..., None] * self._edge_basis.conj()).view(F)

    def _probe(self, reach: float) -> None:
        """Find each point's distance to an edge, and its support: see `probe`."""
        out = np.empty((3, *self.edges.shape), F)
        probe(
            self.field,
            self.edge_places,
            self.normals,
            self.colours,
            self.tolerances,
            np.maximum(reach * self.steps, MIN_REACH),
            self.insets,
            out,
        )
        self.distances, self.support, self.bare_support = out

    def _move(self, precisions: NDArray) -> None:
        """Take one least-squares step to the edges, held back towards the start."""
        weighted = (self._slopes * self.support[..., None]).transpose(0, 2, 1)
        strayed = precisions * (self.warps - self._start).view(F)
        change = np.linalg.solve(
            weighted @ self._slopes + np.diag(precisions),
            weighted @ self.distances[..., None] - strayed[..., None],
        )
        self.warps += change[..., 0].view(np.complex64)


def basis(points: NDArray, n_weights: int) -> NDArray:
    """Give what each weight of a warp adds to each point's place."""
    z = points * F(1 / RADIUS)
    terms = np.empty((*z.shape, n_weights), np.complex64)
    terms[..., SHIFT], terms[..., SIMILARITY], terms[..., SQUEEZE] = 1, z, z.conj()
    if n_weights > BUMPS:
        across, down = (
            np.exp(-0.5 * np.square((part[..., None] - _LINE) / BUMP))
            for part in (z.real, z.imag)
        )
        terms[..., BUMPS:] = across[..., _KNOTS[0]] * down[..., _KNOTS[1]]
    return terms
