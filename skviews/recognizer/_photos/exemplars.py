"""The descriptions of the stored views, and of augmented copies of them."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from skviews._core.parallel import map_items
from skviews._image.augmentation import BADLY_MASKED, PHOTOGRAPHED, RELIT, augment
from skviews._io.pictures import is_tiny
from skviews.features import ViewDescriptor
from skviews.recognizer._photos.custom import transform
from skviews.recognizer._photos.verification import block_distances, pack
from skviews.recognizer._views import StoredViews

#: The augmentations of each stored view. A large catalogue gets the first few.
KINDS = [PHOTOGRAPHED, (), RELIT, BADLY_MASKED, PHOTOGRAPHED, ()]
#: The augmented views of a catalogue in all.
AUGMENTED_BUDGET = 15_000
#: The kinds that every catalogue gets. They measure each view's noise.
LEAST_KINDS = 2
#: Augmented views roll this far at most. Past it, the query is rolled instead.
AUGMENTED_ROLL = 18.0
#: With this many views an object the gaps are wide, and rotated copies bridge some,
#: above all near the pole. The angles are in units of `max_roll`, capped at 15.
SPARSE, ROTATIONS = range(6, 36), np.array([-8, -4, 4, 8]) / 3
BATCH = 128


class Copies(NamedTuple):
    """How many copies each stored view gets."""

    augmented: int
    rotated: int

    @classmethod
    def suited_to(cls, views: StoredViews) -> "Copies":
        """Choose by the size of a catalogue."""
        if is_tiny(views.images):
            return cls(0, 0)
        n = len(views.labels)
        is_sparse = n // len(np.unique(views.labels)) in SPARSE
        augmented = np.clip(AUGMENTED_BUDGET // n, LEAST_KINDS, len(KINDS))
        return cls(int(augmented), len(ROTATIONS) * is_sparse)


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Arrays with an entry for each stored view. Its first copy is the view itself."""

    #: ``(views, copies, columns)``: by `ViewDescriptor`, and by the user's `features`.
    rows: NDArray
    custom_rows: NDArray
    #: ``(views, copies)``: the roll that each was given.
    rolls: NDArray
    #: ``(views, rolls, columns)``: the appearance at larger rolls.
    rotated: NDArray
    #: What a `Verifier` takes.
    histograms: NDArray
    noise: NDArray

    @property
    def copies(self) -> Copies:
        """How many each view has."""
        return Copies(self.rows.shape[1] - 1, self.rotated.shape[1])

    def subset(self, indices: Any) -> "Exemplars":
        """Give those of some views."""
        return Exemplars(*(array[indices] for array in vars(self).values()))

    @classmethod
    def join(cls, parts: list["Exemplars"]) -> "Exemplars":
        """Put several one after another."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))


def make_exemplars(
    descriptor: ViewDescriptor,
    custom: Any,
    views: StoredViews,
    copies: Copies,
    max_roll: float,
    seed: int,
    **work: Any,
) -> Exemplars:
    """Describe at least one view. `custom` is the user's fitted transformer or None."""
    tasks = [
        (views.images[batch], views.masks[batch], [seed, batch.start])
        for batch in gen_batches(len(views.labels), BATCH)
    ]
    describe = partial(_describe_batch, descriptor, custom, copies, max_roll)
    return Exemplars.join(list(map_items(describe, tasks, **work)))


def _describe_batch(
    descriptor: ViewDescriptor,
    custom: Any,
    copies: Copies,
    max_roll: float,
    task: tuple,
) -> Exemplars:
    images, masks, seed = task
    n, reach = len(images), min(1.2 * max_roll, AUGMENTED_ROLL)
    crops = [(images, masks, np.zeros(n))] + [
        augment(images, masks, changes, reach, [*seed, kind])
        for kind, changes in enumerate(KINDS[: copies.augmented])
    ]
    rolls = np.stack([roll for *_, roll in crops], axis=1)
    custom_rows = np.stack([transform(custom, *crop[:2]) for crop in crops], axis=1)
    if is_tiny(images):
        rows, nothing = descriptor.transform_crops(images, masks), np.empty((n, 0))
        return Exemplars(rows, custom_rows, rolls, rows[:, :0], nothing, nothing)
    histograms = [descriptor._histograms(*crop[:2])[:, 0] for crop in crops]
    own, *others = map(pack, histograms[: 1 + LEAST_KINDS])
    rotations = ROTATIONS[: copies.rotated] * min(max_roll, 15)
    rotated = np.empty((n, 0, descriptor.n_components), np.float32)
    if len(rotations):
        rotated = descriptor.transform_crops(images, masks, rotations)
    return Exemplars(
        descriptor._project(np.stack(histograms, axis=1)),
        custom_rows,
        rolls,
        rotated[..., : descriptor.n_components],
        own,
        np.mean([block_distances(own, other) for other in others], axis=0),
    )
