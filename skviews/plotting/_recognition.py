"""Pictures beside the stored views that they resemble most."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import PurePath
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

from skviews._image.crop_stacks import open_fitted
from skviews._io.pictures import to_uint8
from skviews._io.sources import as_list
from skviews.plotting._text import viewpoint_text

PAIRS_IN_A_ROW = 4


class RecognitionDisplay:
    """Each picture, and beside it the most similar view of the object named.

    That is a stored view, or a mesh as it was found to lie.

    Parameters
    ----------
    pictures, views : sequence of ndarray of shape (h, w, c)
        The pictures, and the view for each.
    names, captions : sequence of str
        The titles of the pictures and of the views.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    axes_ : ndarray of shape (n, 2)
        The axes of each picture and its view.

    Examples
    --------
    >>> from skviews import ViewRecognizer
    >>> from skviews.datasets import make_chairs
    >>> from skviews.plotting import RecognitionDisplay
    >>> chairs = make_chairs(2, 8, size=64, renderer="software")
    >>> model = ViewRecognizer().fit(chairs.images, chairs.target)
    >>> RecognitionDisplay.from_estimator(model, chairs.images[:3]).axes_.shape
    (3, 2)
    """

    def __init__(
        self,
        pictures: Sequence[NDArray],
        views: Sequence[NDArray],
        *,
        names: Sequence[str],
        captions: Sequence[str],
    ) -> None:
        self.pictures = pictures
        self.views = views
        self.names = names
        self.captions = captions

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, **options: Any) -> Self:
        """Ask a fitted :class:`~skviews.ViewRecognizer` about pictures or paths.

        `options` are those of its `recognize`, such as `camera`.
        """
        answers = estimator.recognize(X, **options)
        rows = [
            dict(zip(answers, row, strict=True))
            for row in zip(*answers.values(), strict=True)
        ]
        pictures = open_fitted(estimator, X)
        return cls(
            list(pictures),
            [_view(estimator, row) for row in rows],
            names=[_file_name(source) for source in as_list(pictures).items],
            captions=[_caption(row) for row in rows],
        ).plot()

    def plot(self) -> Self:
        """Draw on a new figure."""
        n = len(self.pictures)
        across = min(n, PAIRS_IN_A_ROW)
        down = math.ceil(n / across)
        self.figure_, grid = plt.subplots(
            down, 2 * across, figsize=(3.6 * across, 2.4 * down), layout="constrained"
        )
        for ax in grid.flat:
            ax.set_axis_off()
        self.axes_ = grid.reshape(-1, 2)[:n]
        for axes, images, titles in zip(
            self.axes_.T,
            (self.pictures, self.views),
            (self.names, self.captions),
            strict=True,
        ):
            for ax, image, title in zip(axes, images, titles, strict=True):
                ax.imshow(to_uint8(image), cmap="gray", vmin=0, vmax=255)
                ax.set_title(title, fontsize="small", parse_math=False)
        return self


def _view(estimator: Any, answer: dict[str, Any]) -> NDArray:
    if answer["view"] >= 0:
        return estimator.views_.images[answer["view"]]
    from skviews.datasets import render_views  # Photos alone need no trimesh.
    from skviews.datasets._mesh_files import TO_Y_UP

    mesh = estimator.meshes_[answer["label"]].copy()
    mesh.vertices = mesh.vertices @ np.transpose(TO_Y_UP[estimator._settings.up])
    viewpoint, roll = [[answer["azimuth"], answer["elevation"]]], answer["roll"]
    return render_views(
        mesh, viewpoint, 192, "software", roll=roll, color="mesh"
    ).images[0]


def _file_name(source: Any) -> str:
    return PurePath(source).name if isinstance(source, str | PathLike) else ""


def _caption(answer: dict[str, Any]) -> str:
    lines = [f"{answer['label']} ({answer['probability']:.0%})"]
    if not answer["known"]:
        lines = [f"unknown; nearest: {answer['label']}"]
    if not np.isnan(answer["azimuth"]):
        lines.append(viewpoint_text(answer["azimuth"], answer["elevation"]))
    return "\n".join(lines)
