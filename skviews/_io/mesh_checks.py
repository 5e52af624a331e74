"""What a mesh must be for skviews to draw it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

Meshes = Mapping[Any, Trimesh] | Sequence[Trimesh] | Trimesh

MAX_FILE_BYTES = 2**30
MAX_FACES = 20_000_000


def check_meshes(meshes: Meshes) -> dict[Any, Trimesh]:
    """Return sound meshes by name. Nameless ones become "mesh0", "mesh1" and so on."""
    if isinstance(meshes, Trimesh):
        meshes = [meshes]
    if isinstance(meshes, list | tuple):
        meshes = {f"mesh{index}": mesh for index, mesh in enumerate(meshes)}
    if not isinstance(meshes, Mapping):
        raise ValueError(
            "meshes must be a Trimesh, or a dict or list of them; got a "
            f"{type(meshes).__name__}. To read files, call load_meshes."
        )
    if not meshes:
        raise ValueError("meshes is empty.")
    for name, mesh in meshes.items():
        check_mesh(mesh, f"The mesh {name!r}")
    return dict(meshes)


def check_mesh(mesh: Trimesh, subject: str) -> None:
    """Refuse a mesh with nothing to draw, in a sentence that starts with `subject`."""
    if not isinstance(mesh, Trimesh):
        raise ValueError(f"{subject} is a {type(mesh).__name__}, not a Trimesh.")
    vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    if faces.size == 0:
        raise ValueError(f"{subject} holds no triangles.")
    if len(faces) > MAX_FACES:
        raise ValueError(
            f"{subject} has {len(faces):,} faces; the limit is {MAX_FACES:,}."
        )
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(f"{subject} has faces that refer to missing vertices.")
    if not np.isfinite(vertices).all():
        raise ValueError(f"{subject} has vertices that are NaN or infinite.")
    # Nearly every mesh passes on its first faces, which spares a pass over all.
    if not any(face_normals(vertices, some).any() for some in (faces[:99], faces)):
        raise ValueError(
            f"{subject} has no surface: none of its triangles has an area."
        )


def face_normals(vertices: NDArray, faces: NDArray) -> NDArray:
    """Give each face's normal, whose length is twice the face's area."""
    a, b, c = vertices.take(faces.T, axis=0)
    return np.cross(b - a, c - a)
