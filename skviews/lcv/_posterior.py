"""Samples of the posterior, and what they say of its shape."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skviews.lcv._coefficients import COEFFICIENT_NAMES
from skviews.lcv._match import Match
from skviews.lcv._mcmc.diagnostics import effective_size, split_r_hat


class Posterior:
    """Markov chain Monte Carlo samples of equation 3.

    Get one from :meth:`LCVTemplateClassifier.sample_posterior`.

    Attributes
    ----------
    match : Match
        The most probable view, around which the chains started.
    samples : ndarray of shape (n_samples, 10)
        The coefficients a0..a4, b0..b4.
    ess : ndarray of shape (10,)
        The number of independent samples that each coefficient's are worth.
    r_hat : ndarray of shape (10,)
        The split R-hat of each coefficient; near 1 if the chains agree.
    viewpoints : ndarray of shape (n_samples, 2)
        The viewpoint of each sample; NaN if `fit` had none.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> chair = make_chair_meshes(1, random_state=0)
    >>> views = render_views(chair, [[20, 20], [40, 20], [30, 20]], 64, "software")
    >>> model = LCVTemplateClassifier().fit(views.images[:2], ["chair"] * 2)
    >>> posterior = model.sample_posterior(views.images[2], n_samples=2000)
    >>> posterior.samples.shape
    (2000, 10)
    >>> bool(posterior.summary().r_hat.max() < 1.1)
    True
    """

    def __init__(
        self, match: Match, chains: NDArray, n_samples: int, seed: int
    ) -> None:
        self.match, self._seed = match, seed
        self.samples = chains.reshape(-1, 10)[-n_samples:]
        self.ess = effective_size(chains) * n_samples / chains[..., 0].size
        self.r_hat = split_r_hat(chains)

    def __repr__(self) -> str:
        return (
            f"Posterior(label={self.match.label!r}, n_samples={len(self.samples)}, "
            f"least ess={self.ess.min():.0f}, largest r_hat={self.r_hat.max():.3f})"
        )

    @cached_property
    def viewpoints(self) -> NDArray:
        return np.array([self.match._viewpoint_of(sample) for sample in self.samples])

    def summary(self, n_clusters: int = 3) -> Bunch:
        """Describe the shape of the posterior.

        Parameters
        ----------
        n_clusters : int, default=3
            The number of k-means clusters; the paper found three.

        Returns
        -------
        Bunch
            For each of the ten coefficients: `name`, `mean`, `std`, the 90% interval
            from `low` to `high`, `skewness`, excess `kurtosis`, `ess` and `r_hat`.
            For each cluster of the standardised samples, largest first:
            `cluster_centers` and `cluster_shares`.
        """
        from sklearn.cluster import KMeans

        mean, std = self.samples.mean(axis=0), self.samples.std(axis=0)
        scores = (self.samples - mean) / np.where(std > 0, std, 1)
        n_clusters = min(n_clusters, len(np.unique(scores, axis=0)))
        clusters = KMeans(n_clusters, n_init=3, random_state=self._seed).fit(scores)
        shares = np.bincount(clusters.labels_, minlength=n_clusters) / len(scores)
        order = np.argsort(-shares)
        low, high = np.quantile(self.samples, [0.05, 0.95], axis=0)
        return Bunch(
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
        )
