"""Described views, augmented ones too, and the ensemble's members that use them."""

from copy import copy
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
    """For each stored view, its own description and then its augmented copies'."""

    #: ``(views, copies, columns)``.
    rows: NDArray
    #: ``(views, copies)``: the roll that each was given.
    rolls: NDArray
    #: ``(views, rolls, columns)``: the appearance at larger rolls, if views are sparse.
    rotated: NDArray

    def edited(self, kept: NDArray, added: "Exemplars") -> "Exemplars":
        """Give those of the views where `kept` is set, followed by `added`."""
        pairs = zip(vars(self).values(), vars(added).values(), strict=True)
        return Exemplars(*(np.concatenate([old[kept], new]) for old, new in pairs))


@dataclass(frozen=True, eq=False)
class Member:
    """A local classifier on some columns of the first exemplars, or of all."""

    columns: slice
    model: LocalRidgeClassifier

    def edited(self, kept: NDArray, added: NDArray, codes: NDArray) -> "Member":
        """Keep some views, add ``(views, copies, columns)``, and give all `codes`."""
        model, copies = copy(self.model), added.shape[1]
        added = added.reshape(-1, added.shape[2])
        model.index_ = model.index_.edited(kept.repeat(copies), added)
        model.classes_, model.codes_ = np.unique(codes), codes.repeat(copies)
        return Member(self.columns, model)

    def scores(self, rows: NDArray, barred: Barred = None) -> NDArray:
        """Give ``(rows, classes)`` scores.

        `barred` holds a key for each view and one for each row. A row is scored
        without the exemplars that share its key.
        """
        rows, model = rows[:, self.columns], self.model
        if barred is not None:
            barred = barred[0].repeat(len(model.codes_) // len(barred[0])), barred[1]
        neighbors = model.index_.nearest(rows, model.n_neighbors, barred)
        if barred is not None:
            neighbors[barred[0][neighbors] == barred[1][:, None]] = -1
        return model.interpolate(rows, neighbors)


def make_exemplars(
    features: Any,
    views: StoredViews,
    max_roll: float,
    seed: int,
    like: Exemplars | None = None,
    **work: Any,
) -> Exemplars:
    """Describe the stored views and augmented copies, as many as `like` has."""
    n = len(views.labels)
    if like is not None and not n:
        return Exemplars(*(array[:0] for array in vars(like).values()))
    if like is not None:
        n_kinds, rotate = like.rows.shape[1] - 1, like.rotated.shape[1] > 0
    else:
        n_kinds = np.clip(AUGMENTED_BUDGET // n, 2, len(KINDS))
        n_kinds = 0 if is_tiny(views.images) else n_kinds
        rotate = _has_two_parts(features) and n // len(set(views.labels)) in SPARSE
    tasks = [
        (views.images[batch], views.masks[batch], changes, [seed, kind, batch.start])
        for kind, changes in enumerate([None, *KINDS[:n_kinds]])
        for batch in gen_batches(n, BATCH)
    ]
    describe_batch = partial(_describe_batch, features, max_roll)
    rows, rolls = zip(*map_items(describe_batch, tasks, **work), strict=True)
    return Exemplars(
        np.concatenate(rows).reshape(1 + n_kinds, n, -1).swapaxes(0, 1).copy(),
        np.concatenate(rolls).reshape(-1, n).T.copy(),
        _rotated_copies(features, views, max_roll) if rotate else np.empty((n, 0, 0)),
    )


def member_rows(features: Any, exemplars: Exemplars) -> list[tuple[slice, NDArray]]:
    """Give each member's columns, and its ``(views, copies, columns)`` rows.

    `ViewDescriptor` gets two: one on its appearance columns, which work best on real
    views alone, and one on its layout columns, which augmented views make robust.
    """
    if not _has_two_parts(features):
        return [(slice(None), exemplars.rows)]
    appearance = slice(features.n_components)
    layout = slice(features.n_components, None)
    real = exemplars.rows[:, :1, appearance]
    if exemplars.rotated.shape[1]:
        real = np.concatenate([real, exemplars.rotated], axis=1)
    return [(appearance, real), (layout, exemplars.rows[..., layout])]


def train_members(
    features: Any, exemplars: Exemplars, codes: NDArray, model: LocalRidgeClassifier
) -> list[Member]:
    """Give the members for these features. The last knows every exemplar."""
    wider = clone(model).set_params(
        n_neighbors=model.n_neighbors * (2 if exemplars.rotated.shape[1] else 1)
    )
    parts = member_rows(features, exemplars)
    return [
        _train(each, rows, exemplars, columns, codes)
        for each, (columns, rows) in zip(
            [wider, model][-len(parts) :], parts, strict=True
        )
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
        float(t.var(axis=(0, 1)).sum()) for t in (rows, exemplars.rows[..., columns])
    )
    gamma = model.gamma * min(1.5 * own / overall, 1.0) if own else model.gamma
    fitted = (
        clone(model)
        .set_params(gamma=gamma)
        .fit(rows.reshape(-1, rows.shape[2]), codes.repeat(rows.shape[1]))
    )
    return Member(columns, fitted)


def _has_two_parts(features: Any) -> bool:
    return isinstance(features, ViewDescriptor) and features.components_ is not None


def _rotated_copies(features: Any, views: StoredViews, max_roll: float) -> NDArray:
    """Give the ``(views, rolls, columns)`` appearance of a sparse catalogue's views."""
    n = len(views.labels)
    rolls = list(ROTATIONS * min(max_roll, 15))
    parts = [
        describe(features, views.images[batch], views.masks[batch], rolls)
        for batch in gen_batches(n, BATCH)
    ]
    return np.concatenate(parts)[..., : features.n_components].copy()


def _describe_batch(features: Any, max_roll: float, task: tuple) -> tuple:
    images, masks, changes, seed = task
    rolls = np.zeros(len(images))
    if changes is not None:
        reach = min(1.2 * max_roll, AUGMENTED_ROLL)
        images, masks, rolls = virtual_views(images, masks, changes, reach, seed)
    return describe(features, images, masks)[:, 0], rolls
