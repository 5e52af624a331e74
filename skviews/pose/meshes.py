"""What a recogniser keeps of a user's mesh."""

from dataclasses import dataclass
from typing import Self

import fast_simplification
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from trimesh import Trimesh

from skviews._io.mesh_checks import face_normals
from skviews._rendering.shapes import Shape, make_shape
from skviews.datasets._rendering.materials import has_own_colours, own_colours
from skviews.datasets._rendering.surface import Surface
from skviews.geometry import make_poses
from skviews.pose.symmetries import Symmetries, find_symmetries, surface_moments

#: A larger mesh is simplified to this many faces, so that it costs a picture no more.
MAX_FACES = 8000
#: The finest patch of one colour on a textured mesh, in radii.
COLOR_DETAIL = 0.04


@dataclass(frozen=True, eq=False)
class MeshModel:
    """A mesh moved into the unit sphere, and the way back to its own frame."""

    shape: Shape
    #: The centroid of the surface and its reach from there, in the mesh's units.
    centre: NDArray
    radius: float
    symmetries: Symmetries

    @classmethod
    def from_mesh(cls, mesh: Trimesh) -> Self:
        """Simplify and normalise a checked mesh, and find its symmetries."""
        surface = Surface.from_mesh(mesh)
        vertices, faces, colors = _simplified(mesh, surface)
        centroid = surface_moments(surface.vertices, surface.faces)[0]
        reach = np.linalg.norm(vertices - centroid, axis=1).max()
        shape = make_shape((vertices - centroid) / reach, faces, colors)
        centre = surface.centre + surface.radius * centroid
        return cls(shape, centre, surface.radius * reach, find_symmetries(shape))

    @property
    def has_colors(self) -> bool:
        """Whether the mesh has colours of its own."""
        return bool(self.shape.colors.min() < 1)

    def to_mesh(self) -> Trimesh:
        """Give the simplified mesh in its own frame."""
        vertices = self.shape.vertices.astype(np.float64) * self.radius + self.centre
        colors = np.rint(255 * self.shape.colors).astype(np.uint8)
        colors = colors if self.has_colors else None
        return Trimesh(vertices, self.shape.faces, face_colors=colors, process=False)

    def mesh_pose(self, pose: NDArray) -> NDArray:
        """Turn a pose of the shape, in radii, into that of the mesh."""
        rotation, translation = pose[:3, :3], pose[:3, 3]
        return make_poses(rotation, translation * self.radius - rotation @ self.centre)

    def shape_pose(self, pose: NDArray) -> NDArray:
        """Undo `mesh_pose`."""
        rotation, translation = pose[:3, :3], pose[:3, 3]
        return make_poses(
            rotation, (translation + rotation @ self.centre) / self.radius
        )


def _simplified(
    mesh: Trimesh, surface: Surface
) -> tuple[NDArray, NDArray, NDArray | None]:
    """Give at most about `MAX_FACES` faces, with their colours if the mesh has any."""
    if len(surface.faces) <= MAX_FACES and has_own_colours(mesh):
        for detail in COLOR_DETAIL * 1.3 ** np.arange(17):
            painted, colors = own_colours(mesh, surface, detail)
            if len(painted.faces) <= 2 * MAX_FACES:
                break
        # Pure white would read as no colour at all.
        vertices, faces = _welded(painted.vertices, painted.faces)
        return vertices, faces, colors.clip(max=0.999)
    vertices, faces = _decimated(*_welded(surface.vertices, surface.faces))
    if not has_own_colours(mesh):
        return vertices, faces, None
    painted, colors = own_colours(mesh, surface, COLOR_DETAIL)
    centres = KDTree(painted.vertices[painted.faces].mean(axis=1))
    nearest = centres.query(vertices[faces].mean(axis=1))[1]
    return vertices, faces, colors[nearest].clip(max=0.999)


def _welded(vertices: NDArray, faces: NDArray, step: float = 2e-6) -> tuple:
    """Merge the vertices that share a cell of a grid, as STL repeats each of them."""
    cells = np.rint(vertices / step).astype(np.int64) + 2**20
    keys = cells @ [2**42, 2**21, 1]
    _, first, renumbered = np.unique(keys, return_index=True, return_inverse=True)
    return vertices[first], renumbered[faces]


def _decimated(vertices: NDArray, faces: NDArray) -> tuple[NDArray, NDArray]:
    """Collapse edges by their quadric error, or merge on a grid where that fails."""
    if len(faces) > MAX_FACES:
        collapsed = fast_simplification.simplify(
            vertices, faces, target_count=MAX_FACES, agg=5
        )
        # Triangles that share no edges are not joined by a collapse, but lost.
        if _area(*collapsed) > 0.9 * _area(vertices, faces):
            vertices, faces = collapsed
    step = 0.003
    while len(faces) > 1.25 * MAX_FACES:
        vertices, faces = _welded(vertices, faces, step := step * 1.3)
        faces = np.unique(np.sort(faces, axis=1), axis=0)
        faces = faces[np.diff(faces, axis=1).all(axis=1)]
    used, renumbered = np.unique(faces, return_inverse=True)
    return vertices[used], renumbered.reshape(-1, 3)


def _area(vertices: NDArray, faces: NDArray) -> float:
    return float(np.linalg.norm(face_normals(vertices, faces), axis=1).sum() / 2)
