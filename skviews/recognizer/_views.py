"""The cropped training views, from which all else in a recogniser is derived."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import join_labels
from skviews._image.crop import DEFAULT_SIZE
from skviews._image.crop_stacks import with_channels


@dataclass(frozen=True, eq=False)
class StoredViews:
    """One entry for each training picture; there may be none."""

    #: ``(n, size, size, 1 or 3)`` uint8: the object on black, times its alpha.
    images: NDArray
    #: ``(n, size, size)`` uint8: its alpha, 0 to 255.
    masks: NDArray
    #: ``(n,)``: the object's name.
    labels: NDArray
    #: ``(n, 2)``: azimuth and elevation, NaN for a view that came without.
    viewpoints: NDArray
    #: ``(n,)``: pixels of the crop to one pixel of the training picture.
    scales: NDArray

    def __post_init__(self) -> None:
        n = len(self.labels)
        shapes = self.masks.shape, self.viewpoints.shape, self.scales.shape
        if self.images.shape[::3] not in ((n, 1), (n, 3)) or shapes != (
            self.images.shape[:3],
            (n, 2),
            (n,),
        ):
            raise ValueError("The stored views' arrays do not match in shape.")

    @classmethod
    def empty(cls) -> "StoredViews":
        """Give no views."""
        masks = np.empty((0, DEFAULT_SIZE, DEFAULT_SIZE), np.uint8)
        return cls(masks[..., None], masks, np.empty(0), np.empty((0, 2)), np.empty(0))

    @property
    def is_posed(self) -> NDArray:
        """``(n,)``: whether each view has a viewpoint."""
        return ~np.isnan(self.viewpoints).any(axis=1)

    @property
    def has_viewpoints(self) -> bool:
        """Whether any view has a viewpoint."""
        return bool(self.is_posed.any())

    def subset(self, indices: Any) -> "StoredViews":
        """Give the views that indices, a boolean mask or a slice select."""
        return StoredViews(*(getattr(self, f.name)[indices] for f in fields(self)))

    def extended(self, more: "StoredViews") -> "StoredViews":
        """Give these views followed by `more`, in colour if either is."""
        if not len(self.labels) or not len(more.labels):
            return self if len(self.labels) else more
        both = self, more
        channels = max(views.images.shape[3] for views in both)
        return StoredViews(
            np.concatenate([with_channels(views.images, channels) for views in both]),
            np.concatenate([views.masks for views in both]),
            join_labels(self.labels, more.labels),
            np.concatenate([views.viewpoints for views in both]),
            np.concatenate([views.scales for views in both]),
        )
