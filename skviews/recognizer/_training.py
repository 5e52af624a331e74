"""The arguments of `fit`, divided between objects that have a mesh and those without."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.crop_stacks import crop_all
from skviews._core.pictures import is_tiny
from skviews._core.sources import NamedPicture, PictureList, Pictures, check_one_each
from skviews._core.viewpoints import check_viewpoints
from skviews.recognizer._views import StoredViews


class TrainingPictures(NamedTuple):
    """Pictures, and an entry for each in every other field."""

    pictures: Pictures
    labels: NDArray
    #: NaN where there is none.
    viewpoints: NDArray
    masks: Any

    @classmethod
    def checked(
        cls,
        pictures: Pictures,
        labels: NDArray,
        viewpoints: ArrayLike | None,
        masks: Any,
    ) -> "TrainingPictures":
        """Take a user's arguments, or refuse them."""
        check_one_each(labels, pictures, "y")
        check_one_each(masks, pictures, "masks")
        angles = np.full((len(labels), 2), np.nan)
        if viewpoints is not None:
            angles = check_viewpoints(viewpoints, len(labels), allow_missing=True)
        return cls(pictures, labels, angles, masks)

    def photos_of(self, names: Collection) -> list[tuple[Any, NamedPicture]]:
        """Read the pictures of the objects that have a mesh, each with its label."""
        from skviews.recognizer._meshes.inputs import masked

        pictures = self.pictures
        if isinstance(pictures, np.ndarray):
            if is_tiny(pictures):
                raise ValueError("Pictures under 8 pixels a side cannot join meshes.")
            pictures = PictureList(pictures)
        masks = [None] * len(pictures) if self.masks is None else list(self.masks)
        return [
            (label, masked(pictures.read(i), masks[i]))
            for i, label in enumerate(self.labels.tolist())
            if label in names
        ]

    def views_without(self, names: Collection, **options: Any) -> StoredViews:
        """Crop the pictures of all other objects. `options` are those of `crop_all`."""
        kept = np.flatnonzero([label not in names for label in self.labels.tolist()])
        pictures, masks = self.pictures, self.masks
        if not len(kept):
            return StoredViews.empty()
        if len(kept) < len(self.labels):
            items = pictures.items if isinstance(pictures, PictureList) else pictures
            pictures = PictureList([items[i] for i in kept])
            masks = None if masks is None else [list(masks)[i] for i in kept]
        images, covers, scales = crop_all(pictures, masks, refuse_blank=True, **options)
        return StoredViews(
            images, covers, self.labels[kept], self.viewpoints[kept], scales
        )


def check_same_kind(*label_sets: Iterable) -> None:
    """Refuse names of which some are text and some are not."""
    kinds = {isinstance(label, str) for labels in label_sets for label in labels}
    if len(kinds) > 1:
        raise ValueError(
            "The names mix numbers and text. y, the meshes and the labels seen before "
            "must agree; a mesh file's name is text, such as '3001'."
        )
