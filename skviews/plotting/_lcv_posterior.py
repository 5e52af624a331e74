"""The shape of the posterior, coefficient by coefficient."""

from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from skviews.lcv import Posterior
from skviews.plotting._lcv_estimator import final_classifier_for_one


class PosteriorDisplay:
    """A histogram of each coefficient, with the centres of the k-means clusters.

    Parameters
    ----------
    posterior : Posterior
        From :meth:`LCVTemplateClassifier.sample_posterior`.

    Attributes
    ----------
    axes_ : ndarray of shape (2, 5) of matplotlib.axes.Axes
        a0..a4 above, b0..b4 below.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chairs
    >>> from skviews.plotting import PosteriorDisplay
    >>> views = make_chairs(1, 60, size=32, renderer="software")
    >>> model = LCVTemplateClassifier().fit(views.images[1:], views.target[1:])
    >>> PosteriorDisplay.from_estimator(model, views.images[0]).axes_.shape
    (2, 5)
    """

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        image: ArrayLike,
        label: Any = None,
        *,
        n_samples: int = 10_000,
        axes: Any = None,
    ) -> Self:
        """Sample the posterior of an object, by default the best, for `image`.

        `estimator` is a fitted `LCVTemplateClassifier`, or a Pipeline or search that
        ends in one.
        """
        classifier, image = final_classifier_for_one(estimator, image)
        return cls(classifier.sample_posterior(image, label, n_samples)).plot(axes)

    def plot(self, axes: Any = None) -> Self:
        """Draw on ten `axes`, or on a new figure."""
        if axes is None:
            _, axes = plt.subplots(2, 5, figsize=(13, 5), layout="constrained")
        self.axes_ = np.reshape(axes, (2, 5))
        summary = self.posterior.summary()
        for i, ax in enumerate(self.axes_.flat):
            ax.hist(self.posterior.samples[:, i], 40, color="0.7", label="Samples")
            best = self.posterior.match.coefficients[i]
            ax.axvline(best, color="black", label="Best match")
            ax.vlines(
                summary.cluster_centers[:, i],
                ymin=0,
                ymax=1,
                transform=ax.get_xaxis_transform(),
                color="tab:red",
                linestyle=":",
                label="Cluster centres",
            )
            shape = (
                f"skew {summary.skewness[i]:.2f}, kurtosis {summary.kurtosis[i]:.2f}"
            )
            unit = "Pixels" if i % 5 == 0 else "Value"
            ax.set(title=summary.name[i], xlabel=f"{unit}\n{shape}", yticks=[])
            ax.locator_params(axis="x", nbins=4)
        plt.setp(self.axes_[:, 0], ylabel="Samples")
        ax.figure.legend(
            *ax.get_legend_handles_labels(),
            loc="outside upper center",
            ncols=3,
            title=None if summary.converged else "The chains are too short to trust",
        )
        self.figure_ = ax.figure
        return self
