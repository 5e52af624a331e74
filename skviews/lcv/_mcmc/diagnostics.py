"""Whether ``(steps, chains, variables)`` Markov chains have mixed.

Both measures follow Gelman et al., Bayesian Data Analysis, and cut each chain in two so
that a drift counts as disagreement.
"""

import numpy as np
from numpy.typing import NDArray


def split_r_hat(chains: NDArray) -> NDArray:
    """Give the factor by which each variable's spread might shrink in longer chains."""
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
    half = len(chains) // 2
    return np.concatenate([chains[:half], chains[-half:]], axis=1)


def _variances(chains: NDArray) -> tuple[NDArray, NDArray]:
    """Give the variance within a chain, and the estimate of that over all."""
    within = chains.var(axis=0, ddof=1).mean(axis=0) + 1e-100
    between = chains.mean(axis=0).var(axis=0, ddof=1)
    return within, within * (1 - 1 / len(chains)) + between
