"""Sketches bent onto a scene's edges, many at once, by iterated least squares.

A warp is a row of complex weights for `basis`: a shift, a similarity, a squeeze, and
bumps that stand in for the turn between a stored view and the one seen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer._locating.aligning.probes import probe
from skviews.recognizer._locating.aligning.sketches import INSET
from skviews.recognizer._locating.lighting import Light
from skviews.recognizer._locating.scene import COLOUR

F = np.float32
#: About a view's radius, so that each weight is a movement of its rim in pixels.
RADIUS = 46
#: The bumps lie on a grid within the view, and have this width, in radii.
_LINE = np.linspace(-0.9, 0.9, 5, dtype=F)
_KNOTS = np.nonzero(np.hypot(_LINE, _LINE[:, None]) < 1.1)
BUMP = 0.33
#: How far each weight is expected to stray, in the view's pixels.
SPREADS = np.array([4, 4, 2.5] + [1] * len(_KNOTS[0]), F)


class Schedule(NamedTuple):
    """How hard to try."""

    n_points: int
    #: How far edges are sought in each round, in the view's pixels.
    reaches: tuple[float, ...]
    n_weights: int
    #: The weight of `SPREADS` against the edges.
    stiffness: float


ROUGH = Schedule(64, (2.5, 2, 1.4, 1), 3, 1.6)
CLOSE = Schedule(256, (1.8, 1.4, 1, 0.8, 0.8), len(SPREADS), 2.1)


class Fit:
    """Sketches aligned with a `field` from their `centres` and `poses`."""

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
        self.steps = abs(poses).astype(F)
        self.insets = np.maximum(INSET * self.steps, 1.2)
        self.warps = np.zeros((len(poses), schedule.n_weights), np.complex64)
        self.warps[:, 0], self.warps[:, 1] = centres, RADIUS * poses
        self._start = self.warps.copy()
        self._edge_basis = basis(edges["at"], schedule.n_weights)
        self._spot_basis = basis(spots["at"], schedule.n_weights)
        precisions = schedule.stiffness / SPREADS[: schedule.n_weights].repeat(2) ** 2
        for index, reach in enumerate(schedule.reaches):
            if index:
                self._move(precisions)
            if index % 2 == 0:
                self._relight()
            self._probe(reach)
        #: Which edge points lie in the frame; the others say nothing either way.
        self.framed = self.read(self.edge_places)[1].astype(F)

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
        doubt = 0.7 * self.light.gain * points["doubt"]
        return colours, 5 + 0.05 * colours[..., 1] + doubt

    def _relight(self) -> None:
        seen, framed = self.read(self.spot_places)
        spots = self.spots
        self.light = Light.fit(
            spots["colour"], seen[..., COLOUR], spots["doubt"], framed
        )
        self.colours, self.tolerances = self.expect(self.edges)
        normals, warps = self.edges["normal"], self.warps
        normals = normals * warps[:, 1:2] - normals.conj() * warps[:, 2:3]
        self.normals = normals * (1 / (abs(normals) + 1e-6))
        self._slopes = (self.normals[..., None] * self._edge_basis.conj()).view(F)

    def _probe(self, reach: float) -> None:
        out = np.empty((3, *self.edges.shape), F)
        probe(
            self.field,
            self.edge_places,
            self.normals,
            self.colours,
            self.tolerances,
            np.maximum(reach * self.steps, 0.9),
            self.insets,
            out,
        )
        self.distances, self.support, self.bare_support = out

    def _move(self, precisions: NDArray) -> None:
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
    terms[..., 0], terms[..., 1], terms[..., 2] = 1, z, z.conj()
    if n_weights > 3:
        across, down = (
            np.exp(-0.5 * np.square((part[..., None] - _LINE) / BUMP))
            for part in (z.real, z.imag)
        )
        terms[..., 3:] = across[..., _KNOTS[0]] * down[..., _KNOTS[1]]
    return terms
