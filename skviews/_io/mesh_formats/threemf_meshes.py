"""The triangles of a 3MF object, with their colours or textures."""

import warnings
from collections import defaultdict
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skviews._io.mesh_formats.parts import Part, rows_at
from skviews._io.mesh_formats.textures import read_texture
from skviews._io.mesh_formats.threemf_package import Package

_WRAPS = {"clamp": "edge", "none": "edge", "mirror": "symmetric"}


def read_mesh(package: Package, path: str, element: Element) -> list[Part]:
    """Give a part for each group of properties that an object's triangles use."""
    points = element.findall("{*}mesh/{*}vertices/{*}vertex")
    vertices = _table(points, ["x", "y", "z"], float)
    groups: dict[str | None, list[Element]] = defaultdict(list)
    for triangle in element.iterfind("{*}mesh/{*}triangles/{*}triangle"):
        groups[triangle.get("pid", element.get("pid"))].append(triangle)
    parts = []
    for group, triangles in groups.items():
        part = Part(vertices, _table(triangles, ["v1", "v2", "v3"], int))
        if group is not None:
            indices = _property_indices(triangles, element.get("pindex", "0"))
            part = _with_properties(part, indices, package, path, group)
        parts.append(part)
    return parts


def _table(elements: list[Element], names: list[str], dtype: DTypeLike) -> NDArray:
    cells = [element.attrib[name] for element in elements for name in names]
    return np.array(cells, dtype).reshape(-1, len(names))


def _property_indices(triangles: list[Element], default: str) -> NDArray:
    """Give ``(f, 3)`` indices. A corner takes the first corner's, or the object's."""
    keys = ("p1", "p2", "p3")
    return np.array(
        [[t.get(k, t.get("p1", default)) for k in keys] for t in triangles], int
    )


def _with_properties(
    part: Part, indices: NDArray, package: Package, path: str, identifier: str
) -> Part:
    group = package.resource(path, identifier)
    kind = group.tag.rpartition("}")[2]
    if kind in ("basematerials", "colorgroup"):
        codes = [each.get("displaycolor", each.get("color", "")) for each in group]
        colours = np.array([list(bytes.fromhex(code[1:7])) for code in codes]) / 255
        return part._replace(colours=rows_at(colours, indices, "colours"))
    if kind == "texture2dgroup":
        picture = package.resource(path, group.attrib["texid"]).attrib
        u, v = (_WRAPS.get(picture.get(f"tilestyle{a}", ""), "wrap") for a in "uv")
        fetch = partial(package.read, picture["path"])
        texture = read_texture(fetch, package.file, picture["path"], (u, v))
        uv = rows_at(_table(list(group), ["u", "v"], float), indices, "coordinates")
        return part._replace(texture=texture, uv=uv)
    warnings.warn(f"{package.file} is read without its {kind} colours.", stacklevel=1)
    return part
