"""STL, as text or binary.

trimesh, assimp, meshio and pyvista-stl each fail on padding and on a count of zero, and
all but meshio, which reads only one solid, accept text that is cut short.
"""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_formats.parts import Part

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", 9), ("spare", "<u2")])


def read_stl(file: Path) -> list[Part]:
    """Give all solids as one part, whose triangles share no vertices."""
    content = file.read_bytes()
    if len(content) < _HEADER_BYTES:
        raise ValueError("it is cut short, or is not STL.")
    # A binary file too may start with "solid". But text, where that has its count of
    # triangles, would stand for over 150 million.
    read = _text_corners if content[_HEADER_BYTES - 1] >= ord("\t") else _binary_corners
    vertices = read(content).reshape(-1, 3)
    return [Part(vertices, np.arange(len(vertices)).reshape(-1, 3))]


def _binary_corners(content: bytes) -> NDArray:
    held, rest = divmod(len(content) - _HEADER_BYTES, _FACET.itemsize)
    count = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    if count == 0:  # A program that writes to a stream cannot go back to fill it in.
        n_bytes = len(content[_HEADER_BYTES:].rstrip(b"\r\n").rstrip(b"\0"))
        count = math.ceil(n_bytes / _FACET.itemsize)
    if held < count:
        raise ValueError(f"it is cut short, at {held:,} of {count:,} triangles.")
    surplus = content[_HEADER_BYTES + count * _FACET.itemsize :]
    if rest == 0 and len(set(surplus)) > 2:
        raise ValueError(f"it holds {held:,} triangles, but its header says {count:,}.")
    return np.frombuffer(content, _FACET, count, _HEADER_BYTES)["corners"]


def _text_corners(content: bytes) -> NDArray:
    text = content.lower().rstrip(b"\0\x1a \t\r\n")
    # Names are dropped, since they may hold any keyword.
    text = re.sub(rb"solid[^\r\n]*", b"solid", text)
    n_closed = text.count(b"endsolid")
    is_closed = text.rfind(b"endsolid") > text.rfind(b"facet")
    is_whole = is_closed and text.count(b"solid") == 2 * n_closed
    if not (is_whole or (n_closed == 0 and text.endswith(b"endfacet"))):
        raise ValueError("it is cut short, or is not STL.")
    corners = re.findall(rb"vertex\s+(\S+\s+\S+\s+\S+)", text)
    if len(corners) != 3 * text.count(b"endfacet"):
        raise ValueError("it has facets that are not triangles.")
    return np.array(b" ".join(corners).split(), float)
