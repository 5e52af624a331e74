"""Meshes from the files that people export."""

import os
from pathlib import Path

import numpy as np
import trimesh
from sklearn.utils._param_validation import StrOptions, validate_params

from skviews._io.mesh_checks import MAX_FILE_BYTES, check_mesh
from skviews._io.mesh_formats import gltf, obj, off, ply, step, stl, threemf
from skviews._io.mesh_formats.parts import join_parts
from skviews.datasets._listing import name_meshes

_READERS = {
    ".3mf": threemf.read_3mf,
    ".glb": gltf.read_gltf,
    ".gltf": gltf.read_gltf,
    ".obj": obj.read_obj,
    ".off": off.read_off,
    ".ply": ply.read_ply,
    ".step": step.read_step,
    ".stl": stl.read_stl,
    ".stp": step.read_step,
}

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

    Each STEP, 3MF, STL, OBJ, PLY, OFF, GLB or glTF file is one object. Its parts are
    moved into place and joined, and its stray lines and points are dropped. Its origin
    is kept. STEP and 3MF load in millimetres, and other formats keep their numbers.

    Parameters
    ----------
    path : str or path-like
        A file or a folder. Hidden files, and those that are not CAD, are passed over.
        Of files with one name, a plain mesh is read before STEP, and STEP before 3MF.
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
        If there is no mesh file; if one is empty, cut short, corrupt, not finite or
        over 1 GiB; or if a CAD file, such as SLDPRT or IGES, must first be exported.
    ImportError
        For a STEP file, on a platform that has no wheel of cascadio.

    Warns
    -----
    UserWarning
        If a texture is missing or damaged, if a file is passed over for another of the
        same name, or if subfolders hold mesh files.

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
    files = name_meshes(Path(path).expanduser())
    return {name: read_mesh(files[name], up) for name in sorted(files)}


def read_mesh(file: Path, up: str = "y") -> trimesh.Trimesh:
    """Read and check one file."""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{file} is over the limit of 1 GiB for a mesh file.")
    try:
        with np.errstate(all="ignore"):
            mesh = join_parts(_READERS[file.suffix.lower()](file))
    except (ValueError, OSError) as error:
        raise ValueError(f"{file} cannot be read as a mesh: {error}") from error
    except (ImportError, MemoryError, Warning):
        raise
    except Exception as error:  # Any field of a file may be absent, or of a wrong type.
        raise ValueError(
            f"{file} cannot be read as a mesh: it is corrupt ({error!r})."
        ) from error
    check_mesh(mesh, str(file))
    mesh.vertices = mesh.vertices @ np.transpose(TO_Y_UP[up])
    return mesh
