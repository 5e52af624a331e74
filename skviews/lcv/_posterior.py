"""Markov chain Monte Carlo samples of equation 3, and what they say of its shape."""

import math
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Bunch

from skviews.lcv._geometry import COEFFICIENT_NAMES, to_coefficients, viewpoint_of
from skviews.lcv._match import Match
from skviews.lcv._objective import evaluate, neg_log_posterior
from skviews.lcv._optimizers import curvature

N_WALKERS = 32
#: The rounds of warm-up and their steps. The proposal is fitted again after each.
WARM_UP_ROUNDS, WARM_UP_STEPS = 3, 25
#: The degrees of freedom of the proposal, whose tails must outlast the posterior's.
DEGREES_OF_FREEDOM = 8
#: The share of steps that use that proposal, and not a difference of two walkers.
INDEPENDENT_SHARE = 0.7
#: Gelman et al.'s rule for stopping: ten independent samples for each chain, and R-hat.
MIN_ESS, MAX_R_HAT = 10 * N_WALKERS, 1.1


class Posterior:
    """Markov chain Monte Carlo samples of equation 3, around one match.

    Get one from :meth:`LCVTemplateClassifier.sample_posterior`.

    Attributes
    ----------
    match : Match
        The most probable view, around which the chains started.
    samples : ndarray of shape (n_samples, 10)
        The coefficients a0..a4, b0..b4.
    ess : ndarray of shape (10,)
        The effective sample size of each coefficient.
    r_hat : ndarray of shape (10,)
        The split R-hat of each coefficient; near 1 if the chains agree.
    converged : bool
        Whether the chains are long enough to trust: every `ess` is 320 or more, and
        every `r_hat` below 1.1.
    viewpoints : ndarray of shape (n_samples, 2)
        The viewpoint of each sample; NaN if `fit` had none. Azimuths lie within 180
        degrees of the match's and do not wrap, so they may leave 0..360.

    References
    ----------
    Gelman, Carlin, Stern and Rubin, "Bayesian Data Analysis", for both diagnostics.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> chair = make_chair_meshes(1, random_state=0)
    >>> views = render_views(chair, [[20, 20], [40, 20], [30, 20]], 64, "software")
    >>> model = LCVTemplateClassifier().fit(views.images[:2], ["chair"] * 2)
    >>> posterior = model.sample_posterior(views.images[2], n_samples=3000)
    >>> posterior.samples.shape, posterior.converged
    ((3000, 10), True)
    """

    def __init__(self, match: Match, chains: NDArray, n_samples: int) -> None:
        self.match = match
        self.samples = chains.reshape(-1, 10)[-n_samples:]
        self.ess = effective_size(chains) * n_samples / chains[..., 0].size
        self.r_hat = split_r_hat(chains)
        self.converged = bool(
            self.ess.min() >= MIN_ESS and self.r_hat.max() < MAX_R_HAT
        )

    def __repr__(self) -> str:
        return (
            f"Posterior(label={self.match.label!r}, n_samples={len(self.samples)}, "
            f"least ess={self.ess.min():.0f}, largest r_hat={self.r_hat.max():.3f}, "
            f"converged={self.converged})"
        )

    @cached_property
    def viewpoints(self) -> NDArray:
        basis, centre = self.match.pair.basis, self.match.viewpoint[0]
        angles = np.array([viewpoint_of(basis, sample) for sample in self.samples])
        angles[:, 0] = centre + (angles[:, 0] - centre + 180) % 360 - 180
        return angles

    def summary(self, n_clusters: int = 3) -> Bunch:
        """Describe the shape of the posterior.

        Parameters
        ----------
        n_clusters : int, default=3
            The number of k-means clusters; the paper found three.

        Returns
        -------
        Bunch
            It prints as a table. For each of the ten coefficients: `name`, `mean`,
            `std`, the 90% interval from `low` to `high`, `skewness`, excess `kurtosis`,
            `ess` and `r_hat`. For each cluster of the standardised samples, largest
            first: `cluster_centers` and `cluster_shares`. Lastly, `converged`.
        """
        mean, std = self.samples.mean(axis=0), self.samples.std(axis=0)
        scores = (self.samples - mean) / np.where(std > 0, std, 1)
        n_clusters = min(n_clusters, len(np.unique(scores, axis=0)))
        seed = self.match.fit.problem.settings.seed
        clusters = KMeans(n_clusters, n_init=3, random_state=seed).fit(scores)
        shares = np.bincount(clusters.labels_, minlength=n_clusters) / len(scores)
        order = np.argsort(-shares)
        low, high = np.quantile(self.samples, [0.05, 0.95], axis=0)
        return Summary(
            name=np.array(COEFFICIENT_NAMES),
            mean=mean,
            std=std,
            low=low,
            high=high,
            skewness=np.mean(scores**3, axis=0),
            kurtosis=np.mean(scores**4, axis=0) - 3,
            ess=self.ess,
            r_hat=self.r_hat,
            cluster_centers=mean + std * clusters.cluster_centers_[order],
            cluster_shares=shares[order],
            converged=self.converged,
        )


class Summary(Bunch):
    """The fields of `Posterior.summary`, which print as a table."""

    def __repr__(self) -> str:
        digits = {"mean": 4, "std": 4, "low": 4, "high": 4, "skewness": 2}
        digits |= {"kurtosis": 2, "ess": 0, "r_hat": 3}
        lines = ["name" + "".join(f"{column:>10}" for column in digits)]
        for i, name in enumerate(self.name):
            cells = (f" {self[column][i]:9.{n}f}" for column, n in digits.items())
            lines.append(f"{name:<4}" + "".join(cells))
        shares = ", ".join(f"{share:.0%}" for share in self.cluster_shares)
        lines.append(f"90% of samples lie from low to high. Cluster shares: {shares}.")
        if not self.converged:
            lines.append("The chains are too short to trust: raise n_samples.")
        return "\n".join(lines)


def sample_match(match: Match, n_samples: int) -> Posterior:
    """Sample the posterior of a match, and warn if the chains are too short."""
    fit, problem = match.fit, match.fit.problem
    bounds = problem.settings.bounds
    mode, jacobian, hessian, _ = curvature(fit)

    def coefficients_at(parameters: NDArray) -> NDArray:
        return to_coefficients(problem.basis, problem.constraint, parameters)[0]

    def log_density(parameters: NDArray) -> float:
        coefficients = coefficients_at(parameters)
        if bounds is not None and (coefficients.clip(*bounds.T) != coefficients).any():
            return -math.inf
        trial = evaluate(fit.level, coefficients)
        return -neg_log_posterior(trial, problem.prior, fit.noise_std)

    if bounds is not None:  # Add the precision of a uniform distribution.
        hessian = hessian + jacobian * (12 / np.ptp(bounds, axis=1) ** 2) @ jacobian.T
    chains = sample(log_density, mode, hessian, n_samples, problem.settings.seed)
    chains = np.apply_along_axis(coefficients_at, 2, chains)
    posterior = Posterior(match, chains, n_samples)
    if not posterior.converged:
        warnings.warn(
            f"The chains are too short to trust: the least effective sample size is "
            f"{posterior.ess.min():.0f} and the largest R-hat "
            f"{posterior.r_hat.max():.2f}, where {MIN_ESS} and under {MAX_R_HAT} are "
            f"needed. Raise n_samples from {n_samples}.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return posterior


def sample(
    log_density: Callable[[NDArray], float],
    mode: NDArray,
    hessian: NDArray,
    n_samples: int,
    seed: int,
) -> NDArray:
    """Give ``(steps, walkers, d)`` samples, from a guess at the density's curvature.

    Most proposals come from a Student distribution fitted during warm-up, which gives
    nearly independent samples of a density with one mode. Differential moves between
    the walkers keep the chains mixing where it fits badly.
    """
    import emcee

    # The walkers move in coordinates in which the guess is a standard normal.
    scales = np.sqrt(np.abs(hessian.diagonal()))
    values, vectors = np.linalg.eigh(hessian / np.outer(scales, scales))
    root = (vectors / np.sqrt(values.clip(min=1e-9))).T / scales

    def whitened(point: NDArray) -> float:
        return log_density(mode + point @ root)

    random, size = np.random.RandomState(seed), len(mode)
    walkers = _start_walkers(whitened, size, random)
    state = emcee.State(walkers, random_state=random.get_state())
    centre, covariance = np.zeros(size), np.eye(size)
    steps = max(math.ceil(n_samples / N_WALKERS), 4)
    for length in (*[WARM_UP_STEPS] * WARM_UP_ROUNDS, steps):
        student = stats.multivariate_t(centre, covariance, DEGREES_OF_FREEDOM)
        moves = [
            (emcee.moves.MHMove(partial(_propose, student)), INDEPENDENT_SHARE),
            (emcee.moves.DEMove(), 1 - INDEPENDENT_SHARE),
        ]
        sampler = emcee.EnsembleSampler(N_WALKERS, size, whitened, moves=moves)
        state = sampler.run_mcmc(state, length, skip_initial_state_check=True)
        visited = sampler.get_chain(flat=True, discard=length // 4)
        centre = visited.mean(axis=0)
        covariance = 0.8 * np.cov(visited.T) + 0.2 * covariance
    return mode + sampler.get_chain() @ root


def _propose(student: Any, walkers: NDArray, random: Any) -> tuple[NDArray, NDArray]:
    """Give new places, and the log of the Hastings correction for going there."""
    places = student.rvs(len(walkers), random_state=random)
    return places, student.logpdf(walkers) - student.logpdf(places)


def _start_walkers(
    log_density: Callable[[NDArray], float], size: int, random: Any
) -> NDArray:
    """Draw walkers around the origin, ever closer to it if too few are probable."""
    least, walkers = log_density(np.zeros(size)) - 5 * size, []
    for attempt in range(100 * N_WALKERS):
        place = 0.5 ** (attempt // (2 * N_WALKERS) / 2) * random.normal(size=size)
        if log_density(place) > least:
            walkers.append(place)
        if len(walkers) == N_WALKERS:
            return np.array(walkers)
    raise ValueError(
        "bounds leave no room to sample around the best match; widen them."
    )


def split_r_hat(chains: NDArray) -> NDArray:
    """Give each variable's R-hat, from ``(steps, chains, variables)`` samples."""
    within, overall = _variances(_halves(chains))
    return np.sqrt(overall / within)


def effective_size(chains: NDArray) -> NDArray:
    """Give the number of independent samples that each variable's are worth."""
    halves = _halves(chains)
    steps, n_chains, _ = halves.shape
    spectrum = np.fft.rfft(halves - halves.mean(axis=0), 2 * steps, axis=0)
    covariance = (
        np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[:steps].mean(axis=1) / steps
    )
    within, overall = _variances(halves)
    correlation = 1 - (within - covariance) / overall
    # Geyer's rule: sum pairs of lags for as long as they stay positive and falling.
    pairs = correlation[: steps - 1 : 2] + correlation[1::2]
    time = 2 * np.minimum.accumulate(pairs.clip(min=0)).sum(axis=0) - 1
    return steps * n_chains / time.clip(min=1)


def _halves(chains: NDArray) -> NDArray:
    """Cut each chain in two, so that a drift counts as disagreement."""
    half = len(chains) // 2
    return np.concatenate([chains[:half], chains[-half:]], axis=1)


def _variances(chains: NDArray) -> tuple[NDArray, NDArray]:
    """Give the variance within a chain, and the estimate of that over all."""
    within = chains.var(axis=0, ddof=1).mean(axis=0) + 1e-100
    between = chains.mean(axis=0).var(axis=0, ddof=1)
    return within, within * (1 - 1 / len(chains)) + between
