"""Optimisers compared over repeated runs."""

from collections.abc import Mapping
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews.plotting._text import name_ticks

#: The share of the room between two objects that their bars fill.
BARS_WIDTH = 0.8


class OptimizerComparisonDisplay:
    """Each optimiser's mean correlation for each object, and its share of successes.

    Parameters
    ----------
    runs : dict of str to array-like of shape (n_runs, n_objects)
        The correlation that each run of each optimiser reached.
    labels : array-like of shape (n_objects,), default=None
        The objects' names.
    truth : array-like of shape (n_objects,), default=None
        The best correlation known for each; by default, the best of any run.
    threshold : float, default=0.95
        A run succeeds if it reaches this share of the truth.

    Attributes
    ----------
    success_rates : dict of str to ndarray of shape (n_objects,)
        The share of each optimiser's runs that succeeded.
    axes_ : ndarray of 2 matplotlib.axes.Axes
        The correlations and the successes.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from skviews.plotting import OptimizerComparisonDisplay
    >>> runs = {"de": [[0.98], [0.97]], "simplex": [[0.98], [0.7]]}
    >>> OptimizerComparisonDisplay(runs).plot().success_rates["simplex"]
    array([0.5])
    """

    def __init__(
        self,
        runs: Mapping[str, ArrayLike],
        labels: ArrayLike | None = None,
        *,
        truth: ArrayLike | None = None,
        threshold: float = 0.95,
    ) -> None:
        self.runs = {name: np.asarray(values) for name, values in runs.items()}
        best = np.vstack(list(self.runs.values())).max(axis=0)
        self.truth = best if truth is None else np.asarray(truth)
        self.labels, self.threshold = labels, threshold

    @property
    def success_rates(self) -> dict[str, NDArray]:
        least = self.threshold * self.truth
        return {name: (runs >= least).mean(axis=0) for name, runs in self.runs.items()}

    def plot(self, axes: Any = None) -> Self:
        """Draw on two `axes`, or on a new figure."""
        if axes is None:
            _, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
        places, width = np.arange(len(self.truth)), BARS_WIDTH / len(self.runs)
        for index, (name, rates) in enumerate(self.success_rates.items()):
            shifted = places + width * (index + 0.5) - BARS_WIDTH / 2
            axes[0].plot(shifted, self.runs[name].mean(axis=0), "o", label=name)
            axes[1].bar(shifted, 100 * rates, width, label=name)
        names = (
            "Mean correlation",
            f"Runs that reach {self.threshold:.0%} of the best (%)",
        )
        for ax, name in zip(axes, names, strict=True):
            name_ticks(ax.xaxis, len(places), self.labels)
            ax.set(xlabel="Model", ylabel=name)
            legend = ax.legend(
                loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False
            )
            plt.setp(legend.get_texts(), parse_math=False)
        self.axes_, self.figure_ = np.asarray(axes), axes[0].figure
        return self
