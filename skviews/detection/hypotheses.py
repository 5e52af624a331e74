"""An object in a pose before a window: what is retrieved, refined and verified."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._rendering.edges import find_edges
from skviews._rendering.shapes import Buffers, render
from skviews.detection.windows import Window, zoomed
from skviews.pose.gauss_newton import N_PARAMETERS
from skviews.pose.meshes import MeshModel


@dataclass(eq=False)
class Hypothesis:
    """Each step of the path improves the fields in place."""

    #: The object's index in its catalogue, and its mesh.
    code: int
    model: MeshModel
    window: Window
    #: Of the model's shape, before the window's camera.
    pose: NDArray
    #: The window's own, unless no camera is known and the focal length is fitted too.
    intrinsics: NDArray
    #: Of its template with the window, and what the object's other poses add to that.
    similarity: float = 0.0
    other_poses: float = 0.0
    #: How well it explains the window, and that as a log likelihood.
    measures: NDArray = field(default_factory=lambda: np.empty(0))
    logit: float = -np.inf
    #: What it loses by lying outside the given distances, and gains by its colours.
    distance_odds: float = 0.0
    color_odds: float = 0.0
    #: About the parameters of the last step, for edges that are a pixel off.
    information: NDArray = field(default_factory=lambda: np.zeros((N_PARAMETERS,) * 2))

    @property
    def distance(self) -> float:
        """From the camera to the mesh's centre, in the mesh's units."""
        return float(np.linalg.norm(self.pose[:3, 3]) * self.model.radius)

    def buffers(self, zoom: float = 1) -> Buffers:
        """Rasterise it, at `zoom` times the window's pixels a side."""
        height, width = (int(side * zoom) for side in self.window.pixels.shape[:2])
        intrinsics = zoomed(self.intrinsics, zoom)
        return render(self.model.shape, self.pose, intrinsics, height, width)

    def render(self, zoom: float = 1) -> tuple[Buffers, NDArray]:
        """Give its buffers, and the edges in them."""
        buffers, intrinsics = self.buffers(zoom), zoomed(self.intrinsics, zoom)
        return buffers, find_edges(buffers, self.model.shape.colors, intrinsics)

    def refine(
        self, fit: Callable[..., NDArray], edges: NDArray, target: NDArray, *more: Any
    ) -> None:
        """Apply `fit_edges` or `fit_pixels`, to a target of any zoom."""
        zoom = len(target) / len(self.window.pixels)
        intrinsics = zoomed(self.intrinsics, zoom)
        is_calibrated = self.window.picture.is_calibrated
        self.information = fit(
            edges, self.pose, intrinsics, is_calibrated, target, *more
        )
        self.intrinsics = zoomed(intrinsics, 1 / zoom)
