"""A mesh as the renderers take it: plain arrays, inside the unit sphere."""

from dataclasses import dataclass

import numpy as np
import trimesh
from numpy.typing import NDArray


@dataclass(frozen=True)
class Surface:
    """Flat triangles, each of one colour, that show the same from either side."""

    vertices: NDArray  #: ``(v, 3)`` float64
    faces: NDArray  #: ``(f, 3)`` int32
    colours: NDArray  #: ``(f, c)`` float32, in 0..1

    def planes(self) -> NDArray:
        """Give each face's unit normal and its offset along it, as ``(4, f)``."""
        a, b, c = self.vertices[self.faces.T]
        normals = trimesh.util.unitize(np.cross(b - a, c - a), threshold=1e-30)
        return np.array([*normals.T, np.vecdot(normals, a)], dtype=np.float32)


def make_surface(mesh: trimesh.Trimesh, colour: NDArray) -> Surface:
    """Centre a mesh's box on the origin, and put its farthest corner at radius 1."""
    used, faces = np.unique(mesh.faces, return_inverse=True)
    vertices = np.asarray(mesh.vertices)[used]
    vertices -= (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    vertices /= np.linalg.norm(vertices, axis=1).max()
    faces = faces.reshape(-1, 3).astype(np.int32)
    return Surface(vertices, faces, np.broadcast_to(colour, (len(faces), len(colour))))
