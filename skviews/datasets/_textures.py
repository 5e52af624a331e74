"""Which pictures in a catalogue are a mesh's textures, and so are no photos."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from skviews._io.files import folded
from skviews._io.picture_files import PICTURE_SUFFIXES

#: The formats that name texture files, and how many bytes to search; -1 is all.
_HEADER_BYTES = {".mtl": -1, ".gltf": -1, ".glb": 2**20, ".ply": 2**12}
_SUFFIX = re.compile("|".join(map(re.escape, sorted(PICTURE_SUFFIXES)[::-1])))
_LONGEST_PATH = 300


def find_textures(pictures: Iterable[Path], root: Path) -> set[Path]:
    """Give the pictures that a mesh names, in their folder or above it up to `root`."""
    references = cache(_references)
    return {
        picture
        for picture in pictures
        for folder in picture.parents[: len(picture.relative_to(root).parts)]
        if (text := references(folder)) and _is_named(picture.relative_to(folder), text)
    }


def _references(folder: Path) -> str:
    """Give, a line each, the text up to every picture's suffix in a folder's meshes."""
    lines = []
    for file in folder.iterdir():
        if (size := _HEADER_BYTES.get(file.suffix.lower())) and file.is_file():
            with file.open("rb") as stream:
                text = folded(unquote(stream.read(size).decode(errors="replace")))
            for suffix in _SUFFIX.finditer(text):
                start = max(suffix.start() - _LONGEST_PATH, 0)
                lines.append(text[start : suffix.end()].splitlines()[-1])
    return re.sub(r"[\\/]+", "/", "\n".join(lines))


def _is_named(path: Path, references: str) -> bool:
    name = folded(path.as_posix())
    pattern = rf"(?<![\w.-]){re.escape(name)}$"
    return name in references and bool(re.search(pattern, references, re.MULTILINE))
