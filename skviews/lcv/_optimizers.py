"""The searches for the most probable coefficients, and the choice between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._coefficients import check_coefficients
from skviews.lcv._gauss_newton import gauss_newton
from skviews.lcv._objective import Objective
from skviews.lcv._problem import Problem, Solution

#: The paper's budgets of evaluations.
BUDGETS = {"de": 20_000, "simplex": 1_000}
#: Without bounds, the reach of a search: a0 and b0 in radii of the object, then the rest.
SHIFT_REACH, LINEAR_REACH = 0.3, 0.6
#: Each simplex after the first is this much smaller, and there are this many in all.
SHRINKAGE, N_SIMPLICES = 0.4, 4
#: A search has converged if Gauss-Newton's model promises less than this share more.
REMAINING_SHARE = 0.02


@dataclass(frozen=True)
class Optimizer:
    """A method and its settings; `LCVTemplateClassifier` describes them."""

    method: str | Callable[..., Any]
    max_evaluations: int | None
    population_size: int
    seed: int

    def solve(self, problem: Problem) -> Solution:
        """Find the most probable coefficients."""
        if self.method == "gauss-newton" or problem.is_tiny:
            return gauss_newton(problem, self.max_evaluations)
        objective = objective_of(problem)
        cost = _CountedCost(problem, objective)
        start, bounds = problem.start(), problem.model.bounds
        if callable(self.method):
            found = _read_result(self.method(cost, start, _box(problem)))
        else:
            budget = self.max_evaluations or BUDGETS[self.method]
            if self.method == "de":
                found = self._evolve(cost, _box(problem), budget)
            else:
                found = self._simplex(cost, start, _reach(problem), bounds, budget)
        failed = not np.isfinite(found).all()
        trial = objective._likelihood.trial(
            problem.constrained(start if failed else found)
        )
        solution = Solution(objective, trial, False, cost.count)
        return solution._replace(
            converged=not failed and _is_minimum(problem, solution)
        )

    def _evolve(self, cost: "_CountedCost", bounds: NDArray, budget: int) -> NDArray:
        """Differential evolution, for as many generations as the budget allows."""
        from scipy.optimize import differential_evolution

        random = np.random.default_rng(self.seed)
        size = max(5, min(self.population_size, budget))
        population = random.uniform(*bounds.T, size=(size, 10))
        generations = max(budget // size - 1, 0)
        return differential_evolution(
            cost,
            bounds,
            init=population,
            maxiter=generations,
            tol=0,
            polish=False,
            seed=random,
        ).x

    def _simplex(
        self,
        cost: "_CountedCost",
        point: NDArray,
        reach: NDArray,
        bounds: NDArray | None,
        budget: int,
    ) -> NDArray:
        """Nelder-Mead, restarted from its best point with ever smaller simplices."""
        from scipy.optimize import minimize

        random = np.random.default_rng(self.seed)
        if bounds is not None:
            point = point.clip(*bounds.T)
        for restart in range(N_SIMPLICES):
            share = (budget - cost.count) // (N_SIMPLICES - restart)
            edges = np.diag(reach * SHRINKAGE**restart * random.choice([-1, 1], 10))
            options = {
                "initial_simplex": np.vstack([point, point + edges]),
                "maxfev": share,
            }
            if share > 0:
                point = minimize(cost, point, method="Nelder-Mead", options=options).x
        return point


def objective_of(problem: Problem) -> Objective:
    """Give equation 3 at the finest level, the same for every optimiser.

    An unknown noise, and the ground under an object in clutter, are read from a first
    fit by Gauss-Newton.
    """
    noise_std = problem.model.noise_std
    if noise_std is None or problem.target.cluttered:
        return gauss_newton(problem).objective
    likelihood = problem.likelihood(problem.levels[-1], problem.start())
    return Objective(likelihood, problem.penalty, noise_std)


def curvature(problem: Problem, solution: Solution) -> tuple[NDArray, NDArray, NDArray]:
    """Give a solution's parameters, and the Hessian and gradient there."""
    objective, trial = solution.objective, solution.trial
    parameters = problem.constraint.parameters(trial.coefficients)
    quadratic = objective._likelihood.linearise(trial, symmetric=False)
    return parameters, *objective._normal_equations(
        quadratic, problem.constraint, parameters, trial.coefficients
    )


class _CountedCost:
    """The objective of the nearest allowed coefficients."""

    def __init__(self, problem: Problem, objective: Objective) -> None:
        self.problem, self.objective, self.count = problem, objective, 0

    def __call__(self, coefficients: NDArray) -> float:
        self.count += 1
        allowed = self.problem.constrained(check_coefficients(coefficients))
        return self.objective._value(self.objective._likelihood.trial(allowed))


def _reach(problem: Problem) -> NDArray:
    radius = sum(view.radius for view in problem.pair._views)
    reach = np.tile([SHIFT_REACH * radius, *[LINEAR_REACH] * 4], 2)
    return reach * abs(problem.placement.factor)


def _box(problem: Problem) -> NDArray:
    if problem.model.bounds is not None:
        return problem.model.bounds
    return problem.start()[:, None] + _reach(problem)[:, None] * (-1, 1)


def _read_result(result: Any) -> NDArray:
    """Take the coefficients from SciPy's result, a tuple that starts with them, or them."""
    if isinstance(result, tuple) and len(result) == 2:
        result = result[0]
    found = np.asarray(getattr(result, "x", result), dtype=np.float64)
    if found.shape != (10,):
        raise ValueError(
            f"optimizer must return 10 coefficients; got the shape {found.shape}."
        )
    return found


def _is_minimum(problem: Problem, solution: Solution) -> bool:
    _, hessian, gradient = curvature(problem, solution)
    promise = gradient @ np.linalg.solve(hessian, gradient) / 2
    return bool(
        promise < 1 + REMAINING_SHARE * solution.objective._value(solution.trial)
    )
