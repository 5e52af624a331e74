"""Markov chain Monte Carlo around a known mode, on emcee."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._constraints import jacobian
from skviews.lcv._match import Match

N_WALKERS = 32
#: The rounds of warm-up and their steps. The proposal is fitted again after each.
WARM_UP_ROUNDS, WARM_UP_STEPS = 3, 25
#: The degrees of freedom of the proposal, whose tails must outlast the posterior's.
TAILS = 8
#: The share of steps that jump anywhere, and not along a difference of two walkers.
INDEPENDENT_SHARE = 0.7


def sample_match(match: Match, n_samples: int, seed: int) -> NDArray:
    """Give ``(steps, walkers, 10)`` coefficients from the posterior of a match."""
    problem, objective = match._problem, match.objective
    constraint, bounds = problem.constraint, problem.model.bounds
    mode, hessian, _ = match._curvature

    def log_density(parameters: NDArray) -> float:
        coefficients = constraint.coefficients(parameters)
        if bounds is not None and (coefficients.clip(*bounds.T) != coefficients).any():
            return -math.inf
        return -objective._value(objective._likelihood.trial(coefficients))

    if bounds is not None:
        chain = jacobian(constraint, mode)
        hessian = hessian + chain.T * (12 / np.ptp(bounds, axis=1) ** 2) @ chain
    chains = sample(log_density, mode, np.linalg.inv(hessian), n_samples, seed)
    return constraint.coefficients(chains.reshape(-1, len(mode))).reshape(
        len(chains), -1, 10
    )


def sample(
    log_density: Callable[[NDArray], float],
    mode: NDArray,
    covariance: NDArray,
    n_samples: int,
    seed: int,
) -> NDArray:
    """Give ``(steps, walkers, d)`` samples, from a guess at the density's covariance.

    Most proposals come from a Student distribution fitted during warm-up, which makes
    nearly independent samples of a density with one mode. Differential moves between
    the walkers keep the chains mixing where it fits badly.
    """
    import emcee

    random = np.random.RandomState(seed)
    walkers = _scatter(log_density, _Student(mode, covariance), random)
    state = emcee.State(walkers, random_state=random.get_state())
    centre, steps = mode, max(math.ceil(n_samples / N_WALKERS), 4)
    for length in (*[WARM_UP_STEPS] * WARM_UP_ROUNDS, steps):
        moves = [
            (
                emcee.moves.MHMove(_Student(centre, covariance).propose),
                INDEPENDENT_SHARE,
            ),
            (emcee.moves.DEMove(), 1 - INDEPENDENT_SHARE),
        ]
        sampler = emcee.EnsembleSampler(N_WALKERS, len(mode), log_density, moves=moves)
        state = sampler.run_mcmc(state, length, skip_initial_state_check=True)
        visited = sampler.get_chain(flat=True, discard=length // 4)
        centre, covariance = (
            visited.mean(axis=0),
            0.8 * np.cov(visited.T) + 0.2 * covariance,
        )
    return sampler.get_chain()


class _Student:
    """A multivariate Student distribution."""

    def __init__(self, centre: NDArray, covariance: NDArray) -> None:
        scales = np.sqrt(np.abs(covariance.diagonal()))
        values, vectors = np.linalg.eigh(covariance / np.outer(scales, scales))
        self.centre = centre
        self.root = scales[:, None] * vectors * np.sqrt(values.clip(min=1e-12))

    def draw(self, n: int, random: Any) -> NDArray:
        spread = np.sqrt(TAILS / random.chisquare(TAILS, (n, 1)))
        return (
            self.centre
            + spread * random.normal(size=(n, len(self.centre))) @ self.root.T
        )

    def propose(self, walkers: NDArray, random: Any) -> tuple[NDArray, NDArray]:
        """Give new places, and the log of Hastings's correction for going there."""
        places = self.draw(len(walkers), random)
        return places, self._log_density(walkers) - self._log_density(places)

    def _log_density(self, points: NDArray) -> NDArray:
        squares = np.square(np.linalg.solve(self.root, (points - self.centre).T)).sum(
            axis=0
        )
        return -(TAILS + len(self.centre)) / 2 * np.log1p(squares / TAILS)


def _scatter(
    log_density: Callable[[NDArray], float], guess: _Student, random: Any
) -> NDArray:
    """Draw walkers from the guess, closer to its centre wherever it overshoots."""
    least = log_density(guess.centre) - 5 * len(guess.centre)
    walkers: list[NDArray] = []
    for attempt in range(100 * N_WALKERS):
        shrinkage = 0.5 ** (attempt // (2 * N_WALKERS) / 2)
        place = guess.centre + shrinkage * (guess.draw(1, random)[0] - guess.centre)
        if log_density(place) > least:
            walkers.append(place)
        if len(walkers) == N_WALKERS:
            return np.array(walkers)
    raise ValueError(
        "bounds leave no room to sample around the best match; widen them."
    )
