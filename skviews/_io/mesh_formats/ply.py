"""Stanford PLY, with colours on vertices or faces, or MeshLab's textures.

trimesh refuses mixed polygons, assimp accepts text that is cut short, assimp and
miniply drop face colours, and meshio fails on them in binary. plyfile is under the GPL.
"""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_colours import to_unit_range
from skviews._io.mesh_formats.parts import Part
from skviews._io.mesh_formats.ply_elements import Column, read_elements
from skviews._io.mesh_formats.polygons import triangulate
from skviews._io.mesh_formats.textures import read_texture_file

# The names that programs give to each kind of property.
_COLOURS = ["red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b"]
_UV = ["texture_u texture_v", "s t", "u v"]


def read_ply(file: Path) -> list[Part]:
    """Give the file as one part, or one for each texture."""
    header, elements = read_elements(file.read_bytes())
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    vertices = _stack(vertex, ["x y z"])
    polygons = face.get("vertex_indices", face.get("vertex_index"))
    if vertices is None or polygons is None:
        return []
    vertices, corners = vertices.astype(float), polygons.values.astype(int)
    places, owners = triangulate(vertices, corners, polygons.sizes)
    faces = corners[places]

    colours = None
    if (levels := _stack(vertex, _COLOURS)) is not None:
        colours = to_unit_range(levels)[faces]
    elif (levels := _stack(face, _COLOURS)) is not None:
        colours = to_unit_range(levels)[owners, None]
    uv = None
    if "texcoord" in face and (face["texcoord"].sizes == 2 * polygons.sizes).all():
        uv = face["texcoord"].values.reshape(-1, 2)[places]
    elif (uv := _stack(vertex, _UV)) is not None:
        uv = uv[faces]
    names = re.findall(r"(?im)^comment\s+TextureFile[ \t]+(.*\S)", header)
    if uv is None or not names:
        return [Part(vertices, faces, colours)]

    numbers = face["texnumber"].values[owners] if "texnumber" in face else 0 * owners
    textures = dict(enumerate(read_texture_file(file.parent, n, file) for n in names))
    parts = []
    for number in np.unique(numbers):
        some, texture = numbers == number, textures.get(number)
        own = None if texture or colours is None else colours[some]
        parts.append(Part(vertices, faces[some], own, texture, uv[some]))
    return parts


def _stack(element: dict[str, Column], choices: list[str]) -> NDArray | None:
    """Give the columns of the first set of names that an element has."""
    for names in map(str.split, choices):
        if element.keys() >= set(names):
            return np.column_stack([element[name].values for name in names])
    return None
