"""A scene, with the objects that were found in it."""

import math
from collections.abc import Sequence
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle

from skviews.plotting._estimators import final_recognizer
from skviews.plotting._photo import add_caption, show_photo
from skviews.plotting._text import viewpoint_text


class DetectionDisplay:
    """A scene with the outline, box, name, score and viewpoint of each detection.

    Parameters
    ----------
    scene : array-like of shape (h, w) or (h, w, c), or path
        The picture.
    detections : sequence of Detection
        What :meth:`~skviews.ViewRecognizer.locate` found in it.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The scene, whose coordinates are those of the boxes.
    figure_ : matplotlib.figure.Figure
        Its figure.
    boxes_, captions_ : list of matplotlib.artist.Artist
        The rectangle and the text of each detection.

    Examples
    --------
    >>> from skviews import ViewRecognizer
    >>> from skviews.datasets import make_chairs, make_scenes
    >>> from skviews.plotting import DetectionDisplay
    >>> views = make_chairs(1, 20, size=128, renderer="software")
    >>> model = ViewRecognizer().fit(views.images, views.target, views.viewpoints)
    >>> scenes = make_scenes(views, 1, n_objects=1, n_distractors=0, random_state=0)
    >>> len(DetectionDisplay.from_estimator(model, scenes.images[0]).boxes_)
    1
    """

    def __init__(self, scene: Any, detections: Sequence[Any]) -> None:
        self.scene = scene
        self.detections = detections

    @classmethod
    def from_estimator(
        cls, estimator: Any, scene: Any, *, ax: Any = None, **options: Any
    ) -> Self:
        """Draw what a fitted recogniser's `locate` finds, given `options`.

        It may be the end of a Pipeline or search.
        """
        model, (scene,) = final_recognizer(estimator, [scene])
        return cls(scene, model.locate(scene, **options)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        if ax is None:
            _, ax = plt.subplots(layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        show_photo(ax, self.scene, "scene", corner=0)
        self.boxes_: list[Any] = []
        self.captions_: list[Any] = []
        for index, detection in enumerate(self.detections):
            self._draw(detection, f"C{index % 10}")
        if not len(self.detections):
            add_caption(ax, 0, 0, "no known object found", "0.3")
        return self

    def _draw(self, detection: Any, colour: str) -> None:
        x0, y0, x1, y1 = detection.box
        mask = np.pad(detection.mask[y0:y1, x0:x1], 1)
        if mask.any():
            x, y = np.arange(x0, x1 + 2) - 0.5, np.arange(y0, y1 + 2) - 0.5
            self.ax_.contour(x, y, mask, [0.5], colors=colour, linewidths=1)
        box = Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color=colour, ls="--")
        self.boxes_.append(self.ax_.add_patch(box))
        caption = f"{detection.label} (score {detection.score:.2f})"
        if not math.isnan(detection.azimuth):
            angles = detection.azimuth, detection.elevation, detection.roll
            caption += "\n" + viewpoint_text(*angles)
        self.captions_.append(add_caption(self.ax_, x0, y0, caption, colour))
