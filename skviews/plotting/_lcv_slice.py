"""The likelihood, the prior and the posterior along one coefficient."""

from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from skviews.lcv import COEFFICIENT_NAMES
from skviews.plotting._lcv_estimator import final_classifier_for_one

#: An odd number, so that the middle one is the match itself.
N_POINTS = 201


class ObjectiveSliceDisplay:
    """The two terms of equation 3, and their sum, as one coefficient varies.

    Parameters
    ----------
    values : array-like of shape (n,)
        The values of the coefficient.
    likelihood, prior : array-like of shape (n,)
        The negative log likelihood and the negative log prior at each.
    coefficient : str, default="a2"
        Its name.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The plot.
    figure_ : matplotlib.figure.Figure
        Its figure.
    lines_ : list of matplotlib.lines.Line2D
        The likelihood, the prior and the posterior.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chairs
    >>> from skviews.plotting import ObjectiveSliceDisplay
    >>> views = make_chairs(1, 30, size=64, renderer="software")
    >>> model = LCVTemplateClassifier().fit(views.images[1:], views.target[1:])
    >>> len(ObjectiveSliceDisplay.from_estimator(model, views.images[0]).lines_)
    3
    """

    def __init__(
        self,
        values: ArrayLike,
        likelihood: ArrayLike,
        prior: ArrayLike,
        coefficient: str = "a2",
    ) -> None:
        self.values, self.coefficient = np.asarray(values), coefficient
        self.likelihood, self.prior = np.asarray(likelihood), np.asarray(prior)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        image: ArrayLike,
        label: Any = None,
        *,
        coefficient: str = "a2",
        reach: float = 1.0,
        ax: Any = None,
    ) -> Self:
        """Vary one coefficient by up to `reach` about the best match, the rest held.

        `estimator` is a fitted `LCVTemplateClassifier`, or a Pipeline or search that
        ends in one.
        """
        if coefficient not in COEFFICIENT_NAMES:
            raise ValueError(
                f"coefficient must be one of a0..a4, b0..b4; got {coefficient!r}."
            )
        index = COEFFICIENT_NAMES.index(coefficient)
        classifier, image = final_classifier_for_one(estimator, image)
        match = classifier.match(image, label)
        points = np.tile(match.coefficients, (N_POINTS, 1))
        points[:, index] += np.linspace(-reach, reach, len(points))
        likelihood = [match.objective.neg_log_likelihood(point) for point in points]
        prior = [match.objective.neg_log_prior(point) for point in points]
        return cls(points[:, index], likelihood, prior, coefficient).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        if ax is None:
            _, ax = plt.subplots(layout="constrained")
        curves = np.column_stack(
            [self.likelihood, self.prior, self.likelihood + self.prior]
        )
        self.lines_ = ax.plot(
            self.values, curves, label=["Likelihood", "Prior", "Posterior"]
        )
        ax.set(xlabel=self.coefficient, ylabel="Negative log probability")
        ax.legend()
        self.ax_, self.figure_ = ax, ax.figure
        return self
