"""A mesh as the renderers take it: plain arrays, inside the unit sphere."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

from skviews._io.mesh_checks import face_normals
from skviews.geometry import make_poses


@dataclass(frozen=True)
class Surface:
    """Flat triangles that show the same from either side, whatever their winding."""

    vertices: NDArray  #: ``(v, 3)`` float64
    faces: NDArray  #: ``(f, 3)`` int32
    normals: NDArray  #: ``(f, 3)`` of unit length
    origins: NDArray  #: ``(f,)`` the face of the mesh that each one comes from
    #: The mesh's point that lies at the origin here, and its length that is 1 here.
    centre: NDArray = field(default_factory=lambda: np.zeros(3))
    radius: float = 1.0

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
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        vertices -= centre
        radius = float(np.linalg.norm(vertices, axis=1).max())
        vertices /= radius
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        unit_normals = normals[seen] / lengths[seen]
        return cls(
            vertices, renumbered[faces[seen]], unit_normals, seen, centre, radius
        )

    def poses_from_mesh(self, poses: NDArray) -> NDArray:
        """Give the surface's poses that look the same as the mesh's ``(n, 4, 4)``."""
        rotations, shifts = poses[:, :3, :3], poses[:, :3, 3]
        return make_poses(rotations, (shifts + rotations @ self.centre) / self.radius)

    def poses_of_mesh(self, poses: NDArray) -> NDArray:
        """Give the mesh's poses that look the same as the surface's ``(n, 4, 4)``."""
        rotations, shifts = poses[:, :3, :3], poses[:, :3, 3]
        return make_poses(rotations, shifts * self.radius - rotations @ self.centre)
