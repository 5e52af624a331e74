"""Coarse-to-fine Gauss-Newton descent on the negative log posterior."""

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._objective import Objective
from skviews.lcv._problem import Problem, Solution

#: A level ends when a step promises to lower the negative log posterior by less.
COARSE_TOLERANCE, FINE_TOLERANCE = 0.5, 0.05
#: The most steps on one level, and the fractions of a step that are tried.
MAX_STEPS, STEP_LENGTHS = 20, (1.0, 0.3)
#: A descent that stalls while a step still promises this much has not converged.
STALL = 10.0


def gauss_newton(problem: Problem, max_evaluations: int | None = None) -> Solution:
    """Descend each level in turn, from where the coarser one ended.

    A coarse level estimates its own noise. Far from the answer that is large, so the
    prior leads at first, and the pixels take over as the fit improves.
    """
    descent = _Descent(problem, max_evaluations or 200)
    *coarse, finest = problem.levels
    for level in coarse:
        if descent.remaining > 1:
            descent.run(level, None, COARSE_TOLERANCE, reserve=1)
    return descent.run(finest, problem.model.noise_std, FINE_TOLERANCE, reserve=0)


class _Descent:
    def __init__(self, problem: Problem, budget: int) -> None:
        self.problem, self.budget, self.remaining = problem, budget, budget
        start = problem.constraint.parameters(problem.start())
        self.parameters, self.coefficients = problem.allowed(start)

    def run(
        self, level: int, noise_std: float | None, tolerance: float, reserve: int
    ) -> Solution:
        """Descend one level, leaving `reserve` evaluations of the budget."""
        problem = self.problem
        likelihood = problem.likelihood(level, self.coefficients)
        trial = likelihood.trial(self.coefficients)
        self.remaining -= 1
        for _ in range(MAX_STEPS):
            quadratic = likelihood.linearise(trial, symmetric=reserve > 0)
            objective = Objective(
                likelihood, problem.penalty, noise_std or quadratic.noise_std
            )
            hessian, gradient = objective._normal_equations(
                quadratic, problem.constraint, self.parameters, self.coefficients
            )
            step = -np.linalg.solve(hessian, gradient)
            promise = -float(gradient @ step) / 2
            if problem.is_tiny or not promise > tolerance:
                converged = True
                break
            better = self._advance(objective, objective._value(trial), step, reserve)
            converged = (
                better is None
                and self.remaining > reserve
                and promise < STALL * (quadratic.noise_std / objective.noise_std) ** 2
            )
            if better is None:
                break
            trial = better
        return Solution(objective, trial, converged, self.budget - self.remaining)

    def _advance(self, objective: Objective, value: float, step: NDArray, reserve: int):
        """Take as much of `step` as lowers the objective below `value`, if any does."""
        for length in STEP_LENGTHS[: self.remaining - reserve]:
            self.remaining -= 1
            with np.errstate(over="ignore", invalid="ignore"):
                parameters, coefficients = self.problem.allowed(
                    self.parameters + length * step
                )
            if np.abs(coefficients).max() < 1e6:
                trial = objective._likelihood.trial(coefficients)
                if objective._value(trial) < value:
                    self.parameters, self.coefficients = parameters, coefficients
                    return trial
        return None
