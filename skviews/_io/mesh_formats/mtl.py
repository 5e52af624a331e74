"""The colours and textures of an OBJ file, from its MTL files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from trimesh.visual.material import SimpleMaterial

from skviews._io.mesh_colours import to_unit_range
from skviews._io.mesh_formats.text import statements
from skviews._io.mesh_formats.textures import REPEAT, find_file, read_texture_file

_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
#: An option before a texture's file name, such as "-s 2 2 1 " or "-clamp on ".
_OPTION = re.compile(rf"-(\w+)\s+((?:{_NUMBER}\s+)+|\S+\s+)")


class Material(NamedTuple):
    """A diffuse colour, or a texture with the scale and offset of its coordinates."""

    colour: NDArray | None = None
    texture: SimpleMaterial | None = None
    scale: NDArray = np.ones(2)
    offset: NDArray = np.zeros(2)


def read_materials(
    obj_file: Path, libraries: list[str], names: set[str]
) -> dict[str, Material]:
    """Give those of the materials `names` that the ``mtllib`` lines lead to."""
    read_texture = cache(read_texture_file)
    materials = {}
    for library in _library_files(obj_file.parent, libraries):
        for name, fields in _definitions(library).items():
            if name not in names:
                continue
            materials[name] = Material(_colour(fields.get("kd", "")))
            if not fields.get("map_kd"):
                continue
            options, picture = _split_options(fields["map_kd"])
            wrap = ("edge", "edge") if options.get("clamp") == ["on"] else REPEAT
            texture = read_texture(library.parent, picture, obj_file, wrap)
            scale = np.array([*options.get("s", []), 1, 1][:2], float)
            offset = np.array([*options.get("o", []), 0, 0][:2], float)
            # Beside a texture, exporters write any Kd at all, so it is no tint.
            colour = materials[name].colour if texture else None
            materials[name] = Material(colour, texture, scale, offset)
    return materials


def _library_files(folder: Path, lines: list[str]) -> Iterator[Path]:
    """Yield the files that exist. A line may name several, or one with spaces."""
    for line in dict.fromkeys(lines):
        for name in re.split(r"(?i)(?<=\.mtl)\s+", line):
            with suppress(FileNotFoundError):
                yield find_file(folder, name)


def _definitions(library: Path) -> dict[str, dict[str, str]]:
    definitions: dict[str, dict[str, str]] = {}
    fields: dict[str, str] = {}
    for line in statements(library):
        key, rest, *_ = *line.split(maxsplit=1), ""
        if key.lower() == "newmtl":
            fields = definitions[rest] = {}
        else:
            fields[key.lower()] = rest
    return definitions


def _colour(text: str) -> NDArray | None:
    """Read RGB, or one grey level. Spectra are passed over."""
    levels = re.match(rf"({_NUMBER}\s*){{1,3}}", text)
    if not levels:
        return None
    return to_unit_range(np.resize(np.array(levels[0].split(), float), 3))


def _split_options(text: str) -> tuple[dict[str, list[str]], str]:
    options = {}
    while option := _OPTION.match(text):
        options[option[1]], text = option[2].split(), text[option.end() :]
    return options, text
