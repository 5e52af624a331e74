"""Experts: each interpolates among described views, in some of the columns."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import gen_batches

from skviews._core import virtual
from skviews._core.parallel import map_items
from skviews._core.pictures import is_tiny
from skviews.classifiers import LocalRidgeClassifier
from skviews.features import ViewDescriptor
from skviews.recognizer._features import describe
from skviews.recognizer._views import StoredViews

#: The virtual views made of each stored view. A large catalogue gets the first few.
KINDS = [
    virtual.PHOTOGRAPHED,
    (),
    virtual.RELIT,
    virtual.MISCUT,
    virtual.PHOTOGRAPHED,
    (),
]
#: How many virtual views a catalogue gets, unless that is fewer than two for each view.
VIRTUAL_BUDGET = 15_000
#: Virtual views roll this far at most. Past it, the query is rolled instead.
VIRTUAL_ROLL = 18.0
BATCH = 256


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Described views: first each stored one, then virtual ones."""

    rows: NDArray
    #: The stored view that each row comes from, and the roll that it was given.
    sources: NDArray
    rolls: NDArray


@dataclass(frozen=True, eq=False)
class Expert:
    """A local classifier on some columns of the first exemplars, or of all."""

    columns: slice
    model: LocalRidgeClassifier

    def scores(
        self, rows: NDArray, barred: tuple[NDArray, NDArray] | None = None
    ) -> NDArray:
        """Give ``(rows, classes)`` memberships.

        `barred` holds a key for each exemplar and one for each row. A row is judged
        without the exemplars that share its key.
        """
        rows, model = rows[:, self.columns], self.model
        if barred is not None:
            barred = barred[0][: len(model.codes_)], barred[1]
        neighbors = model.index_.nearest(rows, model.n_neighbors, barred)
        if barred is not None:
            neighbors[barred[0][neighbors] == barred[1][:, None]] = -1
        return model.interpolate(rows, neighbors)


def make_exemplars(
    features: Any,
    views: StoredViews,
    max_roll: float,
    seed: int,
    **work: Any,
) -> Exemplars:
    """Describe the stored views, and virtual views of them."""
    n = len(views.labels)
    n_kinds = (
        0 if is_tiny(views.images) else np.clip(VIRTUAL_BUDGET // n, 2, len(KINDS))
    )
    tasks = [
        (views.images[batch], views.masks[batch], changes, [seed, kind, batch.start])
        for kind, changes in enumerate([None, *KINDS[:n_kinds]])
        for batch in gen_batches(n, BATCH)
    ]
    describe_batch = partial(_describe_batch, features, max_roll)
    rows, rolls = zip(*map_items(describe_batch, tasks, **work), strict=True)
    sources = np.tile(np.arange(n), 1 + n_kinds)
    return Exemplars(np.concatenate(rows), sources, np.concatenate(rolls))


def train_experts(
    features: Any, exemplars: Exemplars, codes: NDArray, model: LocalRidgeClassifier
) -> list[Expert]:
    """Give the experts for these features. The last knows every exemplar.

    Our descriptor gets two. Its appearance tells most from real views alone, and its
    layout withstands bad pictures once it has seen virtual ones.
    """
    everything = slice(None)
    parts = [(everything, everything)]
    if isinstance(features, ViewDescriptor) and features.components_ is not None:
        split = features.n_components
        parts = [(slice(len(codes)), slice(split)), (everything, slice(split, None))]
    labels = codes[exemplars.sources]
    experts = []
    for rows, columns in parts:
        table = exemplars.rows[:, columns]
        # The views of a ball hardly vary, and must not make the kernel needle-sharp.
        own, overall = (float(t.var(axis=0).sum()) for t in (table[rows], table))
        gamma = model.gamma * min(1.5 * own / overall, 1.0) if own else model.gamma
        fitted = clone(model).set_params(gamma=gamma).fit(table[rows], labels[rows])
        experts.append(Expert(columns, fitted))
    return experts


def _describe_batch(features: Any, max_roll: float, task: tuple) -> tuple:
    images, masks, changes, seed = task
    rolls = np.zeros(len(images))
    if changes is not None:
        reach = min(1.2 * max_roll, VIRTUAL_ROLL)
        images, masks, rolls = virtual.virtual_views(
            images, masks, changes, reach, seed
        )
    return describe(features, images, masks)[:, 0], rolls
