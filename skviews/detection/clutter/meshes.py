"""Meshes in scenes: their templates, and the six parameters of a candidate's pose."""

from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._rendering import edges as columns
from skviews.datasets import view_sphere
from skviews.detection.clutter import embedding, views
from skviews.detection.clutter.candidates import Candidate
from skviews.detection.clutter.comparison import FILL, flow_constraints
from skviews.detection.clutter.scan import Proposal, Templates
from skviews.detection.clutter.scene import Scene
from skviews.detection.templates import Sampling
from skviews.geometry import make_poses, rotation_from_viewpoint
from skviews.pose.gauss_newton import N_PARAMETERS, gauss_newton_step
from skviews.pose.meshes import MeshModel

#: The most directions from which a mesh is described for the scan.
N_VIEWS = 200
#: At a scale of 1 a mesh has this radius in pixels, as in a render of 256.
NATURAL_RADIUS = 120
#: No candidate comes nearer to the camera, in radii.
NEAREST = 1.3
_DIRECTIONS = rotation_from_viewpoint(view_sphere(100, hemisphere="full"))[:, 2]


class FindableMesh:
    """A mesh, and its templates for the scan."""

    def __init__(self, model: MeshModel, sampling: Sampling) -> None:
        self.model, self.has_colors = model, model.has_colors
        sampling = sampling._replace(n_views=min(sampling.n_views, N_VIEWS))
        self.rotations = sampling.rotations(model.symmetries)
        vertices = model.shape.vertices
        #: The vertices that are enough to frame it.
        self.extremes = vertices[np.unique((_DIRECTIONS @ vertices.T).argmax(axis=1))]
        described = [
            embedding.mesh_harmonics(model.shape, self.has_colors, rotation)
            for rotation in self.rotations
        ]
        self.templates = Templates.of(described, sampling.rolls(self.rotations))

    def natural_radii(self) -> NDArray:
        """Give each template's RMS radius in pixels, at a scale of 1."""
        return NATURAL_RADIUS * self.templates.places[:, 2]

    def place(self, scene: Scene, proposal: Proposal) -> "MeshCandidate":
        """Give the pose in which a template's mask lies where it is proposed."""
        camera = scene.picture.camera
        x, y = camera.normalize(proposal.centroid[None])[0]
        distance = np.sqrt(1 + x * x + y * y)
        axis = np.array([-y, x, 0]) * np.arccos(1 / distance) / (np.hypot(x, y) + 1e-12)
        # Away from the axis, the picture is stretched.
        focal = np.sqrt(camera.matrix[0, 0] * camera.matrix[1, 1]) * distance**1.5
        *centroid, radius = self.templates.places[proposal.template]
        roll = cv2.Rodrigues(np.array([0, 0, proposal.roll]))[0]
        depth = max(focal * radius / proposal.radius, NEAREST)
        rotation = roll @ self.rotations[proposal.template]
        pose = make_poses(rotation, [*(-roll[:2, :2] @ centroid), depth])
        return MeshCandidate(scene, proposal, self, cv2.Rodrigues(axis)[0], pose)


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
        rows, found = flow_constraints(*self.comparison, self._points)
        rows[:, columns.POINT :] -= self.pose[:3, 3]
        before, is_calibrated = self._intrinsics[0], self.scene.picture.is_calibrated
        step = rows, found, self.pose, self._intrinsics, is_calibrated, 1.0
        self.information = gauss_newton_step(*step)
        self.zoom *= before / self._intrinsics[0]
        self.pose[2, 3] = max(self.pose[2, 3], NEAREST)
