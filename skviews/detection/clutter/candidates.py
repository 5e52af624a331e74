"""A candidate: a mesh in a pose in a scene, which each comparison moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._rendering import edges as columns
from skviews._rendering.shapes import render
from skviews.detection.clutter import views
from skviews.detection.clutter.alignment import target_map
from skviews.detection.clutter.comparison import (
    COARSE,
    FILL,
    FINE,
    VISIBLE,
    Comparison,
    compare,
    flow_constraints,
)
from skviews.detection.clutter.measures import measure
from skviews.detection.clutter.meshes import FindableMesh
from skviews.detection.clutter.scan import Proposal
from skviews.detection.clutter.scene import Scene
from skviews.detection.placement import Placement, silhouette, tilt_std
from skviews.geometry import make_poses, transform_points
from skviews.pose.gauss_newton import N_PARAMETERS, gauss_newton_step
from skviews.pose.refinement import fit_edges

#: No candidate comes nearer to the camera, in radii.
NEAREST = 1.3
#: So many edge points search so far along their normals, step by step, in pixels.
N_POINTS, REACHES = 200, np.array([2, 1.5, 1.5, 1, 1])
#: The viewpoint's uncertainty is that of edges which are this many pixels off.
EDGE_ERROR = 3.0


class Report(NamedTuple):
    """How an object lies, as in a `Detection`."""

    azimuth: float
    elevation: float
    roll: float
    viewpoint_std: float
    pose: NDArray


@dataclass(eq=False)
class Candidate:
    """A mesh before a virtual camera that is turned to face it."""

    scene: Scene
    proposal: Proposal
    mesh: FindableMesh
    #: From the virtual camera's axes to the real one's.
    rotation: NDArray
    #: Of the model's shape, in radii.
    pose: NDArray
    #: With no known camera, the perspective is fitted as if the focal length were this
    #: many times the assumed one.
    zoom: float = 1.0
    information: NDArray = field(default_factory=lambda: np.zeros((N_PARAMETERS,) * 2))
    #: Of the latest comparison: the window's RGBA, the synthetic view, and the
    #: homography from their pixels to the scene's.
    pixels: NDArray = field(init=False)
    view: NDArray = field(init=False)
    to_picture: NDArray = field(init=False)
    comparison: Comparison = field(init=False)
    #: Its `MEASURES`, or None if next to nothing of it is in the window.
    measures: NDArray | None = field(init=False, default=None)
    #: The log odds that it is right, or will be once it is refined.
    odds: float = field(init=False, default=-np.inf)

    @classmethod
    def proposed(cls, scene: Scene, mesh: FindableMesh, proposal: Proposal) -> Self:
        """Give the pose in which a template's mask lies where it is proposed."""
        camera = scene.picture.camera
        x, y = camera.normalize(proposal.centroid[None])[0]
        distance = np.sqrt(1 + x * x + y * y)
        # Away from the axis, the picture is stretched.
        focal = np.sqrt(camera.matrix[0, 0] * camera.matrix[1, 1]) * distance**1.5
        *centroid, radius = mesh.templates.places[proposal.template]
        roll = cv2.Rodrigues(np.array([0, 0, proposal.roll]))[0]
        depth = max(focal * radius / proposal.radius, NEAREST)
        rotation = roll @ mesh.rotations[proposal.template]
        pose = make_poses(rotation, [*(-roll[:2, :2] @ centroid), depth])
        return cls(scene, proposal, mesh, _facing(x, y), pose)

    @classmethod
    def in_pose(
        cls, scene: Scene, mesh: FindableMesh, code: int, pose: NDArray
    ) -> Self:
        """Take a pose of the mesh before the scene's own camera."""
        pose = mesh.model.shape_pose(pose)
        points = scene.picture.camera.project(transform_points(pose, mesh.extremes))
        low, high = points.min(axis=0), points.max(axis=0)
        if not ((low < scene.size) & (high > 0)).all():
            raise ValueError(
                "In this pose the mesh is outside the picture, or not wholly in front "
                "of the camera. Check the pose's units and direction."
            )
        rotation = _facing(*pose[:2, 3] / pose[2, 3])
        proposal = Proposal(0, code, 0, 0, (low + high) / 2, (high - low).max() / 3)
        seen = make_poses(rotation.T, np.zeros(3)) @ pose
        return cls(scene, proposal, mesh, rotation, seen)

    @property
    def code(self) -> int:
        """The object's index in the catalogue."""
        return self.proposal.code

    @property
    def visible(self) -> float:
        """The share of it that shows."""
        return float(
            self.comparison.shown().sum() / (self.comparison.alpha.sum() + 1e-6)
        )

    def look(self, side: int = COARSE) -> Self:
        """Compare the candidate with the scene, in a window of this side."""
        self._draw(side)
        if not self.scene.in_color:
            color = self.view[..., views.COLOR]
            color[:] = color.mean(axis=2, keepdims=True)
        self.comparison, self.measures = compare(self.pixels, self.view), None
        if self.comparison.alpha.sum() >= 1:
            fit = measure(self.pixels, self.view, self.comparison)
            size = np.log(min(np.hypot(*self.to_picture[0, :2]) * side / FINE, 1))
            self.measures = np.array([*fit, size, self.proposal.score, 1])
        return self

    def weigh(self, weights: NDArray) -> Self:
        """Set the odds from the measures."""
        self.odds = -np.inf if self.measures is None else float(self.measures @ weights)
        return self

    def advance(self) -> Self:
        """Move to where the last comparison points, and compare again."""
        self._move()
        return self.look()

    @property
    def circle(self) -> tuple[float, float, float]:
        """About where it lies: a centre's x and y, and a radius, in pixels."""
        x, y, z = self.rotation @ (self.pose[:3, 3] * [1, 1, self.zoom])
        (fx, _, cx), (_, fy, cy) = self.scene.picture.camera.matrix[:2]
        return fx * x / z + cx, fy * y / z + cy, fx / z

    def angle_to(self, other: Self) -> float:
        """Give the degrees between two poses, despite symmetry."""
        relative = (
            (self.rotation @ self.pose[:3, :3]).T @ other.rotation @ other.pose[:3, :3]
        )
        trace = (
            self.mesh.model.symmetries.rotations.reshape(-1, 9) @ relative.ravel()
        ).max()
        return float(np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1))))

    @property
    def placement(self) -> Placement:
        """Its pose, to be reported."""
        return Placement(self.mesh.model, self.scene.picture, self.rotation, self.pose)

    def align(self, side: int, n_rounds: int) -> None:
        """Fit the edges that show to the pixels, more exactly than the flow can."""
        shows = expit(self.comparison.cells[..., VISIBLE]) ** 2
        self._draw(side)
        shows = cv2.resize(shows, (side, side)) * (self.pixels[..., 3] == 255)
        target, shape = target_map(self.pixels, self.view), self.mesh.model.shape
        for _ in range(n_rounds):
            buffers = render(shape, self.pose, self._intrinsics, side, side)
            edges = columns.find_edges(buffers, shape.colors, self._intrinsics)
            x, y = edges[:, [columns.X, columns.Y]].astype(int).T
            edges[:, columns.WEIGHT] *= shows[y, x]
            self._fit(partial(fit_edges, edges), target, REACHES, N_POINTS)

    def finish(self) -> Self:
        """Align the edges in a fine window, and compare there."""
        self.align(FINE, 3)
        return self.look(FINE)

    def report(self, look_alikes: Sequence[Self], *, canonical: bool) -> Report:
        """Give its angles and pose; if `canonical`, those nearest to upright."""
        found, sampling = self.placement, self.mesh.sampling
        possible = [
            self.rotation.T @ each.rotation @ each.pose[:3, :3] for each in look_alikes
        ]
        error = EDGE_ERROR * tilt_std(self.information, found.picture.is_calibrated)
        std = found.viewpoint_std(error, possible, sampling)
        found = found.canonical(sampling) if canonical else found
        return Report(*found.angles(sampling), std, found.mesh_pose())

    def mask(self) -> NDArray:
        """Give its pixels in the scene, hidden ones included."""
        shape, picture = self.mesh.model.shape, self.scene.picture
        points = transform_points(self.pose, shape.vertices) * [1, 1, self.zoom]
        pixels = picture.camera.project(points @ self.rotation.T)
        return silhouette(
            (pixels + 0.5) * picture.zoom - 0.5, shape.faces, self.scene.shape
        )

    def _draw(self, side: int) -> None:
        x, y, z = self.pose[:3, :3] @ self.mesh.extremes.T + self.pose[:3, 3:]
        rays = np.stack([x, y]) / z
        low, high = rays.min(axis=1), rays.max(axis=1)
        focal = FILL * side / ((high - low).max() + 1e-9)
        cx, cy = (side - 1) / 2 - focal * (low + high) / 2
        self._intrinsics = np.array([focal, focal, cx, cy])
        shape, has_colors = self.mesh.model.shape, self.mesh.has_colors
        self.view, self._points = views.mesh_view(
            shape, has_colors, self.pose, self._intrinsics, side
        )
        focal *= self.zoom
        matrix = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
        self.pixels, self.to_picture = self.scene.window(self.rotation, matrix, side)

    def _move(self) -> None:
        rows, found = flow_constraints(*self.comparison[:2], self._points)
        rows[:, columns.POINT :] -= self.pose[:3, 3]
        self._fit(partial(gauss_newton_step, rows, found), 1.0)
        self.align(COARSE, 2)

    def _fit(self, fit: Callable[..., NDArray], *more: Any) -> None:
        """Call what changes the pose, and with no known camera the focal length."""
        before, is_calibrated = self._intrinsics[0], self.scene.picture.is_calibrated
        self.information = fit(self.pose, self._intrinsics, is_calibrated, *more)
        self.zoom *= before / self._intrinsics[0]
        self.pose[2, 3] = max(self.pose[2, 3], NEAREST)


def _facing(x: float, y: float) -> NDArray:
    """Give the least rotation that takes the optical axis to the ray (x, y, 1)."""
    off_axis = np.hypot(x, y) + 1e-12
    return cv2.Rodrigues(np.array([-y, x, 0]) * np.arctan(off_axis) / off_axis)[0]
