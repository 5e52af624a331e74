"""Meshes in scenes: what the scan knows of each."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_checks import face_normals
from skviews.datasets import view_sphere
from skviews.detection.clutter import embedding
from skviews.detection.clutter.scan import Templates
from skviews.detection.templates import Sampling
from skviews.geometry import rotation_from_viewpoint
from skviews.pose.meshes import MeshModel

#: The most directions from which a mesh is described for the scan.
N_VIEWS = 200
#: At a scale of 1 a mesh has this radius in pixels, as in a render of 256.
NATURAL_RADIUS = 120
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
