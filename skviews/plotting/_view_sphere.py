"""Viewpoints, and the errors made from them, on a map of the viewing sphere."""

from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length

from skviews._core.viewpoints import check_viewpoints


class ViewSphereDisplay:
    """The viewing sphere seen from above, with the misnamed views marked.

    The pole is in the middle, the front of the object at the bottom, and elevation
    falls evenly toward the rim.

    Parameters
    ----------
    viewpoints : array-like of shape (n, 2) or (n,)
        Azimuth and elevation in degrees.
    wrong : array-like of bool of shape (n,), default=None
        The views to mark as errors.

    Attributes
    ----------
    ax_ : matplotlib.projections.polar.PolarAxes
        The map.
    figure_ : matplotlib.figure.Figure
        Its figure.
    views_, errors_ : matplotlib.collections.PathCollection
        The dots of the other views, and the crosses of the wrong ones.

    Examples
    --------
    >>> from skviews.plotting import ViewSphereDisplay
    >>> display = ViewSphereDisplay.from_predictions(
    ...     ["cup", "cup"], ["cup", "mug"], viewpoints=[[0, 10], [90, 80]]
    ... )
    >>> len(display.errors_.get_offsets())
    1
    """

    def __init__(self, viewpoints: ArrayLike, wrong: ArrayLike | None = None) -> None:
        self.wrong = None if wrong is None else np.asarray(wrong, dtype=bool)
        count = None if self.wrong is None else len(self.wrong)
        self.viewpoints = check_viewpoints(viewpoints, count)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        viewpoints: ArrayLike,
        ax: Any = None,
    ) -> Self:
        """Mark the views whose predicted name is not the true one."""
        check_consistent_length(y_true, y_pred)
        wrong = np.asarray(y_true, dtype=object) != np.asarray(y_pred, dtype=object)
        return cls(viewpoints, wrong).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        viewpoints: ArrayLike,
        ax: Any = None,
    ) -> Self:
        """Mark the pictures of `X` that a fitted classifier misnames."""
        predicted = estimator.predict(X)
        return cls.from_predictions(y, predicted, viewpoints=viewpoints, ax=ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on polar axes `ax`, or on a new figure."""
        if ax is None:
            _, ax = plt.subplots(subplot_kw={"polar": True}, layout="constrained")
        azimuth, elevation = self.viewpoints.T
        points = np.column_stack([np.radians(azimuth), elevation])
        wrong = np.zeros(len(points), bool) if self.wrong is None else self.wrong
        size = np.clip(3000 / len(points), 3, 25)
        self.views_ = ax.scatter(*points[~wrong].T, s=size, c="0.6", clip_on=False)
        self.errors_ = ax.scatter(
            *points[wrong].T, s=30, c="tab:red", marker="x", clip_on=False
        )
        rim = -90 if elevation.min() < 0 else 0
        rings = range(60, rim, -30)
        ax.set_theta_zero_location("S")
        ax.set_ylim(90, rim)
        ax.set_yticks(rings, [f"{ring}°" for ring in rings])
        ax.set_xlabel("azimuth round the rim, elevation on the rings")
        if self.wrong is not None:
            names = [f"right ({(~wrong).sum()})", f"wrong ({wrong.sum()})"]
            place = {"loc": "upper left", "bbox_to_anchor": (0.95, 1.1)}
            ax.legend([self.views_, self.errors_], names, fontsize="small", **place)
        self.ax_, self.figure_ = ax, ax.figure
        return self
