"""From all stored views to a cost for each likely object, in ever closer looks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from skviews._core.labels import members
from skviews._core.nearest import ViewIndex, squared_norms
from skviews._core.parallel import map_items
from skviews._core.warping import rolling
from skviews.recognizer._any_roll import signatures
from skviews.recognizer._any_roll.blending import blend
from skviews.recognizer._any_roll.edges import find_edges
from skviews.recognizer._any_roll.overlay import Overlay
from skviews.recognizer._views import StoredViews

#: The objects, and views of each, that are tried at every roll, blended, and overlaid.
ROLLED, BLENDED, OVERLAID = (48, 64), (32, 20), (5, 10)
#: An object is overlaid if it costs less than this many times the best.
CLOSE = 1.8
#: The overlay's share in the log cost.
OVERLAY_SHARE = 0.5
ROLL_STEP = 3.0
#: The columns kept of the harmonics' sizes, and the views that choose them.
N_INVARIANTS, N_SAMPLES = 64, 4000
BATCH = 256


class Alignment(NamedTuple):
    """The likely objects, cheapest first, each with its nearest views in order."""

    codes: NDArray
    #: The share of the query's edges that no blend of the views explains.
    costs: NDArray
    #: ``(objects, views)``: indices of stored views. An object with few repeats them.
    views: NDArray
    #: Counter-clockwise degrees from each of those to the query.
    rolls: NDArray
    #: Squared, at that roll; infinite for a repeat.
    distances: NDArray

    def by_class(self, n_classes: int) -> NDArray:
        """Give every class a cost; those left out get the highest."""
        costs = np.full(n_classes, self.costs[-1])
        costs[self.codes] = self.costs
        return costs


class RollAligner:
    """The signatures of stored views, whose objects are numbered by `codes`."""

    def __init__(
        self, views: StoredViews, codes: NDArray, max_roll: float, **work: Any
    ) -> None:
        self.stored, self.codes, self.views_of = views, codes, members(codes)
        self.grouped = np.concatenate(self.views_of)
        self.starts = np.searchsorted(codes[self.grouped], range(len(self.views_of)))
        steps = int(np.ceil(max_roll / ROLL_STEP))
        self.rolls = np.linspace(-max_roll, max_roll, 2 * steps + 1)
        self.phases = signatures.phases(self.rolls)

        sample = slice(None, None, 1 + len(codes) // N_SAMPLES)
        sizes = _sizes(signatures.sign(views.images[sample], views.masks[sample])[1])
        sizes -= sizes.mean(axis=0)
        self.axes = np.linalg.eigh(sizes.T @ sizes)[1][:, -N_INVARIANTS:].copy()
        batches = list(gen_batches(len(codes), BATCH))
        parts = zip(
            *map_items(self._digest, batches, holds_gil=True, **work), strict=True
        )
        self.frames, self.packed, self.norms, invariants = map(np.concatenate, parts)
        self.index = ViewIndex(invariants)

    def _digest(self, batch: slice) -> tuple[NDArray, ...]:
        stored = self.stored
        frames, signed = signatures.sign(stored.images[batch], stored.masks[batch])
        sizes = _sizes(signed)
        return frames, signatures.pack(signed), squared_norms(sizes), sizes @ self.axes

    def align(self, image: NDArray, mask: NDArray, without: int = -1) -> Alignment:
        """Find the objects whose views best explain the edges of one crop.

        `without` is a stored view to leave out, which must not be its object's last.
        """
        (frame,), (query,) = signatures.sign(image[None], mask[None])
        views, present = self._shortlist(query)
        present &= views != without
        found = self._blend(query, *self._roll(query, views, present))
        n_close = np.sum(found.costs[: OVERLAID[0]] < CLOSE * found.costs[0])
        if n_close == 1:
            return found
        close = found.costs[:n_close]
        seen = self._overlay(Overlay(find_edges(image, mask), frame), found, n_close)
        revised = close * (seen / close) ** OVERLAY_SHARE
        close[:] = revised * (close[0] / revised.min())
        return _cheapest_first(found)

    def _shortlist(self, query: NDArray) -> tuple[NDArray, NDArray]:
        """Pick views of the nearest objects by the sizes of their harmonics alone.

        Gives a row of views for each object, and which of them are not repeats.
        """
        distances = self.index.squared_distances(_sizes(query[None]) @ self.axes)[0]
        nearest = np.minimum.reduceat(distances[self.grouped], self.starts)
        owned = [self.views_of[code] for code in nearest.argsort()[: ROLLED[0]]]
        width = min(ROLLED[1], max(map(len, owned)))
        rows = [
            own[distances[own].argpartition(width - 1)[:width]]
            if len(own) >= width
            else np.resize(own, width)
            for own in owned
        ]
        return np.array(rows), np.arange(width) < [[len(own)] for own in owned]

    def _roll(
        self, query: NDArray, views: NDArray, present: NDArray
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Keep the nearest of `views`; give them, their best turns and distances."""
        spectra = signatures.cross_spectra(self.packed, views.ravel(), query)
        products = spectra @ self.phases.view(np.float32).T
        turns = products.argmax(axis=1)
        best = products[np.arange(len(turns)), turns].reshape(views.shape)
        distances = self.norms[views] + np.vdot(query, query).real - 2 * best
        distances = np.where(present, distances.clip(0), np.inf)
        objects = distances.min(axis=1).argsort()[: BLENDED[0]]
        kept = objects[:, None], distances[objects].argsort(axis=1)[:, : BLENDED[1]]
        return views[kept], turns.reshape(views.shape)[kept], distances[kept]

    def _blend(
        self, query: NDArray, views: NDArray, turns: NDArray, distances: NDArray
    ) -> Alignment:
        """Explain the query by a linear combination of each object's rolled views."""
        rolled = signatures.unpack(self.packed[views])
        rolled *= self.phases[turns][..., None]
        rolled -= query
        offsets = rolled.reshape(*views.shape, -1).view(np.float32)
        # What a slight further roll would explain is no difference.
        spin = (query * 1j * signatures.ORDERS[:, None]).astype(np.complex64)
        spins = offsets @ spin.ravel().view(np.float32) / (np.linalg.norm(spin) + 1e-3)
        grams = offsets @ offsets.swapaxes(1, 2) - spins[:, None] * spins[..., None]
        costs = blend(grams, np.isfinite(distances))
        codes, rolls = self.codes[views[:, 0]], self.rolls[turns]
        return _cheapest_first(Alignment(codes, costs, views, rolls, distances))

    def _overlay(self, overlay: Overlay, found: Alignment, n_objects: int) -> NDArray:
        """Give the first objects' costs on a map fine enough for holes and teeth."""
        kept = np.s_[:n_objects, : OVERLAID[1]]
        images, masks = self.stored.images, self.stored.masks
        grams = []
        for views, rolls in zip(found.views[kept], found.rolls[kept], strict=True):
            offsets = np.array(
                [
                    overlay.offset(
                        find_edges(images[view], masks[view]),
                        rolling(roll) @ self.frames[view],
                    )
                    for view, roll in zip(views, rolls, strict=True)
                ]
            )
            grams.append(offsets @ offsets.T)
        return blend(np.array(grams), np.isfinite(found.distances[kept]))


def _sizes(signed: NDArray) -> NDArray:
    """Give the part of each signature that no roll changes."""
    return np.abs(signed).reshape(len(signed), -1)


def _cheapest_first(found: Alignment) -> Alignment:
    order = found.costs.argsort(kind="stable")
    return Alignment(*(field[order] for field in found))
