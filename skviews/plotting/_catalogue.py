"""What a recogniser has learnt of each object."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skviews.plotting._estimators import final_recognizer
from skviews.plotting._panels import PanelGrid
from skviews.plotting._text import viewpoint_text

#: The side of a panel in inches, and the most panels in a row.
SIDE, ROW = 1.3, 8
#: The objects share so many panels, but each may fill a row.
MAX_PANELS = 200
#: The azimuth and elevation from which a mesh is drawn.
MESH_VIEWPOINTS = [[35, 30], [215, -30]]


class CatalogueDisplay:
    """Rows of the cut-outs and meshes that a recogniser keeps of its objects.

    A chequerboard shows through where there is no object, so a part that was cut away
    is plain to see.

    Parameters
    ----------
    objects : dict
        For each name, a dict from a caption to a picture of shape (h, w, c).

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
        The figure.
    axes_ : dict of list of matplotlib.axes.Axes
        For each name, the axes of its pictures.

    Examples
    --------
    >>> from skviews import ViewRecognizer
    >>> from skviews.datasets import make_chairs
    >>> from skviews.plotting import CatalogueDisplay
    >>> chairs = make_chairs(2, 3, size=64, renderer="software")
    >>> model = ViewRecognizer().fit(chairs.images, chairs.target)
    >>> [len(row) for row in CatalogueDisplay.from_estimator(model).axes_.values()]
    [3, 3]
    """

    def __init__(self, objects: Mapping[Any, Mapping[str, NDArray]]) -> None:
        self.objects = objects

    @classmethod
    def from_estimator(cls, estimator: Any, labels: Iterable | None = None) -> Self:
        """Draw some objects, or all, of a fitted :class:`~skviews.ViewRecognizer`.

        It may be the end of a Pipeline or search. Of an object with more photos than
        there is room for, evenly spaced ones are drawn.
        """
        model, _ = final_recognizer(estimator)
        names = model.classes_.tolist()
        if labels is not None:
            wanted = model._catalogue.check_present(labels)
            names = [name for name in names if name in wanted]
        if not names:
            raise ValueError("labels is empty, so there is nothing to draw.")
        room = ROW * max(MAX_PANELS // ROW // len(names), 1)
        objects = {}
        for name in names:
            renders = _renders(model, name) if name in model.symmetries_ else {}
            photos = _spaced(model._stored_pictures(name), room - len(renders))
            objects[name] = renders | photos
        return cls(objects).plot()

    def plot(self) -> Self:
        """Draw on a new figure. Few pictures of many objects stand side by side."""
        widest = min(max(map(len, self.objects.values())), ROW)
        across = min(ROW // widest, len(self.objects))
        heights = [-(-len(own) // ROW) for own in self.objects.values()]
        starts = np.cumsum([0, *heights])
        grid = PanelGrid(-(-starts[-1] // across), across * widest, SIDE, 1, 1)
        self.figure_, self.axes_ = grid.figure, {}
        for start, (name, pictures) in zip(starts, self.objects.items(), strict=False):
            row, column = start // across, start % across * widest
            self.axes_[name] = [
                grid.add(row + i // ROW, column + i % ROW, image, str(name), caption)
                for i, (caption, image) in enumerate(pictures.items())
            ]
        return self


def _spaced(photos: Sequence[NDArray], room: int) -> dict[str, NDArray]:
    n = len(photos)
    chosen = np.linspace(0, n - 1, min(n, room)).round().astype(int)
    return {f"photo {i + 1} of {n}": photos[i] for i in chosen}


def _renders(model: Any, name: Any) -> dict[str, NDArray]:
    from skviews.datasets import render_views  # Photos alone need no trimesh.

    catalogue = model._catalogue.meshes
    mesh = catalogue.objects[name].model.to_mesh()
    mesh.vertices = mesh.vertices @ catalogue.sampling.upright.T
    views = render_views(mesh, MESH_VIEWPOINTS, 128, "software", color="mesh")
    return {
        f"mesh, {viewpoint_text(*viewpoint)}": np.dstack(
            [
                np.broadcast_to(np.atleast_3d(image), (*mask.shape, 3)),
                mask * np.uint8(255),
            ]
        )
        for viewpoint, image, mask in zip(
            MESH_VIEWPOINTS, views.images, views.masks, strict=True
        )
    }
