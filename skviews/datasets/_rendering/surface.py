"""A mesh as the renderers take it: plain arrays, inside the unit sphere."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

from skviews.datasets._mesh_checks import face_normals


@dataclass(frozen=True)
class Surface:
    """Flat triangles that show the same from either side, whatever their winding."""

    vertices: NDArray  #: ``(v, 3)`` float64
    faces: NDArray  #: ``(f, 3)`` int32
    normals: NDArray  #: ``(f, 3)`` of unit length
    origins: NDArray  #: ``(f,)`` the face of the mesh that each one comes from

    @classmethod
    def from_mesh(cls, mesh: Trimesh) -> Self:
        """Centre the mesh's box on the origin, and put its farthest point at radius 1.

        Stray vertices and faces of no area are never seen, so they do not count.
        """
        vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
        normals = face_normals(vertices, faces)
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        seen = np.flatnonzero(lengths)
        used = np.zeros(len(vertices), bool)
        used[faces[seen]] = True
        vertices = vertices[used]
        vertices -= (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        vertices /= np.linalg.norm(vertices, axis=1).max()
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return cls(
            vertices, renumbered[faces[seen]], normals[seen] / lengths[seen], seen
        )
