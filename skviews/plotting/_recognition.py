"""Why a recogniser gave its answers."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import PurePath
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skviews._image.crop_stacks import open_fitted
from skviews._io.sources import as_list
from skviews.plotting._estimators import final_recognizer
from skviews.plotting._panels import PanelGrid
from skviews.plotting._text import viewpoint_text

#: The side of a panel in inches. More pictures than `LONGEST` stand in two columns.
SIDE, LONGEST = 1.8, 4


class RecognitionDisplay:
    """Each picture, its cut-out, the match in the pose found, and the runner-up.

    A match is the object's mesh, or else its most similar stored view. A chequerboard
    shows through where there is no object.

    Parameters
    ----------
    pictures, views : sequence of ndarray of shape (h, w, c)
        The pictures, and the match for each.
    names, captions : sequence of str
        The titles of the pictures and of the matches.
    cutouts, runners_up : sequence of ndarray of shape (h, w, c), default=None
        What was taken for the object in each picture, and the second best match.
    runner_up_captions : sequence of str, default=None
        The titles of `runners_up`.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    axes_ : ndarray of shape (n, 2)
        The axes of each picture and its match.
    cutout_axes_, runner_up_axes_ : list of matplotlib.axes.Axes
        Those of the other panels, if there are any.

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
        cutouts: Sequence[NDArray] | None = None,
        runners_up: Sequence[NDArray] | None = None,
        runner_up_captions: Sequence[str] | None = None,
    ) -> None:
        self.pictures = pictures
        self.views = views
        self.names = names
        self.captions = captions
        self.cutouts = cutouts
        self.runners_up = runners_up
        self.runner_up_captions = runner_up_captions

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, **options: Any) -> Self:
        """Ask a fitted :class:`~skviews.ViewRecognizer` about pictures or paths.

        It may be the end of a Pipeline or search. `options` are those of its
        `recognize`, such as `camera`.
        """
        model, X = final_recognizer(estimator, X)
        answers = model.recognize(X, **options)
        rows = [
            dict(zip(answers, row, strict=True))
            for row in zip(*answers.values(), strict=True)
        ]
        ranked = np.column_stack([answers.label, answers.runner_up])
        ranked = ranked[:, : len(model.classes_)].tolist()
        view = options.get("camera"), options.get("distance")
        cutouts, views, *rest = zip(*model._explain(X, ranked, *view), strict=True)
        pictures = as_list(open_fitted(model, X))
        return cls(
            list(pictures),
            views,
            names=list(map(_name, pictures.items, range(len(rows)))),
            captions=list(map(_caption, rows)),
            cutouts=cutouts,
            runners_up=rest[0] if rest else None,
            runner_up_captions=list(map(str, answers.runner_up)) if rest else None,
        ).plot()

    def plot(self) -> Self:
        """Draw on a new figure."""
        n = len(self.pictures)
        kinds = {
            "picture": (self.pictures, self.names),
            "cut-out": (self.cutouts, None),
            "match": (self.views, self.captions),
            "runner-up": (self.runners_up, self.runner_up_captions),
        }
        shown = {kind: each for kind, each in kinds.items() if each[0] is not None}
        across = 1 if n <= LONGEST else 2
        grid = PanelGrid(math.ceil(n / across), across * len(shown), SIDE, 3, 1)
        axes: dict[str, list] = {kind: [] for kind in kinds}
        for column, (kind, (images, titles)) in enumerate(shown.items()):
            titles = [""] * n if titles is None else titles
            for i, (image, title) in enumerate(zip(images, titles, strict=True)):  # type: ignore[arg-type]
                place = i // across, i % across * len(shown) + column
                axes[kind].append(grid.add(*place, image, title, kind))
        self.figure_ = grid.figure
        self.axes_ = np.column_stack([axes["picture"], axes["match"]])
        self.cutout_axes_, self.runner_up_axes_ = axes["cut-out"], axes["runner-up"]
        return self


def _name(source: Any, index: int) -> str:
    return (
        PurePath(source).name if isinstance(source, str | PathLike) else f"X[{index}]"
    )


def _caption(answer: dict[str, Any]) -> str:
    lines = [f"{answer['label']} ({answer['probability']:.0%})"]
    if not answer["known"]:
        lines = [
            f"unknown (score {answer['score']:.2f})",
            f"nearest: {answer['label']}",
        ]
    if not np.isnan(answer["azimuth"]):
        angles = answer["azimuth"], answer["elevation"], answer["roll"]
        lines.append(viewpoint_text(*angles))
    return "\n".join(lines)
