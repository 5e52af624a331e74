"""3MF, with the production extension that slicers use for parts in separate files.

trimesh drops colours and miscounts the parts of such assemblies, and assimp drops the
unit. lib3mf has neither a wheel for ARM Linux nor a source distribution.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_formats.parts import Part, check_part_count, moved
from skviews._io.mesh_formats.threemf_meshes import read_mesh
from skviews._io.mesh_formats.threemf_package import Package

_MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000,
}
_PATH = "{http://schemas.microsoft.com/3dmanufacturing/production/2015/06}path"


def read_3mf(file: Path) -> list[Part]:
    """Give the parts of every item that is to be built, in millimetres."""
    package = Package(file)

    @cache
    def object_parts(path: str, identifier: str) -> list[Part]:
        element = package.resource(path, identifier)
        if element.get("type", "model") not in ("model", "surface"):
            return []  # A support, or a volume that only steers the slicer.
        if element.find("{*}mesh") is not None:
            return read_mesh(package, path, element)
        return assemble(path, element.iterfind("{*}components/{*}component"))

    def assemble(path: str, references: Iterator[Element]) -> list[Part]:
        parts: list[Part] = []
        for each in references:
            own = object_parts(each.get(_PATH, path), each.attrib["objectid"])
            check_part_count(len(parts) + len(own))
            parts += moved(own, _matrix(each))
        return parts

    path = package.root_path()
    model = package.model(path)
    try:
        parts = assemble(path, model.iterfind("{*}build/{*}item"))
    except RecursionError:
        raise ValueError("an assembly in it contains itself.") from None
    scale = _MILLIMETRES[model.get("unit", "millimeter")]
    return moved(parts, np.diag([scale, scale, scale, 1]))


def _matrix(reference: Element) -> NDArray:
    matrix = np.eye(4)
    if text := reference.get("transform"):
        matrix[:3] = np.array(text.split(), float).reshape(4, 3).T
    return matrix
