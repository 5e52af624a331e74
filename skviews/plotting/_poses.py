"""A photo, with meshes drawn over it in their poses."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike, NDArray
from trimesh import Trimesh

from skviews._io.mesh_checks import Meshes, check_mesh
from skviews.geometry import Camera, check_camera, check_poses, transform_points
from skviews.plotting._estimators import final_recognizer
from skviews.plotting._photo import add_caption, show_photo
from skviews.plotting._visible_edges import visible_edges

#: The colours of the x, y and z axes, and of the objects, which avoid those.
AXIS_COLOURS = ("red", "lime", "dodgerblue")
COLOURS = ("darkorange", "magenta", "darkturquoise", "mediumpurple", "olive", "hotpink")
#: The length of an axis, as a share of the mesh's longest side.
AXIS_LENGTH = 0.5


class PoseDisplay:
    """A photo with the visible edges, the axes and the name of each posed mesh.

    The axes start at the mesh's own origin: x is red, y green and z blue.

    Parameters
    ----------
    image : array-like of shape (h, w) or (h, w, c), or path
        The picture.
    meshes : trimesh.Trimesh, or a list or dict of them
        One mesh for all poses, or one for each; or a dict in which `labels` are keys.
    poses : array-like of shape (n, 4, 4) or (4, 4)
        From each mesh's frame to the camera's.
    camera : skviews.geometry.Camera or array-like of shape (3, 3)
        The picture's camera.
    labels : sequence of length n, optional
        The name of the object in each pose. By default, the keys of a dict of meshes.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The photo, in which (0, 0) is the centre of the top-left pixel.
    figure_ : matplotlib.figure.Figure
        Its figure.
    edges_, axes_ : list of matplotlib.collections.LineCollection
        The edges and the three axes of each pose.
    captions_ : list of matplotlib.text.Text
        The names of the objects that show.

    Examples
    --------
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> from skviews.plotting import PoseDisplay
    >>> meshes = make_chair_meshes(1)
    >>> views = render_views(meshes, [[30, 20]], renderer="software")
    >>> display = PoseDisplay(views.images[0], meshes, views.poses, views.camera).plot()
    >>> len(display.edges_)
    1
    """

    def __init__(
        self,
        image: Any,
        meshes: Meshes,
        poses: ArrayLike,
        camera: Camera | ArrayLike,
        labels: Sequence[Any] | None = None,
    ) -> None:
        self.image = image
        self.meshes = meshes
        self.poses = poses
        self.camera = camera
        self.labels = labels

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        image: Any,
        *,
        camera: Camera | ArrayLike | None = None,
        distance: tuple[float, float] | None = None,
        ax: Any = None,
    ) -> Self:
        """Draw the poses that a recogniser, fitted on meshes, finds in one picture.

        It may be the end of a Pipeline or search. `camera` and `distance` are those of
        its `predict_pose`.
        """
        estimator, (image,) = final_recognizer(estimator, [image])
        labels, poses, used = estimator._fitted_poses(image, camera, distance)
        for label in labels:
            if label not in estimator.meshes_:
                raise ValueError(
                    f"The picture shows {str(label)!r}, which has no mesh and so no "
                    "pose to draw. Give the recogniser its mesh with fit(meshes=...)."
                )
        return cls(image, estimator.meshes_, poses, used, labels).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        camera = check_camera(self.camera)
        poses = check_poses(self.poses if np.size(self.poses) else np.empty((0, 4, 4)))
        meshes, labels = self._objects(len(poses))
        if ax is None:
            _, ax = plt.subplots(layout="constrained")
        self.ax_, self.figure_ = ax, ax.figure
        shape = show_photo(ax, self.image, "image", corner=-0.5)
        points = list(map(transform_points, poses, [mesh.vertices for mesh in meshes]))
        faces = [np.asarray(mesh.faces) for mesh in meshes]
        self.edges_: list[LineCollection] = []
        self.axes_: list[LineCollection] = []
        self.captions_: list[Any] = []
        for index, edges in enumerate(visible_edges(points, faces, camera, shape)):
            colour = COLOURS[index % len(COLOURS)]
            axes = _project_axes(meshes[index], poses[index], camera)
            self.edges_.append(self._add_lines(edges, colour, 0.8))
            self.axes_.append(self._add_lines(axes, AXIS_COLOURS, 1.5))
            for name, tip, c in zip("xyz", axes[:, 1], AXIS_COLOURS, strict=True):
                ax.annotate(name, tip, color=c, size="x-small", weight="bold")
            if labels is not None and len(edges):
                x, y = edges[edges[:, 0, 1].argmin(), 0]  # The highest point.
                self.captions_.append(add_caption(ax, x, y, str(labels[index]), colour))
        return self

    def _objects(self, count: int) -> tuple[list[Trimesh], Sequence[Any] | None]:
        """Give the mesh and the label of each pose."""
        given: Any = self.meshes
        labels = [self.labels] if isinstance(self.labels, str) else self.labels
        if isinstance(given, Mapping):
            labels = list(given) if labels is None else labels
            if missing := [label for label in labels if label not in given]:
                raise ValueError(f"meshes has no entry for {str(missing[0])!r}.")
            meshes = [given[label] for label in labels]
        else:
            meshes = list(given) if isinstance(given, list | tuple) else [given] * count
        for name, entries in ("labels", labels), ("meshes", meshes):
            if entries is not None and len(entries) != count:
                raise ValueError(
                    f"{name} has {len(entries)} entries for {count} poses."
                )
        for index, mesh in enumerate(meshes):
            check_mesh(mesh, f"The mesh of pose {index}")
        return meshes, labels

    def _add_lines(self, segments: Any, colours: Any, width: float) -> LineCollection:
        lines = LineCollection(segments, colors=colours, lw=width, capstyle="round")
        lines.set_snap(False)
        return self.ax_.add_collection(lines, autolim=False)


def _project_axes(mesh: Trimesh, pose: NDArray, camera: Camera) -> NDArray:
    """Give the ``(3, 2, 2)`` pixels at which a mesh's axes start and end."""
    tips = AXIS_LENGTH * mesh.extents.max() * np.eye(3)
    ends = transform_points(pose, np.stack([0 * tips, tips], axis=1))
    return camera.project(ends)
