"""The parts that readers give, and the one mesh that they are joined into."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh
from trimesh.visual import TextureVisuals
from trimesh.visual.material import MultiMaterial, SimpleMaterial

from skviews._io.mesh_checks import MAX_FACES
from skviews._io.mesh_colours import UNCOLOURED, to_linear, to_srgb

MAX_PARTS = 200_000
_WHITE = np.full(3, 255, np.uint8)


class Part(NamedTuple):
    """Triangles with at most one texture."""

    vertices: NDArray  #: ``(v, 3)``
    faces: NDArray  #: ``(f, 3)``
    #: sRGB in 0..1, which broadcasts to the ``(f, 3, 3)`` corners. It tints a texture.
    colours: NDArray | None = None
    texture: SimpleMaterial | None = None
    #: ``(f, 3, 2)``, with v upwards. Given with `texture`.
    uv: NDArray | None = None
    #: ``(4, 4)``, from the part's frame to the file's.
    placement: NDArray = np.eye(4)


def rows_at(table: NDArray, indices: NDArray, kind: str = "vertices") -> NDArray:
    """Look up the rows that faces refer to."""
    if indices.size and not 0 <= indices.min() <= indices.max() < len(table):
        raise ValueError(f"its faces refer to missing {kind}.")
    return table[indices]


def moved(parts: list[Part], matrix: NDArray) -> list[Part]:
    """Give parts as they lie after a ``(4, 4)`` transform."""
    return [part._replace(placement=matrix @ part.placement) for part in parts]


def check_part_count(n_parts: int) -> None:
    """Refuse an assembly that is too large to build."""
    if n_parts > MAX_PARTS:
        raise ValueError(f"it has more than the limit of {MAX_PARTS:,} parts.")


def join_parts(parts: Sequence[Part]) -> Trimesh:
    """Move parts into place, and make one mesh of the vertices that they use."""
    parts = [part for part in parts if len(part.faces)]
    if not parts:
        return Trimesh()
    if sum(len(part.faces) for part in parts) > MAX_FACES:
        raise ValueError(f"it has more than the limit of {MAX_FACES:,} faces.")
    points, triangles, is_mirrored = zip(*map(_place, parts), strict=True)
    starts = np.cumsum([0, *map(len, points[:-1])])
    faces = np.vstack(list(map(np.add, triangles, starts)))
    mesh = _with_colours(np.vstack(points), faces, parts)
    flipped = np.repeat(is_mirrored, list(map(len, triangles)))
    mesh.faces[flipped] = mesh.faces[flipped, ::-1]
    return mesh


def _place(part: Part) -> tuple[NDArray, NDArray, bool]:
    used, faces = np.unique(part.faces, return_inverse=True)
    linear, offset = part.placement[:3, :3], part.placement[:3, 3]
    vertices = rows_at(part.vertices, used) @ linear.T + offset
    return vertices, faces.reshape(-1, 3), np.linalg.det(linear) < 0


def _with_colours(vertices: NDArray, faces: NDArray, parts: list[Part]) -> Trimesh:
    """Make a mesh with the plainest of trimesh's visuals that holds the colours."""
    if any(part.texture for part in parts):
        return _with_materials(vertices, faces, parts)
    if all(part.colours is None for part in parts):
        return Trimesh(vertices, faces, process=False)
    colours = np.vstack(list(map(_corner_colours, parts)))
    if (colours == colours[:, :1]).all():
        return Trimesh(vertices, faces, face_colors=colours[:, 0], process=False)
    vertices, faces, colours = _to_vertices(vertices, faces, colours)
    return Trimesh(vertices, faces, vertex_colors=colours, process=False)


def _with_materials(vertices: NDArray, faces: NDArray, parts: list[Part]) -> Trimesh:
    """Put a part's colour into its material, or on its vertices if it varies."""
    materials: list[SimpleMaterial] = []
    numbers: dict[tuple[int, bytes], int] = {}
    owners, corners = [], []
    for part in parts:
        colours = _corner_colours(part)
        colour = _WHITE
        if (colours == colours[0, 0]).all():
            colour, colours = colours[0, 0], np.full_like(colours, 255)
        key = id(part.texture), colour.tobytes()
        if numbers.setdefault(key, len(materials)) == len(materials):
            materials.append(_tinted(part.texture, colour))
        owners.append(np.full(len(colours), numbers[key]))
        uv = np.zeros((len(colours), 3, 2)) if part.uv is None else part.uv
        corners.append(np.dstack([uv, colours]))

    vertices, faces, values = _to_vertices(vertices, faces, np.vstack(corners))
    visual = TextureVisuals(values[:, :2], materials[0])
    if len(materials) > 1:
        visual.material = MultiMaterial(materials)
        visual.face_materials = np.concatenate(owners)
    if (values[:, 2:] < 255).any():
        visual.vertex_attributes["color"] = to_linear(values[:, 2:] / 255)
    return Trimesh(vertices, faces, visual=visual, process=False)


def _corner_colours(part: Part) -> NDArray:
    default = 1.0 if part.texture else UNCOLOURED
    colours = default if part.colours is None else part.colours
    levels = np.rint(255 * np.nan_to_num(colours, nan=default).clip(0, 1))
    return np.broadcast_to(levels.astype(np.uint8), (len(part.faces), 3, 3))


def _tinted(texture: SimpleMaterial | None, colour: NDArray) -> SimpleMaterial:
    if texture is None:
        return SimpleMaterial(diffuse=colour)
    light = np.outer(to_linear(colour / 255), to_linear(np.arange(256) / 255))
    table = np.rint(255 * to_srgb(light)).astype(int).ravel().tolist()
    return SimpleMaterial(texture.image.point(table), _WHITE, **texture.kwargs)


def _to_vertices(
    vertices: NDArray, faces: NDArray, values: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Move ``(f, 3, d)`` corner values to the vertices, split where they differ."""
    shared = np.zeros((len(vertices), values.shape[2]), values.dtype)
    shared[faces] = values
    on_seam = (shared[faces] != values).any(axis=2)
    seams = np.column_stack([faces[on_seam], values[on_seam]])
    added, numbers = np.unique(seams, axis=0, return_inverse=True)
    faces[on_seam] = len(vertices) + numbers.ravel()
    vertices = np.vstack([vertices, vertices[added[:, 0].astype(int)]])
    return vertices, faces, np.vstack([shared, added[:, 1:].astype(values.dtype)])
