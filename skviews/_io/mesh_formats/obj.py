"""Wavefront OBJ.

trimesh fills in concave faces and misplaces relative indices. assimp gets both right,
but drops a texture's options and fails on a material's name that is not UTF-8.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_formats.mtl import Material, read_materials
from skviews._io.mesh_formats.parts import Part, rows_at
from skviews._io.mesh_formats.polygons import triangulate
from skviews._io.mesh_formats.text import numbers, optional_colours, read_text

#: Successive lines that start with one keyword, which can then be read all at once.
_RUN = re.compile(
    r"\n[ \t]*(v|vt|f|usemtl|mtllib|surf)(?!\S)(.*(?:\n[ \t]*\1[ \t].*)*+)"
)


class _Faces(NamedTuple):
    """A run of faces, and the counts of vertices and of uv that precede it."""

    lines: str
    n_vertices: int
    n_uv: int


def read_obj(file: Path) -> list[Part]:
    """Give one part for each material."""
    text = read_text(file)
    _check_last_line(text.rpartition("\n")[2])
    rows: dict[str, list[str]] = {"v": [], "vt": [], "mtllib": []}
    groups: dict[str, list[_Faces]] = defaultdict(list)
    name = ""
    for key, rest in _RUN.findall(text):
        if key == "f":
            groups[name].append(_Faces(f"f{rest}\n", len(rows["v"]), len(rows["vt"])))
        elif key == "usemtl":
            name = rest.rpartition("usemtl")[2].strip()
        elif key == "surf":
            raise ValueError("it has NURBS surfaces; export it as polygons or STEP.")
        else:
            rows[key] += (key + rest).split("\n")

    vertices, colours = numbers(rows["v"], 1, 3), optional_colours(rows["v"], 4)
    libraries = [row.replace("mtllib", "", 1).strip() for row in rows["mtllib"]]
    materials = read_materials(file, libraries, set(groups))
    is_textured = any(material.texture for material in materials.values())
    uv = numbers([f"{row} 0" for row in rows["vt"]] if is_textured else [], 1, 2)
    return [
        _part(runs, materials.get(name, Material()), vertices, colours, uv)
        for name, runs in groups.items()
    ]


def _check_last_line(line: str) -> None:
    """Refuse a last face that has too few corners, or one that lacks an index."""
    words = line.partition("#")[0].split()
    forms = {tuple(map(bool, corner.split("/"))) for corner in words[1:]}
    if words[:1] == ["f"] and (len(words) < 4 or len(forms) > 1):
        raise ValueError("it is cut short.")


def _part(
    runs: list[_Faces],
    material: Material,
    vertices: NDArray,
    colours: NDArray | None,
    uv: NDArray,
) -> Part:
    lines, n_vertices, n_uv = zip(*runs, strict=True)
    corners, uv_indices, sizes = _corners("".join(lines))
    run = np.repeat(range(len(runs)), [each.count("\n") for each in lines])
    run = run.repeat(sizes)
    corners = _from_zero(corners, np.take(n_vertices, run))
    places, _ = triangulate(vertices, corners, sizes)
    faces = corners[places]
    if material.texture and len(uv):
        uv_indices = _from_zero(uv_indices, np.take(n_uv, run))
        uv = rows_at(uv, uv_indices[places], "texture coordinates")
        uv = uv * material.scale + material.offset
        return Part(vertices, faces, texture=material.texture, uv=uv)
    if colours is None or np.isnan(colours[faces]).all():
        return Part(vertices, faces, material.colour)
    return Part(vertices, faces, colours[faces])


def _corners(lines: str) -> tuple[NDArray, NDArray, NDArray]:
    """Give each corner's vertex and uv, as written, and each face's size.

    A corner is "7", "7/2", "7//4" or "7/2/4". One without uv takes the first.
    """
    content = re.sub("#.*", "", lines).encode()
    plain = content.translate(bytes.maketrans(b"f/\n", b"   "))
    characters = np.frombuffer(content, np.uint8)
    is_gap = np.frombuffer(plain, np.uint8) <= ord(" ")
    gaps = np.flatnonzero(is_gap[:-1] & ~is_gap[1:])  # One before each number
    values = np.loadtxt([plain + b"0"], np.int32, ndmin=1)
    is_vertex = characters[gaps] != ord("/")
    is_uv = np.append(~is_vertex & ~is_gap[gaps - 1], False)
    first = np.flatnonzero(is_vertex)
    ends = np.searchsorted(gaps[first], np.flatnonzero(characters == ord("\n")))
    uv = np.where(is_uv[first + 1], values[first + 1], 1)
    return values[first], uv, np.diff(ends, prepend=0)


def _from_zero(indices: NDArray, n_before: NDArray) -> NDArray:
    """Convert indices that count from 1, or if negative, back from their face."""
    return np.where(indices < 0, n_before + indices, indices - 1)
