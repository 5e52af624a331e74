"""Described views, augmented ones too, and the ensemble's members that use them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import gen_batches

from skviews._core.nearest import Barred
from skviews._core.parallel import map_items
from skviews._image.augmentation import MISCUT, PHOTOGRAPHED, RELIT, virtual_views
from skviews._io.pictures import is_tiny
from skviews.classifiers import LocalRidgeClassifier
from skviews.features import ViewDescriptor
from skviews.recognizer._photos.features import describe
from skviews.recognizer._views import StoredViews

#: The augmentations of each stored view. A large catalogue gets the first few.
KINDS = [
    PHOTOGRAPHED,
    (),
    RELIT,
    MISCUT,
    PHOTOGRAPHED,
    (),
]
#: The augmented views of a catalogue in all, but at least two for each stored view.
AUGMENTED_BUDGET = 15_000
#: Augmented views roll this far at most. Past it, the query is rolled instead.
AUGMENTED_ROLL = 18.0
#: With this many views an object the gaps are wide, and rotated copies bridge some,
#: above all near the pole. The angles are in units of `max_roll`, capped at 15.
SPARSE, ROTATIONS = range(6, 36), np.array([-8, -4, 4, 8]) / 3
BATCH = 256


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Described views: first each stored one, then augmented ones."""

    rows: NDArray
    #: The stored view that each row comes from, and the roll that it was given.
    sources: NDArray
    rolls: NDArray
    #: The appearance of the stored views at larger rolls; empty unless they are sparse.
    rotated: NDArray


@dataclass(frozen=True, eq=False)
class Member:
    """A local classifier on some columns of the first exemplars, or of all."""

    columns: slice
    model: LocalRidgeClassifier

    def scores(self, rows: NDArray, barred: Barred = None) -> NDArray:
        """Give ``(rows, classes)`` scores.

        `barred` holds a key for each exemplar and one for each row. A row is scored
        without the exemplars that share its key.
        """
        rows, model = rows[:, self.columns], self.model
        if barred is not None:
            barred = np.resize(barred[0], len(model.codes_)), barred[1]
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
    """Describe the stored views, and augmented views of them."""
    n = len(views.labels)
    n_kinds = (
        0 if is_tiny(views.images) else np.clip(AUGMENTED_BUDGET // n, 2, len(KINDS))
    )
    tasks = [
        (views.images[batch], views.masks[batch], changes, [seed, kind, batch.start])
        for kind, changes in enumerate([None, *KINDS[:n_kinds]])
        for batch in gen_batches(n, BATCH)
    ]
    describe_batch = partial(_describe_batch, features, max_roll)
    rows, rolls = zip(
        *map_items(describe_batch, tasks, holds_gil=True, **work), strict=True
    )
    sources = np.tile(np.arange(n), 1 + n_kinds)
    rotated = _rotated_copies(features, views, max_roll)
    return Exemplars(np.concatenate(rows), sources, np.concatenate(rolls), rotated)


def train_members(
    features: Any, exemplars: Exemplars, codes: NDArray, model: LocalRidgeClassifier
) -> list[Member]:
    """Give the members for these features. The last knows every exemplar.

    `ViewDescriptor` gets two: one on its appearance columns, which work best on real
    views alone, and one on its layout columns, which augmented views make robust.
    """
    if not _has_two_parts(features):
        return [_train(model, exemplars.rows, exemplars, slice(None), codes)]
    appearance, layout = (
        slice(features.n_components),
        slice(features.n_components, None),
    )
    real = np.vstack([exemplars.rows[: len(codes), appearance], *exemplars.rotated])
    wider = clone(model).set_params(
        n_neighbors=model.n_neighbors * (2 if len(exemplars.rotated) else 1)
    )
    return [
        _train(wider, real, exemplars, appearance, codes),
        _train(model, exemplars.rows[:, layout], exemplars, layout, codes),
    ]


def _train(
    model: LocalRidgeClassifier,
    rows: NDArray,
    exemplars: Exemplars,
    columns: slice,
    codes: NDArray,
) -> Member:
    """Fit a member to `rows`, which are whole copies of the stored views."""
    # A ball's views hardly vary, which would otherwise make the kernel far too narrow.
    own, overall = (
        float(t.var(axis=0).sum()) for t in (rows, exemplars.rows[:, columns])
    )
    gamma = model.gamma * min(1.5 * own / overall, 1.0) if own else model.gamma
    fitted = clone(model).set_params(gamma=gamma).fit(rows, np.resize(codes, len(rows)))
    return Member(columns, fitted)


def _has_two_parts(features: Any) -> bool:
    return isinstance(features, ViewDescriptor) and features.components_ is not None


def _rotated_copies(features: Any, views: StoredViews, max_roll: float) -> NDArray:
    """Give the ``(rolls, views, columns)`` appearance of a sparse catalogue's views."""
    n = len(views.labels)
    if not (_has_two_parts(features) and n // len(set(views.labels)) in SPARSE):
        return np.empty((0, n, 0), np.float32)
    rolls = list(ROTATIONS * min(max_roll, 15))
    parts = [
        describe(features, views.images[batch], views.masks[batch], rolls)
        for batch in gen_batches(n, BATCH)
    ]
    return np.concatenate(parts)[..., : features.n_components].swapaxes(0, 1).copy()


def _describe_batch(features: Any, max_roll: float, task: tuple) -> tuple:
    images, masks, changes, seed = task
    rolls = np.zeros(len(images))
    if changes is not None:
        reach = min(1.2 * max_roll, AUGMENTED_ROLL)
        images, masks, rolls = virtual_views(images, masks, changes, reach, seed)
    return describe(features, images, masks)[:, 0], rolls
