"""The shape of the posterior, coefficient by coefficient."""

from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from skviews.lcv import LCVTemplateClassifier, Posterior


class PosteriorDisplay:
    """A histogram of each coefficient, with the centres of the k-means clusters.

    Parameters
    ----------
    posterior : Posterior
        From :meth:`LCVTemplateClassifier.sample_posterior`.

    Attributes
    ----------
    axes_ : ndarray of shape (2, 5) of matplotlib.axes.Axes
        a0..a4 above, b0..b4 below. The solid line is the best match.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chairs
    >>> from skviews.plotting import PosteriorDisplay
    >>> views = make_chairs(1, 30, size=64, renderer="software")
    >>> model = LCVTemplateClassifier().fit(views.images[1:], views.target[1:])
    >>> display = PosteriorDisplay.from_estimator(model, views.images[0], n_samples=500)
    >>> display.axes_.shape
    (2, 5)
    """

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior

    @classmethod
    def from_estimator(
        cls,
        estimator: LCVTemplateClassifier,
        image: ArrayLike,
        label: Any = None,
        *,
        n_samples: int = 10_000,
        axes: Any = None,
    ) -> Self:
        """Sample the posterior of an object, by default the best, for `image`."""
        return cls(estimator.sample_posterior(image, label, n_samples)).plot(axes)

    def plot(self, axes: Any = None) -> Self:
        """Draw on ten `axes`, or on a new figure."""
        if axes is None:
            _, axes = plt.subplots(2, 5, figsize=(13, 5), layout="constrained")
        self.axes_ = np.reshape(axes, (2, 5))
        summary = self.posterior.summary()
        for i, ax in enumerate(self.axes_.flat):
            ax.hist(self.posterior.samples[:, i], bins=40, color="0.7")
            ax.axvline(self.posterior.match.coefficients[i], color="black")
            for centre in summary.cluster_centers[:, i]:
                ax.axvline(centre, color="tab:red", linestyle=":")
            shape = (
                f"skew {summary.skewness[i]:.2f}, kurtosis {summary.kurtosis[i]:.2f}"
            )
            ax.set(title=summary.name[i], xlabel=shape, yticks=[])
        self.figure_ = ax.figure
        return self
