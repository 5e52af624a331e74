"""The search for the coefficients that minimise equation 3, for one pair of views."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from skviews._io.pictures import is_tiny
from skviews.lcv._checks import check_coefficients
from skviews.lcv._geometry import (
    Basis,
    Constraint,
    coefficients_between,
    place,
    rotation_between,
    to_coefficients,
    to_parameters,
)
from skviews.lcv._objective import (
    Gaussian,
    Level,
    Trial,
    evaluate,
    linearise,
    make_level,
    neg_log_posterior,
    normal_equations,
)
from skviews.lcv._prior import LCVPrior, prior_moments
from skviews.lcv._views import Target, bounding_box, target_box

#: The default budgets of evaluations. The last two are the paper's.
BUDGETS = {"gauss-newton": 200, "de": 20_000, "simplex": 1_000}
#: The least size of the coarsest pyramid level, on a plain background and in clutter.
COARSEST_SIZE, COARSEST_IN_CLUTTER = 16, 32
#: A level ends when a step promises to lower equation 3 by less than this. The robust
#: loss, whose weights change at each step, has one tolerance for all levels.
COARSE_TOLERANCE, FINE_TOLERANCE, ROBUST_TOLERANCE = 0.5, 0.05, 0.25
#: The most steps on one level, and the fractions of a step that are tried.
MAX_STEPS, STEP_LENGTHS = 20, (1.0, 0.3)
#: A descent that stalls while a step still promises this much has not converged.
STALL = 10.0
#: Another optimiser has converged if a step promises less than this share of its cost.
REMAINING_SHARE = 0.02
#: How far a search without bounds reaches: in a0 and b0 (in radii), and in the rest.
SHIFT_REACH, LINEAR_REACH = 0.3, 0.6
#: Each simplex's size, and the factor on the noise while it runs if that is annealed.
RESTARTS = ((30.0, 100.0), (4.0, 10.0), (0.7, 1.0))
#: A simplex of size 1 moves the landmarks by at most this share of the object's radius.
UNIT_MOVE = 0.05


class Settings(NamedTuple):
    """The checked arguments of `LCVTemplateClassifier` that govern one fit."""

    optimizer: str | Callable[..., Any]
    prior: LCVPrior | Literal["auto"] | None
    noise_std: float | None
    max_evaluations: int | None
    bounds: NDArray | None
    x0: NDArray | None
    population_size: int
    anneal: bool
    rigid: bool
    fit_brightness: bool
    max_size: int | None
    seed: int


class Problem(NamedTuple):
    """One pair of views set against one target."""

    settings: Settings
    basis: Basis
    target: Target
    constraint: Constraint
    prior: Gaussian
    start: NDArray
    #: The expected size of the object in the target, against that in the basis views.
    zoom: float


class Fit(NamedTuple):
    """Where a search ended."""

    problem: Problem
    level: Level
    trial: Trial
    noise_std: float
    converged: bool
    n_evaluations: int

    @property
    def residual(self) -> float:
        """The loss as a share of that of explaining nothing, which compares pairs."""
        return (self.trial.loss + 1e-9) / (self.level.empty_loss + 1e-9)


def fit_pair(
    settings: Settings, basis: Basis, target: Target, fraction: float, rotation: complex
) -> Fit:
    """Find the most probable coefficients.

    The search starts from the view `fraction` of the way along the pair, multiplied by
    the unit complex `rotation`.
    """
    problem = _make_problem(settings, basis, target, fraction, rotation)
    if settings.optimizer == "gauss-newton" or is_tiny(target.pixels):
        return _gauss_newton(problem, settings.max_evaluations)
    return _black_box_search(problem)


def curvature(fit: Fit) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Give a fit's parameters, their Jacobian, and the Hessian and gradient in them."""
    problem, coefficients = fit.problem, fit.trial.coefficients
    parameters = to_parameters(problem.basis, problem.constraint, coefficients)
    jacobian = to_coefficients(problem.basis, problem.constraint, parameters)[1]
    gram, _ = linearise(fit.level, fit.trial, symmetric=False)
    hessian, gradient = normal_equations(
        gram, fit.noise_std, problem.prior, coefficients, jacobian
    )
    return parameters, jacobian, hessian, gradient


def _make_problem(
    settings: Settings, basis: Basis, target: Target, fraction: float, rotation: complex
) -> Problem:
    """Move the prior to where the object is expected, and choose a start."""
    constraint: Constraint = "rigid" if settings.rigid else "free"
    if basis.single:
        constraint, fraction = "affine", 0.5
    shares, factor, shift = np.array([1 - fraction, fraction]), rotation, 0j
    if target.box is not None:
        centre, size = shares @ [
            bounding_box(view.rim * rotation * rotation_between(basis, end, fraction))
            for end, view in enumerate(basis.views)
        ]
        box_centre, box_size = target_box(target)
        zoom = abs(box_size) / abs(size)
        factor, shift = zoom * rotation, box_centre - zoom * centre

    prior = Gaussian(np.zeros(10), np.zeros((10, 10)))
    if settings.prior is not None:
        mean, std = prior_moments(settings.prior, basis)
        whitening = place(np.eye(10), 1 / factor).T / std[:, None]
        if settings.rigid:  # The constraints, not the prior, split v between the views.
            even = np.eye(5)
            even[2::2, 2::2] = 0.5
            blind = basis.inverse @ even @ basis.matrix
            whitening = (whitening.reshape(20, 5) @ blind.T).reshape(10, 10)
        prior = Gaussian(place(mean, factor, shift), whitening.T @ whitening)

    if settings.x0 is not None and not is_tiny(target.pixels):
        start = place(settings.x0, factor, shift)
    elif target.view is None or target.cluttered:
        start = place(coefficients_between(basis, fraction), factor, shift)
    else:  # Align the moments of the silhouettes.
        centre, radius = shares @ [(view.centre, view.radius) for view in basis.views]
        scale = rotation * target.view.radius / radius.real
        start = coefficients_between(basis, fraction)
        start = place(start, scale, target.view.centre - scale * centre)
    zoom = 1.0 if target.box is None else abs(factor)
    return Problem(settings, basis, target, constraint, prior, start, zoom)


def _pyramid_levels(problem: Problem) -> range:
    """List the levels to work on, from the coarsest to the finest."""
    side = max(problem.basis.views[0].pixels.shape[:2])
    finest = max(0, math.ceil(math.log2(side / (problem.settings.max_size or side))))
    least = COARSEST_IN_CLUTTER if problem.target.cluttered else COARSEST_SIZE
    return range(max(finest, int(math.log2(side / least))), finest - 1, -1)


def _level(problem: Problem, index: int, coefficients: NDArray) -> Level:
    basis, target = problem.basis, problem.target
    brightness = bool(problem.settings.fit_brightness) and not is_tiny(target.pixels)
    return make_level(basis, target, index, problem.zoom, coefficients, brightness)


def _within_bounds(
    problem: Problem, parameters: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Clip to any bounds; give the parameters, the coefficients and their Jacobian."""
    basis, constraint = problem.basis, problem.constraint
    coefficients, jacobian = to_coefficients(basis, constraint, parameters)
    if problem.settings.bounds is not None:
        clipped = coefficients.clip(*problem.settings.bounds.T)
        if (clipped != coefficients).any():
            return to_parameters(basis, constraint, clipped), clipped, jacobian
    return parameters, coefficients, jacobian


def _gauss_newton(problem: Problem, budget: int | None) -> Fit:
    """Descend each pyramid level in turn, from where the coarser one ended.

    A coarse level estimates its own noise. Far from the answer that is large, so the
    prior leads at first, and the pixels take over as the fit improves.
    """
    budget, count, prior = budget or BUDGETS["gauss-newton"], 0, problem.prior
    start = to_parameters(problem.basis, problem.constraint, problem.start)
    parameters, coefficients, jacobian = _within_bounds(problem, start)
    indices = _pyramid_levels(problem)
    for index in indices:
        coarse = index != indices[-1]
        limit = budget - coarse  # The finest level keeps one evaluation.
        if count >= limit:
            continue
        level = _level(problem, index, coefficients)
        trial, count, converged = evaluate(level, coefficients), count + 1, False
        tolerance = COARSE_TOLERANCE if coarse else FINE_TOLERANCE
        if level.robustness:
            tolerance = ROBUST_TOLERANCE
        for _ in range(MAX_STEPS):
            gram, own_noise = linearise(level, trial, symmetric=coarse)
            noise = own_noise if coarse else problem.settings.noise_std or own_noise
            hessian, gradient = normal_equations(
                gram, noise, prior, coefficients, jacobian
            )
            step = cv2.solve(hessian, -gradient[:, None])[1][:, 0]
            promise = -float(gradient @ step) / 2
            if promise < tolerance or is_tiny(problem.target.pixels):
                converged = True
                break
            cost = neg_log_posterior(trial, prior, noise)
            for length in STEP_LENGTHS[: limit - count]:
                moved = _within_bounds(problem, parameters + length * step)
                attempt, count = evaluate(level, moved[1]), count + 1
                if neg_log_posterior(attempt, prior, noise) < cost:
                    trial, (parameters, coefficients, jacobian) = attempt, moved
                    break
            else:  # Judged by the residuals' own noise, as a given one may be too low.
                converged = count < limit and promise * (noise / own_noise) ** 2 < STALL
                break
    return Fit(problem, level, trial, noise, converged, count)


def _black_box_search(problem: Problem) -> Fit:
    """Run differential evolution, the simplex or the user's optimiser.

    An unknown noise, and the background under an object in clutter, come from a first
    fit by Gauss-Newton, so that every optimiser descends the same function.
    """
    settings, count = problem.settings, 0
    if settings.noise_std is None or problem.target.cluttered:
        first = _gauss_newton(problem, None)
        level, noise = first.level, first.noise_std
    else:
        level = _level(problem, _pyramid_levels(problem)[-1], problem.start)
        noise = settings.noise_std

    def trial_near(coefficients: NDArray) -> Trial:
        parameters = to_parameters(problem.basis, problem.constraint, coefficients)
        return evaluate(level, _within_bounds(problem, parameters)[1])

    def cost(coefficients: NDArray, noise_factor: float = 1.0) -> float:
        nonlocal count
        count += 1
        trial = trial_near(check_coefficients(coefficients))
        return neg_log_posterior(trial, problem.prior, noise_factor * noise)

    bounds = settings.bounds
    if bounds is None:
        bounds = problem.start[:, None] + _reach(problem)[:, None] * (-1, 1)
    if callable(settings.optimizer):
        found = _read_result(settings.optimizer(cost, problem.start, bounds))
    elif settings.optimizer == "de":
        found = _differential_evolution(cost, bounds, settings)
    else:
        found = _simplex(cost, problem)

    finite = bool(np.isfinite(found).all())
    trial = trial_near(found if finite else problem.start)
    fit = Fit(problem, level, trial, noise, False, count)
    *_, hessian, gradient = curvature(fit)
    promise = gradient @ np.linalg.solve(hessian, gradient) / 2
    allowed = 1 + REMAINING_SHARE * neg_log_posterior(trial, problem.prior, noise)
    return fit._replace(converged=finite and bool(promise < allowed))


def _differential_evolution(
    cost: Callable[..., float], bounds: NDArray, settings: Settings
) -> NDArray:
    """Run as many generations as the budget allows.

    SciPy's default strategy follows the best individual, often into a false minimum.
    This is Storn and Price's own, with much crossover as the coefficients are coupled.
    """
    budget = settings.max_evaluations or BUDGETS["de"]
    size = max(5, min(settings.population_size, budget))
    random = np.random.default_rng(settings.seed)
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


def _simplex(cost: Callable[..., float], problem: Problem) -> NDArray:
    """Run Nelder-Mead, restarting from its best point with ever smaller simplices."""
    settings, point = problem.settings, problem.start
    if settings.bounds is not None:
        point = point.clip(*settings.bounds.T)
    # Ten edges that each matter equally, to the landmarks or to the prior.
    design = problem.basis.design
    move = UNIT_MOVE * problem.basis.size * problem.zoom
    metric = np.kron(np.eye(2), design.T @ design / len(design)) / move**2
    metric += problem.prior.precision + np.diag(_reach(problem) ** -2)
    edges = np.linalg.inv(np.linalg.cholesky(metric))

    budget = settings.max_evaluations or BUDGETS["simplex"]
    random = np.random.default_rng(settings.seed)
    for done, (size, noise_factor) in enumerate(RESTARTS):
        if share := budget // (len(RESTARTS) - done):
            rotation = np.linalg.qr(random.normal(size=(10, 10)))[0]
            simplex = np.vstack([point, point + size * rotation @ edges])
            result = optimize.minimize(
                cost,
                point,
                args=(noise_factor if settings.anneal else 1.0,),
                method="Nelder-Mead",
                options={"initial_simplex": simplex, "maxfev": share},
            )
            point, budget = result.x, budget - result.nfev
    return point


def _reach(problem: Problem) -> NDArray:
    reach = [SHIFT_REACH * problem.basis.size, *[LINEAR_REACH] * 4]
    return problem.zoom * np.tile(reach, 2)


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
