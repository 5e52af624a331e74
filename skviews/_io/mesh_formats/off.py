"""Geomview's OFF, with colours on vertices or faces.

trimesh fills in concave faces, assimp drops face colours and faces of over nine
corners, and meshio reads only triangles.
"""

import re
from pathlib import Path

import numpy as np

from skviews._io.mesh_formats.parts import Part
from skviews._io.mesh_formats.polygons import triangulate
from skviews._io.mesh_formats.text import numbers, optional_colours, statements

_HEADER = re.compile(r"(?:ST)?(C?)(N?)OFF\s*(\d+)[ \t]+(\d+).*\n")


def read_off(file: Path) -> list[Part]:
    """Give the file as one part."""
    text = "\n".join(line.partition("#")[0] for line in statements(file))
    if not (header := _HEADER.match(text)):
        raise ValueError("it does not start with OFF and the counts.")
    has_colours, has_normals, n_vertices, n_faces = header.groups()
    lines, end = text[header.end() :].splitlines(), int(n_vertices) + int(n_faces)
    rows, polygons = lines[: int(n_vertices)], lines[int(n_vertices) : end]
    sizes = numbers(polygons, 0, 1)[:, 0].astype(int)
    words = [line.split()[1:] for line in polygons]
    if len(lines) < end or (list(map(len, words)) < sizes).any():
        raise ValueError("it is cut short.")

    vertices = numbers(rows, 0, 3)
    split = list(zip(words, sizes.tolist(), strict=True))
    corners = np.array([word for face, size in split for word in face[:size]], int)
    places, owners = triangulate(vertices, corners, sizes)
    faces = corners[places]
    colours = optional_colours(rows, 6 if has_normals else 3) if has_colours else None
    if colours is not None:
        return [Part(vertices, faces, colours[faces])]
    colours = optional_colours([" ".join(face[size:]) for face, size in split], 0)
    return [Part(vertices, faces, None if colours is None else colours[owners, None])]
