"""Wavefront OBJ."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._mesh_formats.mtl import Material, read_materials
from skviews.datasets._mesh_formats.parts import Part, rows_at
from skviews.datasets._mesh_formats.polygons import triangulate
from skviews.datasets._mesh_formats.text import numbers, optional_colours, statements


@dataclass
class _Group:
    """The faces of one material."""

    #: Words such as "7", "7/2" or "7//4", of all faces in turn.
    corners: list[str] = field(default_factory=list)
    #: For each face, its size, and the counts of vertices and of uv that precede it.
    counts: list[tuple[int, int, int]] = field(default_factory=list)


def read_obj(file: Path) -> list[Part]:
    """Give one part for each material."""
    rows: dict[str, list[str]] = {"v": [], "vt": [], "mtllib": []}
    groups = {"": (group := _Group())}
    key = ""
    for line in statements(file):
        key = line.split(maxsplit=1)[0]
        rest = line[len(key) :].lstrip()
        if key == "f":
            words = rest.partition("#")[0].split()
            group.corners += words
            group.counts.append((len(words), len(rows["v"]), len(rows["vt"])))
        elif key in rows:
            rows[key].append(rest or "none")
        elif key == "usemtl":
            group = groups.setdefault(rest, _Group())
        elif key == "surf":
            raise ValueError("it has NURBS surfaces; export it as polygons or STEP.")
    if key == "f" and _is_unfinished(words) and not file.read_bytes()[-1:].isspace():
        raise ValueError("it is cut short.")

    vertices, colours = numbers(rows["v"], 0, 3), optional_colours(rows["v"], 3)
    groups = {name: group for name, group in groups.items() if group.corners}
    materials = read_materials(file, rows["mtllib"], set(groups))
    is_textured = any(material.texture for material in materials.values())
    uv = numbers([f"{row} 0" for row in rows["vt"]] if is_textured else [], 0, 2)
    return [
        _part(group, materials.get(name, Material()), vertices, colours, uv)
        for name, group in groups.items()
    ]


def _is_unfinished(corners: list[str]) -> bool:
    forms = {tuple(map(bool, corner.split("/"))) for corner in corners}
    return len(corners) < 3 or len(forms) > 1


def _part(
    group: _Group,
    material: Material,
    vertices: NDArray,
    colours: NDArray | None,
    uv: NDArray,
) -> Part:
    sizes, n_vertices, n_uv = np.transpose(group.counts)
    written = [corner.partition("/")[0] for corner in group.corners]
    corners = _from_zero(np.array(written, int), n_vertices.repeat(sizes))
    places, _ = triangulate(vertices, corners, sizes)
    faces = corners[places]
    if material.texture and len(uv):
        written = [f"{corner}/".split("/")[1] or "1" for corner in group.corners]
        indices = _from_zero(np.array(written, int), n_uv.repeat(sizes))
        uv = rows_at(uv, indices[places], "texture coordinates")
        uv = uv * material.scale + material.offset
        return Part(vertices, faces, texture=material.texture, uv=uv)
    if colours is None or np.isnan(colours[faces]).all():
        return Part(vertices, faces, material.colour)
    return Part(vertices, faces, colours[faces])


def _from_zero(indices: NDArray, n_before: NDArray) -> NDArray:
    """Convert indices that count from 1, or if negative, back from their face."""
    return np.where(indices < 0, n_before + indices, indices - 1)
