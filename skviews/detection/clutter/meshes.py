"""Meshes in scenes: their templates, and the six parameters of a candidate's pose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._io.mesh_checks import face_normals
from skviews._rendering import edges as columns
from skviews._rendering.shapes import render
from skviews.datasets import view_sphere
from skviews.detection.clutter import embedding, views
from skviews.detection.clutter.alignment import target_map
from skviews.detection.clutter.candidates import Candidate, Report
from skviews.detection.clutter.comparison import (
    COARSE,
    FILL,
    FINE,
    VISIBLE,
    flow_constraints,
)
from skviews.detection.clutter.scan import Proposal, Templates
from skviews.detection.clutter.scene import Scene
from skviews.detection.placement import Placement, silhouette, tilt_std
from skviews.detection.templates import Sampling
from skviews.geometry import make_poses, rotation_from_viewpoint, transform_points
from skviews.pose.gauss_newton import N_PARAMETERS, gauss_newton_step
from skviews.pose.meshes import MeshModel
from skviews.pose.refinement import fit_edges

#: The most directions from which a mesh is described for the scan.
N_VIEWS = 200
#: At a scale of 1 a mesh has this radius in pixels, as in a render of 256.
NATURAL_RADIUS = 120
#: No candidate comes nearer to the camera, in radii.
NEAREST = 1.3
#: So many edge points search so far along their normals, step by step, in pixels.
N_POINTS, REACHES = 200, np.array([2, 1.5, 1.5, 1, 1])
FLOW_ERROR = 3.0
_DIRECTIONS = rotation_from_viewpoint(view_sphere(100, hemisphere="full"))[:, 2]


class FindableMesh:
    """A mesh, and its templates for the scan."""

    def __init__(self, model: MeshModel, sampling: Sampling) -> None:
        self.model, self.has_colors = model, model.has_colors
        self.sampling = sampling._replace(n_views=min(sampling.n_views, N_VIEWS))
        vertices = model.shape.vertices
        #: The vertices that are enough to frame it.
        self.extremes = vertices[np.unique((_DIRECTIONS @ vertices.T).argmax(axis=1))]

    @cached_property
    def rotations(self) -> NDArray:
        """Those of the templates."""
        return self.sampling.rotations(self.model.symmetries)

    def describe(self) -> Templates:
        """Render and embed the templates, whose places are in radii."""
        shape, rotations = self.model.shape, self.rotations
        described = [
            embedding.mesh_harmonics(shape, self.has_colors, r) for r in rotations
        ]
        self.templates = Templates.of(
            described, rotations, self.sampling.rolls(rotations)
        )
        return self.templates

    def radii(self, templates: Templates) -> NDArray:
        """Give each template's RMS radius: in pixels at a scale of 1, and in units."""
        return np.outer([NATURAL_RADIUS, self.model.radius], templates.places[:, 2])

    @cached_property
    def colors(self) -> tuple[NDArray, NDArray] | None:
        """Its faces' colours and areas, if it has colours of its own."""
        vertices, faces, _, colors = self.model.shape
        areas = np.linalg.norm(face_normals(vertices, faces), axis=1)
        return (colors, areas) if self.has_colors else None

    @property
    def is_grey(self) -> bool:
        """Never: a grey mesh is a grey object, and a plain one may have any colour."""
        return False

    def place(self, scene: Scene, proposal: Proposal) -> "MeshCandidate":
        """Give the pose in which a template's mask lies where it is proposed."""
        camera = scene.picture.camera
        x, y = camera.normalize(proposal.centroid[None])[0]
        distance = np.sqrt(1 + x * x + y * y)
        # Away from the axis, the picture is stretched.
        focal = np.sqrt(camera.matrix[0, 0] * camera.matrix[1, 1]) * distance**1.5
        *centroid, radius = self.templates.places[proposal.template]
        roll = cv2.Rodrigues(np.array([0, 0, proposal.roll]))[0]
        depth = max(focal * radius / proposal.radius, NEAREST)
        rotation = roll @ self.rotations[proposal.template]
        pose = make_poses(rotation, [*(-roll[:2, :2] @ centroid), depth])
        return MeshCandidate(scene, proposal, self, _facing(x, y), pose)

    def in_pose(self, scene: Scene, pose: NDArray, code: int = 0) -> "MeshCandidate":
        """Take a pose of the mesh before the scene's own camera."""
        pose = self.model.shape_pose(pose)
        points = scene.picture.camera.project(transform_points(pose, self.extremes))
        low, high = points.min(axis=0), points.max(axis=0)
        if not ((low < scene.size) & (high > 0)).all():
            raise ValueError(
                "In this pose the mesh is outside the picture, or not wholly in front "
                "of the camera. Check the pose's units and direction."
            )
        rotation = _facing(*pose[:2, 3] / pose[2, 3])
        proposal = Proposal(0, code, 0, 0, (low + high) / 2, (high - low).max() / 3)
        seen = make_poses(rotation.T, np.zeros(3)) @ pose
        return MeshCandidate(scene, proposal, self, rotation, seen)


@dataclass(eq=False)
class MeshCandidate(Candidate):
    """A mesh before a virtual camera that is turned to face it."""

    mesh: FindableMesh
    #: From the virtual camera's axes to the real one's.
    rotation: NDArray
    #: Of the model's shape, in radii.
    pose: NDArray
    #: With no known camera, the perspective is fitted as if the focal length were this
    #: many times the assumed one.
    zoom: float = 1.0
    information: NDArray = field(default_factory=lambda: np.zeros((N_PARAMETERS,) * 2))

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
        error = FLOW_ERROR * tilt_std(self.information, found.picture.is_calibrated)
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
