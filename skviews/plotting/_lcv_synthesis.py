"""Basis views with their landmarks, beside a target and its synthesis."""

from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from skviews._io.pictures import from_pillow, to_float
from skviews.lcv import Match
from skviews.lcv._checks import check_image
from skviews.plotting._lcv_estimator import final_classifier_for_one
from skviews.plotting._text import viewpoint_text


class SynthesisDisplay:
    """The two basis views with their landmarks and triangles, a target, and its match.

    Parameters
    ----------
    match : Match
        From :meth:`LCVTemplateClassifier.match`.
    target : array-like of shape (h, w) or (h, w, c)
        The picture that was matched.

    Attributes
    ----------
    axes_ : ndarray of 4 matplotlib.axes.Axes
        The first view, the second, the target and the synthesis.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from skviews import LCVTemplateClassifier
    >>> from skviews.datasets import make_chairs
    >>> from skviews.plotting import SynthesisDisplay
    >>> views = make_chairs(1, 30, size=64, renderer="software")
    >>> model = LCVTemplateClassifier().fit(views.images[1:], views.target[1:])
    >>> SynthesisDisplay.from_estimator(model, views.images[0]).axes_.shape
    (4,)
    """

    def __init__(self, match: Match, target: ArrayLike) -> None:
        self.match, self.target = match, np.asarray(from_pillow(target))

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        image: ArrayLike,
        label: Any = None,
        *,
        axes: Any = None,
    ) -> Self:
        """Match an object, by default the best, against `image`.

        `estimator` is a fitted `LCVTemplateClassifier`, or a Pipeline or search that
        ends in one.
        """
        classifier, image = final_classifier_for_one(estimator, image)
        return cls(classifier.match(image, label), image).plot(axes)

    def plot(self, axes: Any = None) -> Self:
        """Draw on four `axes`, or on a new figure."""
        if axes is None:
            _, axes = plt.subplots(1, 4, figsize=(10, 3.3), layout="constrained")
        match, pair = self.match, self.match.pair
        target = check_image(self.target, match.mask.shape)
        pictures = [*pair.images, target, match.image]
        titles = ["First view", "Second view", "Target", f"Synthesis of {match.label}"]
        captions = ["", "", "", f"correlation {match.correlation:.3f}"]
        if pair.viewpoints is not None:
            captions[:2] = (viewpoint_text(*each) for each in pair.viewpoints)
            captions[3] = f"{viewpoint_text(*match.viewpoint)}, {captions[3]}"
        panels = zip(axes, pictures, titles, captions, strict=True)
        for ax, picture, title, caption in panels:
            ax.imshow(to_float(picture).clip(0, 1), cmap="gray", vmin=0, vmax=1)
            ax.set_title(title, parse_math=False)
            ax.set(xlabel=caption, xticks=[], yticks=[], autoscale_on=False)
        for ax, vertices, landmarks in zip(
            axes[:2], pair.vertices, pair.landmarks, strict=True
        ):
            edges, _ = ax.triplot(*vertices.T, pair.triangles, color="tab:cyan", lw=0.3)
            dots = ax.scatter(*landmarks.T, s=2, color="tab:red", zorder=3)
        ax.figure.legend(
            [dots, edges], ["Landmarks", "Triangles"], loc="outside lower left", ncols=2
        )
        self.axes_, self.figure_ = np.asarray(axes), axes[0].figure
        return self
