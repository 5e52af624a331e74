"""Meshes from the files that people export."""

import codecs
import io
import os
import re
from pathlib import Path
from typing import Any, cast

import numpy as np
import trimesh
from numpy.typing import NDArray
from sklearn.utils._param_validation import StrOptions, validate_params
from trimesh.resolvers import FilePathResolver
from trimesh.visual import TextureVisuals
from trimesh.visual.material import Material, MultiMaterial, SimpleMaterial

from skviews.datasets._listing import MESH_SUFFIXES, list_meshes
from skviews.datasets._mesh_checks import check_mesh

MAX_FILE_BYTES = 2**30

#: For each axis that may point up, the rotation that turns it to +Y.
TO_Y_UP = {
    "x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "-x": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
    "-y": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "-z": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
}


@validate_params(
    {"path": [str, os.PathLike], "up": [StrOptions(set(TO_Y_UP))]},
    prefer_skip_nested_validation=True,
)
def load_meshes(path: str | os.PathLike, up: str = "y") -> dict[str, trimesh.Trimesh]:
    """Read a mesh file, or every mesh file in a folder.

    Each OBJ, STL, PLY, OFF, GLB or glTF file is one object. Its parts are moved into
    place and joined, and its stray lines and points are dropped. Its unit and origin
    are kept, and do not matter to `render_views`.

    Parameters
    ----------
    path : str or path-like
        A file or a folder. Subfolders, hidden files and other formats are passed over.
    up : {"y", "z", "x", "-y", "-z", "-x"}, default="y"
        The axis that points up in the files; most CAD programs use "z". The meshes
        are rotated so that it becomes +Y.

    Returns
    -------
    meshes : dict of str to trimesh.Trimesh
        The meshes in order of name, which is the file's without its suffix.

    Raises
    ------
    FileNotFoundError
        If `path` does not exist.
    ValueError
        If there is no mesh file, or one is empty, corrupt, not finite or over 1 GiB.

    Examples
    --------
    >>> import tempfile, trimesh
    >>> from skviews.datasets import load_meshes
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = trimesh.creation.box([1, 2, 9]).export(f"{folder}/post.stl")
    ...     meshes = load_meshes(folder, up="z")
    >>> meshes["post"].extents
    array([1., 9., 2.])
    """
    files = _mesh_files(Path(path).expanduser())
    return {name: _read_mesh(files[name], up) for name in sorted(files)}


def _mesh_files(path: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in list_meshes(path):
        if files.setdefault(file.stem, file) != file:
            raise ValueError(
                f"{files[file.stem]} and {file.name} would both be named "
                f"{file.stem!r}; rename or remove one."
            )
    if not files:
        raise ValueError(f"Found no mesh file ({', '.join(MESH_SUFFIXES)}) at {path}.")
    return files


def _read_mesh(file: Path, up: str) -> trimesh.Trimesh:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{file} is over the limit of 1 GiB for a mesh file.")
    try:
        with np.errstate(all="ignore"):
            mesh = _join_parts(_read_parts(file))
    except Exception as error:  # Each of trimesh's parsers fails in its own way.
        raise ValueError(f"{file} cannot be read as a mesh: {error!r}") from error
    check_mesh(mesh, str(file))
    mesh.remove_unreferenced_vertices()
    mesh.vertices = mesh.vertices @ np.transpose(TO_Y_UP[up])
    return mesh


def _read_parts(file: Path) -> list[trimesh.Trimesh]:
    content, kind = file.read_bytes(), file.suffix.lower()[1:]
    if kind == "obj":
        # trimesh skips a line that has a byte order mark, an indent or tabs.
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" ")
        content = re.sub(rb"\n +", b"\n", content.lstrip())
    # Processing would drop the vertices that are not finite, and hide the fault.
    scene = trimesh.load_scene(
        io.BytesIO(content), kind, FilePathResolver(str(file)), process=False
    )
    return [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]


def _join_parts(parts: list[trimesh.Trimesh]) -> trimesh.Trimesh:
    """Join meshes. trimesh's own way packs materials into one, and spoils them."""
    if len(parts) == 1:
        return parts[0]
    if not any(isinstance(part.visual, TextureVisuals) for part in parts):
        return cast(trimesh.Trimesh, trimesh.util.concatenate(parts))
    materials, uvs = zip(*map(_material_and_uv, parts), strict=True)
    owners = np.repeat(range(len(parts)), [len(part.faces) for part in parts])
    visual = TextureVisuals(
        np.vstack(uvs), MultiMaterial(list(materials)), face_materials=owners
    )
    vertices, faces = trimesh.util.append_faces(
        [part.vertices for part in parts], [part.faces for part in parts]
    )
    return trimesh.Trimesh(vertices, faces, visual=visual, process=False)


def _material_and_uv(part: trimesh.Trimesh) -> tuple[Material, NDArray]:
    visual: Any = part.visual
    no_uv = np.zeros((len(part.vertices), 2))
    if isinstance(visual, TextureVisuals):
        return visual.material, no_uv if visual.uv is None else visual.uv
    return SimpleMaterial(diffuse=visual.main_color), no_uv
