"""A candidate: an object at a place in a scene, which each comparison moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from skviews.detection.clutter import views
from skviews.detection.clutter.comparison import COARSE, FINE, Comparison, compare
from skviews.detection.clutter.measures import measure
from skviews.detection.clutter.scan import Proposal, Templates
from skviews.detection.clutter.scene import Scene


class Report(NamedTuple):
    """How an object lies, as in a `Detection`."""

    azimuth: float
    elevation: float
    roll: float
    viewpoint_std: float
    pose: NDArray


@dataclass(eq=False)
class Candidate(ABC):
    """The fields after the first two tell of the latest comparison."""

    scene: Scene
    proposal: Proposal
    #: The window's RGBA, the synthetic view, and the homography from their pixels to
    #: the scene's.
    pixels: NDArray = field(init=False)
    view: NDArray = field(init=False)
    to_picture: NDArray = field(init=False)
    comparison: Comparison = field(init=False)
    #: Its `MEASURES`, or None if next to nothing of it is in the window.
    measures: NDArray | None = field(init=False, default=None)
    #: The log odds that it is right, or will be once it is refined.
    odds: float = field(init=False, default=-np.inf)

    @property
    def code(self) -> int:
        """The object's index in the catalogue."""
        return self.proposal.code

    @property
    def visible(self) -> float:
        """The share of it that shows."""
        return float(
            self.comparison.shown().sum() / (self.comparison.alpha.sum() + 1e-6)
        )

    def look(self, side: int = COARSE) -> Self:
        """Compare the candidate with the scene, in a window of this side."""
        self._draw(side)
        if not self.scene.in_color:
            color = self.view[..., views.COLOR]
            color[:] = color.mean(axis=2, keepdims=True)
        self.comparison, self.measures = compare(self.pixels, self.view), None
        if self.comparison.alpha.sum() >= 1:
            fit = measure(self.pixels, self.view, self.comparison)
            size = np.log(min(np.hypot(*self.to_picture[0, :2]) * side / FINE, 1))
            self.measures = np.array([*fit, size, self.proposal.score, 1])
        return self

    def weigh(self, weights: NDArray) -> Self:
        """Set the odds from the measures."""
        self.odds = -np.inf if self.measures is None else float(self.measures @ weights)
        return self

    def advance(self) -> Self:
        """Move to where the last comparison points, and compare again."""
        self._move()
        return self.look()

    @abstractmethod
    def finish(self) -> Self:
        """Refine as far as the picture allows, and compare in a fine window."""

    @property
    @abstractmethod
    def circle(self) -> tuple[float, float, float]:
        """About where it lies: a centre's x and y, and a radius, in pixels."""

    @abstractmethod
    def angle_to(self, other: Self) -> float:
        """Give the degrees between two candidates of one object, despite symmetry."""

    @abstractmethod
    def report(self, look_alikes: Sequence[Self], *, canonical: bool) -> Report:
        """Tell how it lies. `look_alikes` fit about as well, and include it."""

    @abstractmethod
    def mask(self) -> NDArray:
        """Give its pixels in the user's picture, hidden ones included."""

    @abstractmethod
    def _draw(self, side: int) -> None:
        """Set `pixels`, `view` and `to_picture`."""

    @abstractmethod
    def _move(self) -> None:
        """Follow the flow of `comparison`."""


class Findable(Protocol):
    """An object as the search of scenes takes it: a mesh, or stored photos."""

    def describe(self) -> Templates:
        """Make the templates, on which the other methods rest."""

    def radii(self, templates: Templates) -> NDArray:
        """Give each template's RMS radius: in pixels at a scale of 1, and in units."""

    @property
    def colors(self) -> tuple[NDArray, NDArray] | None:
        """Its colours in 0..1 and their weights; None if it may have any."""

    @property
    def is_grey(self) -> bool:
        """Whether only its brightness is known."""

    def place(self, scene: Scene, proposal: Proposal) -> Candidate:
        """Lay a template on the scene."""
