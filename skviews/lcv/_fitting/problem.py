"""One pair of views set against one target: all that an optimiser needs."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import is_tiny
from skviews.lcv._constraints import Affine, Constraint, Free
from skviews.lcv._fitting.likelihood import Likelihood, Trial
from skviews.lcv._fitting.target import Target, local_ground
from skviews.lcv._images.grid import Raster
from skviews.lcv._objective import Objective, Penalty
from skviews.lcv._pair import ViewPair
from skviews.lcv._prior import LCVPrior, learn_prior

#: The coarsest level still has this many cells along the basis views' longer side.
#: Clutter and things in front blur into the object sooner.
COARSEST_SIZE, COARSEST_IN_CLUTTER = 16, 32


@dataclass(frozen=True, eq=False)
class Model:
    """The choices that define the posterior; `LCVTemplateClassifier` describes them."""

    prior: LCVPrior | Literal["auto"] | None
    noise_std: float | None
    rigid: bool
    fit_brightness: bool
    max_size: int | None
    bounds: NDArray | None
    x0: NDArray | None


class Solution(NamedTuple):
    """Where a search ended."""

    objective: Objective
    trial: Trial
    converged: bool
    n_evaluations: int

    @property
    def mean_loss(self) -> float:
        """The loss as a share of that of explaining nothing, which compares pairs."""
        return (self.trial.loss + 1e-9) / (self.objective._likelihood.empty_loss + 1e-9)


class Problem:
    """The posterior of a pair's coefficients, at several levels of detail.

    The target is expected `fraction` of the way from the first view to the second.
    """

    def __init__(
        self, model: Model, pair: ViewPair, target: Target, fraction: float
    ) -> None:
        self.model, self.pair, self.target = model, pair, target
        self.constraint: Constraint = (
            Affine() if pair._is_single else pair._rigid if model.rigid else Free()
        )
        self.placement = target.expected_placement(pair, fraction)
        self.penalty = Penalty.of(
            self._prior(), self.placement, pair._rectification if model.rigid else None
        )
        self._fraction = 0.5 if pair._is_single else fraction
        self.is_tiny = is_tiny(target.picture.pixels)

    @property
    def levels(self) -> range:
        """The levels of the pyramids to work on, from the coarsest to the finest."""
        side = max(self.pair._grid.shape)
        finest = max(0, math.ceil(math.log2(side / (self.model.max_size or side))))
        least = COARSEST_IN_CLUTTER if self.target.cluttered else COARSEST_SIZE
        return range(max(finest, int(math.log2(side / least))), finest - 1, -1)

    def start(self) -> NDArray:
        """Give the coefficients that a search starts from."""
        if self.model.x0 is not None and not self.is_tiny:
            return self.placement.apply(self.model.x0)
        placement = self.target.starting_placement(self.pair, self._fraction)
        return placement.apply(self.pair._between(self._fraction))

    def allowed(self, parameters: NDArray) -> tuple[NDArray, NDArray]:
        """Bring parameters within any bounds; return them and their coefficients."""
        coefficients = self.constraint.coefficients(parameters)
        if self.model.bounds is not None:
            clipped = coefficients.clip(*self.model.bounds.T)
            if (clipped != coefficients).any():
                return self.constraint.parameters(clipped), clipped
        return parameters, coefficients

    def constrained(self, coefficients: NDArray) -> NDArray:
        """Give the allowed coefficients that come close to these."""
        return self.allowed(self.constraint.parameters(coefficients))[1]

    def likelihood(self, level: int, coefficients: NDArray) -> Likelihood:
        """Give a level's likelihood; in clutter, around the coefficients' template."""
        target = self.target
        zoom = 1.0 if target.box is None else abs(self.placement.factor)
        contrast = target.level(zoom * 2**level)
        ground = np.empty_like(contrast.planes)
        ground[:] = target.ground[:, None, None]
        if target.cluttered:
            cover = self.pair._draw(
                coefficients, contrast.grid, level, grey=True
            ).planes(contrast.grid)[-1]
            around = local_ground(contrast.planes, cover > 0.2)
            contrast = Raster(contrast.planes - around, contrast.grid)
            ground += around
        fit_brightness = self.model.fit_brightness and not self.is_tiny
        return Likelihood(
            self.pair, level, contrast, ground, fit_brightness, target.robust
        )

    def curvature(
        self, objective: Objective, trial: Trial
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Give a trial's parameters, and the Hessian and gradient in them."""
        parameters = self.constraint.parameters(trial.coefficients)
        quadratic = objective._likelihood.linearise(trial, symmetric=False)
        return parameters, *objective._normal_equations(
            quadratic, self.constraint, parameters, trial.coefficients
        )

    def _prior(self) -> LCVPrior | None:
        prior = self.model.prior
        if isinstance(prior, LCVPrior):
            return prior.for_pair(self.pair)
        return None if prior is None else learn_prior(self.pair)
