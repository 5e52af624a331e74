"""Coarse-to-fine Gauss-Newton descent on the negative log posterior."""

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._fitting.likelihood import Trial
from skviews.lcv._fitting.problem import Problem, Solution
from skviews.lcv._objective import Objective

DEFAULT_BUDGET = 200
#: A level ends when a step promises to lower the negative log posterior by less.
#: The robust loss, whose weights change as it goes, always takes the coarse one.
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
    descent = _Descent(problem)
    budget = max_evaluations or DEFAULT_BUDGET
    *coarse, finest = problem.levels
    for level in coarse:
        if descent.count < budget - 1:
            descent.run(level, budget - 1, finest=False)
    return descent.run(finest, budget, finest=True)


class _Descent:
    """The place that a descent has reached, and the evaluations that it took."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.count = problem, 0
        start = problem.constraint.parameters(problem.start())
        self.parameters, self.coefficients = problem.allowed(start)

    def run(self, level: int, budget: int, *, finest: bool) -> Solution:
        """Descend one level, but stop if the count of evaluations reaches `budget`."""
        problem = self.problem
        likelihood = problem.likelihood(level, self.coefficients)
        trial = likelihood.trial(self.coefficients)
        self.count += 1
        given_noise = problem.model.noise_std if finest else None
        tolerance = (
            FINE_TOLERANCE if finest and not likelihood.robust else COARSE_TOLERANCE
        )
        for _ in range(MAX_STEPS):
            quadratic = likelihood.linearise(trial, symmetric=not finest)
            objective = Objective(
                likelihood, problem.penalty, given_noise or quadratic.noise_std
            )
            hessian, gradient = objective._normal_equations(
                quadratic, problem.constraint, self.parameters, self.coefficients
            )
            step = -np.linalg.solve(hessian, gradient)
            promise = -float(gradient @ step) / 2
            if problem.is_tiny or promise < tolerance:
                return Solution(objective, trial, True, self.count)
            better = self._advance(objective, trial, step, budget)
            if better is None:
                # Judged by the residuals' own noise, as a given one may be far too low.
                promise *= (objective.noise_std / quadratic.noise_std) ** 2
                return Solution(
                    objective,
                    trial,
                    self.count < budget and promise < STALL,
                    self.count,
                )
            trial = better
        return Solution(objective, trial, False, self.count)

    def _advance(
        self, objective: Objective, current: Trial, step: NDArray, budget: int
    ) -> Trial | None:
        """Take as much of `step` as lowers the objective, if any of it does."""
        for length in STEP_LENGTHS[: budget - self.count]:
            self.count += 1
            parameters, coefficients = self.problem.allowed(
                self.parameters + length * step
            )
            trial = objective._likelihood.trial(coefficients)
            if objective._value(trial) < objective._value(current):
                self.parameters, self.coefficients = parameters, coefficients
                return trial
        return None
