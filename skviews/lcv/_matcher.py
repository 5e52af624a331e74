"""A fitted classifier's answers about one picture at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._image.background import Background
from skviews.lcv._catalogue.search import Search
from skviews.lcv._fitting.target import Target
from skviews.lcv._images.picture import Picture
from skviews.lcv._inputs import check_box, check_image, check_masks
from skviews.lcv._match import Match

Question = Callable[["Matcher", Target], Any]


@dataclass(frozen=True, eq=False)
class Matcher:
    """Turns the user's pictures and labels into a search's targets and codes."""

    search: Search
    background: Background
    min_correlation: float | None

    def answer_each(self, question: Question, pictures: NDArray) -> NDArray:
        """Put one of the questions below about each picture of a checked stack."""
        return np.array([question(self, self._target(each)) for each in pictures])

    def best_code(self, target: Target) -> int:
        """Give the best object's index, or -1 if it explains too little."""
        probabilities, match = self.search.rank(target)
        least = self.min_correlation
        known = least is None or self.search.refine(match).correlation >= least
        return int(probabilities.argmax()) if known else -1

    def probabilities(self, target: Target) -> NDArray:
        """Weigh the objects."""
        return self.search.rank(target)[0]

    def viewpoint(self, target: Target) -> NDArray:
        """Tell where the best object is seen from."""
        return self.match(target).viewpoint

    def correlations(self, target: Target) -> list[float]:
        """Match every object."""
        codes = range(len(self.search.classes))
        return [self.search.match_object(target, code).correlation for code in codes]

    def match(
        self, target: Target, label: Any = None, near: int | None = None
    ) -> Match:
        """Match the object of the stored view `near`, else `label`, else the best."""
        if near is not None:
            code = self._code_near(near, label)
            return self.search.match_object(target, code, int(near))
        if label is not None:
            return self.search.match_object(target, self.code_of(label))
        return self.search.refine(self.search.rank(target)[1])

    def check_target(
        self,
        image: ArrayLike,
        roll: float,
        box: ArrayLike | None,
        loss: str,
        mask: ArrayLike | None,
    ) -> Target:
        """Check one picture, and what the user knows of it."""
        stored_size = self.search.catalogue.pictures.shape[1:3]
        pixels = check_image(image, stored_size)
        size = pixels.shape[:2]
        if box is None and size != stored_size:
            raise ValueError(
                f"image has the size {size}, but the stored views have "
                f"{stored_size}. To search another size, give a starting box."
            )
        if loss not in ("squared", "robust"):
            raise ValueError(f"loss must be 'squared' or 'robust'; got {loss!r}.")
        if not np.isfinite(roll):
            raise ValueError(f"roll must be a finite angle in degrees; got {roll}.")
        return self._target(
            pixels,
            None if mask is None else check_masks(np.asarray(mask)[None], 1, size)[0],
            roll=float(roll),
            box=None if box is None else check_box(box, size),
            robust=loss == "robust",
        )

    def code_of(self, label: Any) -> int:
        """Give the index of an object's name."""
        try:
            return self.search.classes.tolist().index(label)
        except ValueError:
            raise ValueError(
                f"label {label!r} is not among the objects seen in fit."
            ) from None

    def _code_near(self, near: int, label: Any) -> int:
        codes = self.search.catalogue.codes
        if not isinstance(near, Integral) or not 0 <= near < len(codes):
            raise ValueError(
                f"near must index one of the {len(codes)} stored views; got {near!r}."
            )
        if label is not None and self.code_of(label) != codes[near]:
            raise ValueError(f"Stored view {near} does not show the object {label!r}.")
        return int(codes[near])

    def _target(
        self, pixels: NDArray, mask: NDArray | None = None, **hints: Any
    ) -> Target:
        grey = self.search.catalogue.is_grey or pixels.shape[-1] == 1
        return Target(Picture(pixels, self.background, mask), grey, **hints)
