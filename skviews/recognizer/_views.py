"""The cropped training views, from which all else in a recogniser is derived."""

from dataclasses import dataclass

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class StoredViews:
    """One entry for each training picture."""

    #: ``(n, size, size, 1 or 3)`` uint8: the object on black, times its coverage.
    images: NDArray
    #: ``(n, size, size)`` uint8: its coverage, 0 to 255.
    masks: NDArray
    #: ``(n,)``: the object's name.
    labels: NDArray
    #: ``(n, 2)``: azimuth and elevation, NaN if `fit` had none.
    viewpoints: NDArray
    #: ``(n,)``: pixels of the crop to one pixel of the training picture.
    scales: NDArray
