"""Equation 3: the negative log posterior of the coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews.lcv._coefficients import Placement, check_coefficients
from skviews.lcv._constraints import Constraint, jacobian
from skviews.lcv._correspondence.epipolar import Rectification
from skviews.lcv._fitting.likelihood import Likelihood, Quadratic, Trial
from skviews.lcv._pair import ViewPair
from skviews.lcv._prior import LCVPrior


@dataclass(frozen=True, eq=False)
class Penalty:
    """The prior's term: half the squared length of ``whitening @ (c - mean)``."""

    mean: NDArray
    whitening: NDArray

    @classmethod
    def of(
        cls, prior: LCVPrior | None, placement: Placement, blind: Rectification | None
    ) -> Self:
        """Move a prior to where the object is expected.

        With `blind`, the prior does not see how the weight of v is split between the
        two rectified views, which the rigidity constraints settle.
        """
        if prior is None:
            return cls(np.zeros(10), np.zeros((0, 10)))
        whitening = placement.undo_linear_part(np.eye(10)).T / prior.std[:, None]
        if blind is not None:
            even = np.eye(5)
            even[2::2, 2::2] = 0.5
            whitening = (
                whitening.reshape(20, 5) @ (blind.inverse @ even @ blind.matrix).T
            ).reshape(10, 10)
        return cls(placement.apply(prior.mean), whitening)

    def deviations(self, coefficients: NDArray) -> NDArray:
        return self.whitening @ (coefficients - self.mean)


class Objective:
    """Equation 3 for one target and one pair of views, as a function of a0..b4.

    Calling it gives the negative log posterior, up to a constant: the sum of
    :meth:`neg_log_likelihood` and :meth:`neg_log_prior`. Get one from
    :meth:`LCVTemplateClassifier.objective`.

    Attributes
    ----------
    pair : ViewPair
        The basis views.
    noise_std : float
        The standard deviation of the noise in a pixel, with white at 1.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> chair = make_chair_meshes(1, random_state=0)
    >>> views = render_views(chair, [[20, 20], [40, 20], [30, 20]], 64, "software")
    >>> model = LCVTemplateClassifier().fit(views.images[:2], ["chair"] * 2)
    >>> cost = model.objective(views.images[2], "chair")
    >>> best = model.match(views.images[2]).coefficients
    >>> cost(best) == cost.neg_log_likelihood(best) + cost.neg_log_prior(best)
    True
    >>> cost(best) < cost(best + 0.05)
    True
    """

    def __init__(
        self, likelihood: Likelihood, penalty: Penalty, noise_std: float
    ) -> None:
        self._likelihood, self._penalty = likelihood, penalty
        self.noise_std = float(noise_std)

    @property
    def pair(self) -> ViewPair:
        return self._likelihood.pair

    def __call__(self, coefficients: ArrayLike) -> float:
        """Give the negative log posterior of ten coefficients."""
        return self._value(self._likelihood.trial(check_coefficients(coefficients)))

    def neg_log_likelihood(self, coefficients: ArrayLike) -> float:
        """Give the sum of squared residuals over twice the noise's variance."""
        return self._misfit(self._likelihood.trial(check_coefficients(coefficients)))

    def neg_log_prior(self, coefficients: ArrayLike) -> float:
        """Give half the sum of squared standard scores, or 0 without a prior."""
        return self._surprise(check_coefficients(coefficients))

    def _value(self, trial: Trial) -> float:
        return self._misfit(trial) + self._surprise(trial.coefficients)

    def _misfit(self, trial: Trial) -> float:
        return float(trial.loss / (2 * self.noise_std**2))

    def _surprise(self, coefficients: NDArray) -> float:
        deviations = self._penalty.deviations(coefficients)
        return float(deviations @ deviations) / 2

    def _normal_equations(
        self,
        quadratic: Quadratic,
        constraint: Constraint,
        parameters: NDArray,
        coefficients: NDArray,
    ) -> tuple[NDArray, NDArray]:
        """Give the Gauss-Newton Hessian and gradient in a constraint's parameters."""
        whitening, precision = self._penalty.whitening, self.noise_std**-2
        hessian = precision * quadratic.hessian + whitening.T @ whitening
        gradient = (
            precision * quadratic.gradient
            + self._penalty.deviations(coefficients) @ whitening
        )
        chain = jacobian(constraint, parameters)
        hessian = chain.T @ hessian @ chain
        # Without a prior the data leave some directions free; this keeps them still.
        hessian.flat[:: len(hessian) + 1] += 1e-5 * np.abs(hessian.diagonal()) + 1e-6
        return hessian, gradient @ chain
