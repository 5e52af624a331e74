"""The searches for the most probable coefficients, and the choice between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from skviews.lcv._coefficients import check_coefficients
from skviews.lcv._fitting.gauss_newton import gauss_newton
from skviews.lcv._fitting.problem import Problem, Solution
from skviews.lcv._objective import Objective

#: The paper's budgets of evaluations.
BUDGETS = {"de": 20_000, "simplex": 1_000}
#: How far a search without bounds reaches: in a0 and b0 (in radii), and in the rest.
SHIFT_REACH, LINEAR_REACH = 0.3, 0.6
#: Each simplex's size, and the factor on the noise while it runs. The prior thus leads
#: the first simplex out of the far start, and the last descends equation 3 itself.
RESTARTS = ((30.0, 100.0), (4.0, 10.0), (0.7, 1.0))
#: A simplex of size 1 moves the landmarks by at most this share of the object's radius.
UNIT_MOVE = 0.05
#: A search has converged if a Gauss-Newton step promises less than this share more.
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
        cost = _Cost(problem)
        if callable(self.method):
            return cost.solution(
                _read_result(self.method(cost, problem.start(), _box(problem)))
            )
        budget = self.max_evaluations or BUDGETS[self.method]
        random = np.random.default_rng(self.seed)
        if self.method == "de":
            return cost.solution(_evolve(cost, self.population_size, budget, random))
        return cost.solution(_simplex(cost, budget, random))


class _Cost:
    """Equation 3 of the nearest allowed coefficients, with a count of its calls.

    An unknown noise, and the ground under an object in clutter, are read from a first
    fit by Gauss-Newton, so that every optimiser descends the same function.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.count = problem, 0
        noise_std = problem.model.noise_std
        if noise_std is None or problem.target.cluttered:
            self.objective = gauss_newton(problem).objective
        else:
            likelihood = problem.likelihood(problem.levels[-1], problem.start())
            self.objective = Objective(likelihood, problem.penalty, noise_std)

    def __call__(self, coefficients: NDArray, noise_factor: float = 1.0) -> float:
        self.count += 1
        objective, allowed = (
            self.objective,
            self.problem.constrained(check_coefficients(coefficients)),
        )
        misfit = objective._misfit(objective._likelihood.trial(allowed))
        return misfit / noise_factor**2 + objective._surprise(allowed)

    def solution(self, coefficients: NDArray) -> Solution:
        """Judge where a search ended; if that is not finite, fall back on the start."""
        problem, objective = self.problem, self.objective
        failed = not np.isfinite(coefficients).all()
        allowed = problem.constrained(problem.start() if failed else coefficients)
        trial = objective._likelihood.trial(allowed)
        _, hessian, gradient = problem.curvature(objective, trial)
        promise = gradient @ np.linalg.solve(hessian, gradient) / 2
        at_minimum = promise < 1 + REMAINING_SHARE * objective._value(trial)
        return Solution(objective, trial, bool(at_minimum and not failed), self.count)


def _evolve(
    cost: _Cost, size: int, budget: int, random: np.random.Generator
) -> NDArray:
    """Run differential evolution for as many generations as the budget allows.

    SciPy's default strategy follows the best individual, often into a false minimum.
    This is Storn and Price's own, with much crossover as the coefficients are coupled.
    """
    bounds, size = _box(cost.problem), max(5, min(size, budget))
    return optimize.differential_evolution(
        cost,
        bounds,
        init=random.uniform(bounds[:, 0], bounds[:, 1], size=(size, 10)),
        maxiter=max(budget // size - 1, 0),
        strategy="rand1bin",
        mutation=(0.3, 0.55),
        recombination=0.95,
        tol=0,
        polish=False,
        seed=random,
    ).x


def _simplex(cost: _Cost, budget: int, random: np.random.Generator) -> NDArray:
    """Run Nelder-Mead, restarting from its best point with ever smaller simplices."""
    point, unit_edges = cost.problem.start(), _unit_edges(cost.problem)
    if cost.problem.model.bounds is not None:
        point = point.clip(*cost.problem.model.bounds.T)
    for done, (size, noise_factor) in enumerate(RESTARTS):
        share = (budget - cost.count) // (len(RESTARTS) - done)
        if share > 0:
            rotation = np.linalg.qr(random.normal(size=(10, 10)))[0]
            simplex = np.vstack([point, point + size * rotation @ unit_edges])
            point = optimize.minimize(
                partial(cost, noise_factor=noise_factor),
                point,
                method="Nelder-Mead",
                options={"initial_simplex": simplex, "maxfev": share},
            ).x
    return point


def _unit_edges(problem: Problem) -> NDArray:
    """Give ten steps that each matter equally, to the landmarks or to the prior."""
    design, whitening = problem.pair._design, problem.penalty.whitening
    move = UNIT_MOVE * problem.pair._radius * abs(problem.placement.factor)
    metric = np.kron(np.eye(2), design.T @ design / len(design)) / move**2
    metric += (
        whitening.T @ whitening
        + np.diag((RESTARTS[0][0] / _reach(problem)) ** 2) * 1e-3
    )
    return np.linalg.inv(np.linalg.cholesky(metric))


def _reach(problem: Problem) -> NDArray:
    reach = np.tile([SHIFT_REACH * problem.pair._radius, *[LINEAR_REACH] * 4], 2)
    return reach * abs(problem.placement.factor)


def _box(problem: Problem) -> NDArray:
    if problem.model.bounds is not None:
        return problem.model.bounds
    return problem.start()[:, None] + _reach(problem)[:, None] * (-1, 1)


def _read_result(result: Any) -> NDArray:
    """Take the coefficients from SciPy's result, from (them, cost), or as they are."""
    if isinstance(result, tuple) and len(result) == 2:
        result = result[0]
    found = np.asarray(getattr(result, "x", result), dtype=np.float64)
    if found.shape != (10,):
        raise ValueError(
            f"optimizer must return 10 coefficients; got the shape {found.shape}."
        )
    return found
