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


class Quota(NamedTuple):
    """How many objects, and how many views of each, get one of the closer looks."""

    objects: int
    views: int


#: The looks in their order: tried at every roll, blended, and overlaid.
ROLLED, BLENDED, OVERLAID = Quota(48, 64), Quota(32, 20), Quota(5, 10)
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
        #: The views object by object, and where each object's begin.
        self.grouped = np.concatenate(self.views_of)
        self.starts = np.searchsorted(codes[self.grouped], range(len(self.views_of)))
        steps = int(np.ceil(max_roll / ROLL_STEP))
        #: The rolls that are tried. A "turn" is an index into them.
        self.rolls = np.linspace(-max_roll, max_roll, 2 * steps + 1)
        self.phases = signatures.phases(self.rolls)
        self.axes = _principal_axes(views)

        batches = list(gen_batches(len(codes), BATCH))
        parts = map_items(self._prepare, batches, holds_gil=True, **work)
        self.frames, self.packed, self.squared_norms, invariants = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self.index = ViewIndex(invariants)

    def _prepare(self, batch: slice) -> tuple[NDArray, ...]:
        """Give some views' frames, packed signatures, squared norms and invariants."""
        images, masks = self.stored.images[batch], self.stored.masks[batch]
        frames, harmonics = signatures.from_crops(images, masks)
        sizes = _sizes(harmonics)
        packed = signatures.pack(harmonics)
        return frames, packed, squared_norms(sizes), sizes @ self.axes

    def align(self, image: NDArray, mask: NDArray, without: int = -1) -> Alignment:
        """Find the objects whose views best explain the edges of one crop.

        `without` is a stored view to leave out, which must not be its object's last.
        """
        (frame,), (query,) = signatures.from_crops(image[None], mask[None])
        views, present = self._shortlist(query)
        present &= views != without
        found = self._blend(query, *self._roll(query, views, present))
        n_close = np.sum(found.costs[: OVERLAID.objects] < CLOSE * found.costs[0])
        if n_close == 1:
            return found
        overlay = Overlay(find_edges(image, mask), frame)
        return _revised(found, self._overlay(overlay, found, n_close))

    def _shortlist(self, query: NDArray) -> tuple[NDArray, NDArray]:
        """Pick views of the nearest objects by the sizes of their harmonics alone.

        Gives a row of views for each object, and which of them are not repeats.
        """
        distances = self.index.squared_distances(_sizes(query[None]) @ self.axes)[0]
        nearest = np.minimum.reduceat(distances[self.grouped], self.starts)
        owned = [self.views_of[code] for code in nearest.argsort()[: ROLLED.objects]]
        width = min(ROLLED.views, max(map(len, owned)))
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
        distances = self.squared_norms[views] + np.vdot(query, query).real - 2 * best
        distances = np.where(present, distances.clip(0), np.inf)
        objects = distances.min(axis=1).argsort()[: BLENDED.objects]
        nearest = distances[objects].argsort(axis=1)[:, : BLENDED.views]
        kept = objects[:, None], nearest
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
        kept = np.s_[:n_objects, : OVERLAID.views]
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


def _sizes(harmonics: NDArray) -> NDArray:
    """Give the part of each signature that no roll changes."""
    return np.abs(harmonics).reshape(len(harmonics), -1)


def _principal_axes(views: StoredViews) -> NDArray:
    """Give the directions in which the sizes of the views' harmonics differ most."""
    sample = slice(None, None, 1 + len(views.labels) // N_SAMPLES)
    _, harmonics = signatures.from_crops(views.images[sample], views.masks[sample])
    sizes = _sizes(harmonics)
    sizes -= sizes.mean(axis=0)
    return np.linalg.eigh(sizes.T @ sizes)[1][:, -N_INVARIANTS:].copy()


def _revised(found: Alignment, overlaid: NDArray) -> Alignment:
    """Mix the first objects' `overlaid` costs into theirs; the least cost stays."""
    blended, costs = found.costs[: len(overlaid)], found.costs.copy()
    mixed = blended * (overlaid / blended) ** OVERLAY_SHARE
    costs[: len(overlaid)] = mixed * (blended[0] / mixed.min())
    return _cheapest_first(found._replace(costs=costs))


def _cheapest_first(found: Alignment) -> Alignment:
    order = found.costs.argsort(kind="stable")
    return Alignment(*(field[order] for field in found))
