"""A candidate: an object at a place in a scene, which each comparison moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews.detection.clutter import comparison, views
from skviews.detection.clutter.comparison import Comparison, compare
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
    #: The network's log odds that the view is right, and the share of it that shows.
    odds: float = field(init=False, default=-np.inf)
    visible: float = field(init=False, default=0.0)
    #: The mean flow, as a share of the window's side.
    motion: float = field(init=False, default=np.inf)

    @property
    def code(self) -> int:
        """The object's index in the catalogue."""
        return self.proposal.code

    def step(self, side: int) -> Self:
        """Compare the candidate with the scene in a window, and follow the flow."""
        self._draw(side)
        if not self.scene.in_color:
            self.view[..., views.COLOR] = self.view[..., views.COLOR].mean(
                2, keepdims=True
            )
        cells, alpha = self.comparison = compare(self.pixels, self.view)
        if (area := alpha.sum()) < 1:
            self.odds = -np.inf
            return self
        flow = np.hypot(cells[..., 0], cells[..., 1])
        self.odds = float(np.vdot(alpha, cells[..., comparison.RIGHT]) / area)
        self.visible = float(
            np.vdot(alpha, expit(cells[..., comparison.VISIBLE])) / area
        )
        self.motion = float(np.vdot(alpha, flow) / area / len(alpha))
        self._move()
        return self

    def finish(self) -> Self:
        """Refine as far as the picture allows."""
        self.step(comparison.FINE)
        return self.step(comparison.FINE)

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
