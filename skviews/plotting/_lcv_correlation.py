"""A heat map of how well each object explains each picture."""

from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from skviews.plotting._lcv_estimator import final_classifier
from skviews.plotting._text import name_ticks


class CorrelationDisplay:
    """The correlation of each model's best synthesis with each picture.

    Parameters
    ----------
    correlation : array-like of shape (n_pictures, n_models)
        From :meth:`LCVTemplateClassifier.correlation`.
    model_labels, picture_labels : array-like, default=None
        The names along the two axes; by default, numbers from 0.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The heat map, with a row for each model and a dot on each picture's best.
    figure_ : matplotlib.figure.Figure
        Its figure.
    image_ : matplotlib.image.AxesImage
        The cells.

    Examples
    --------
    >>> from skviews.plotting import CorrelationDisplay
    >>> display = CorrelationDisplay([[0.98, 0.6]], ["cup", "duck"]).plot()
    >>> display.image_.get_array().shape
    (2, 1)
    """

    def __init__(
        self,
        correlation: ArrayLike,
        model_labels: ArrayLike | None = None,
        picture_labels: ArrayLike | None = None,
    ) -> None:
        self.correlation = np.asarray(correlation)
        self.model_labels, self.picture_labels = model_labels, picture_labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        ax: Any = None,
    ) -> Self:
        """Match every object against the pictures `X`, which `y` names.

        `estimator` is a fitted `LCVTemplateClassifier`, or a Pipeline or search that
        ends in one.
        """
        classifier, X = final_classifier(estimator, X)
        return cls(classifier.correlation(X), classifier.classes_, y).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        if ax is None:
            _, ax = plt.subplots(layout="constrained")
        n_pictures, n_models = self.correlation.shape
        self.image_ = ax.imshow(self.correlation.T, vmax=1)
        best = self.correlation.argmax(axis=1)
        ax.scatter(range(n_pictures), best, s=8, c="black", label="Best model")
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
        name_ticks(ax.xaxis, n_pictures, self.picture_labels)
        name_ticks(ax.yaxis, n_models, self.model_labels)
        ax.tick_params(axis="x", labelrotation=90)
        ax.set(xlabel="Picture", ylabel="Model")
        ax.figure.colorbar(self.image_, ax=ax, label="Correlation")
        self.ax_, self.figure_ = ax, ax.figure
        return self
