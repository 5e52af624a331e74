"""What a folder of photos or meshes holds, before any of them is read."""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import check_viewpoints
from skviews._io.files import StrPath
from skviews.datasets._layout import (
    FLAT_NAME,
    TABLE_NAME,
    find_masks,
    find_pictures,
    find_tables,
    folded,
    subfolders,
)
from skviews.datasets._viewpoint_table import read_viewpoints

MESH_SUFFIXES = (
    ".3mf",
    ".glb",
    ".gltf",
    ".obj",
    ".off",
    ".ply",
    ".step",
    ".stl",
    ".stp",
)
#: The names of 3-D files that must be exported first. Creo numbers its versions, as in
#: ``cap.prt.3``.
_UNREADABLE = re.compile(
    r"(?P<stem>.+)\.(?:"
    r"sld(?:prt|asm)|ige?s|f3[dz]|ipt|iam|cat(?:part|product)|cgr|3dxml|par|psm|jt"
    r"|(?:prt|asm)(?:\.\d+)?|x_[tb]|sa[tb]|fcstd|scad|brep|3dm|skp|dwg|dxf|ifc|rvt"
    r"|shapr|scdoc|stp[xz]|amf|blend|fbx|dae|3ds|max|c4d|usd[acz]?|wrl|vrml|x3d|vt[kp]"
    r"|(?:obj|ply|ste?p|stl)\.(?:gz|zip))",
    re.IGNORECASE,
)
#: COIL's turntable stopped every 5 degrees, 72 times.
_COIL_STEP, _COIL_VIEWS = 5, 72


class Photos(NamedTuple):
    """A folder's pictures, with an entry for each in every field that is known."""

    files: list[Path]
    target: NDArray
    viewpoints: NDArray | None
    mask_files: list[Path] | None


def list_meshes(path: Path) -> list[Path]:
    """Give the mesh files in a folder, or `path` itself if it is one.

    A CAD file that cannot be read is an error, unless its export lies beside it.
    """
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    files = _visible_files(path) if path.is_dir() else [path]
    meshes = [file for file in files if file.suffix.lower() in MESH_SUFFIXES]
    exported = {folded(file.stem) for file in meshes}
    names = filter(None, (_UNREADABLE.fullmatch(file.name) for file in files))
    if unread := [name[0] for name in names if folded(name["stem"]) not in exported]:
        more = f" and {len(unread) - 5} more" if len(unread) > 5 else ""
        raise ValueError(
            f"Cannot read {', '.join(unread[:5])}{more} in {files[0].parent}. Export "
            "each as STEP, 3MF, STL, OBJ or GLB under the same name, or move it away."
        )
    return meshes


def spare_copies(path: Path) -> list[Path]:
    """Give the 3-D files whose object is read from another file of the same name.

    Plain meshes come first, then STEP, then 3MF, which may hold a whole print bed.
    """
    files = _visible_files(path) if path.is_dir() else []
    ranks = {file: rank for file in files if (rank := _stem_and_rank(file))}
    best = dict(sorted(ranks.values(), reverse=True))
    return [file for file, (stem, rank) in ranks.items() if rank > best[stem]]


def name_meshes(path: Path) -> dict[str, Path]:
    """Give the files that `load_meshes` reads, by their objects' names."""
    files: dict[str, Path] = {}
    listed, spare = list_meshes(path), dict.fromkeys(spare_copies(path))
    for file in listed:
        if file not in spare and files.setdefault(file.stem, file) != file:
            raise ValueError(
                f"{files[file.stem]} and {file.name} would both be named "
                f"{file.stem!r}; rename or remove one."
            )
    below = _meshes_in_subfolders(path)
    if not files:
        suffixes = ", ".join(MESH_SUFFIXES)
        hint = f" Subfolders are not read; one holds {below[0]}." if below else ""
        raise ValueError(f"Found no mesh file ({suffixes}) at {path}.{hint}")
    if spare:
        warnings.warn(
            f"{len(spare)} file(s), such as {next(iter(spare))}, are passed over for "
            "one of the same name in another format. Rename any that is another part.",
            stacklevel=4,  # The caller of `load_meshes`.
        )
    if below:
        warnings.warn(
            f"{len(below)} mesh file(s) in subfolders, such as {below[0]}, are left "
            f"out. Move them into {path} to read them.",
            stacklevel=4,
        )
    return files


def _meshes_in_subfolders(path: Path) -> list[Path]:
    """Give the 3-D files one folder down, which a user may have meant to be read."""
    return [
        file
        for folder in (subfolders(path) if path.is_dir() else [])
        for file in _visible_files(folder)
        if _stem_and_rank(file)
    ]


def list_images(path: StrPath, azimuth_step: float | None = None) -> Photos:
    """Find what `load_images` reads."""
    root = Path(path).expanduser()
    return describe_photos(root, find_pictures(root), azimuth_step)


def describe_photos(
    root: Path, objects: dict[Path, str], azimuth_step: float | None = None
) -> Photos:
    """Find the viewpoints and masks of photos, given with their objects' names."""
    files, target = list(objects), np.array(list(objects.values()))
    viewpoints = _find_viewpoints(root, files, azimuth_step)
    return Photos(files, target, viewpoints, find_masks(files))


def _stem_and_rank(file: Path) -> tuple[str, int] | None:
    """Name the object in a 3-D file, and rank its format; the lowest is read."""
    if name := _UNREADABLE.fullmatch(file.name):
        return folded(name["stem"]), 3
    if (suffix := file.suffix.lower()) in MESH_SUFFIXES:
        return folded(file.stem), {".step": 1, ".stp": 1, ".3mf": 2}.get(suffix, 0)
    return None


def _visible_files(folder: Path) -> list[Path]:
    """List files, but not hidden ones nor the locks that CAD programs leave."""
    entries = sorted(folder.glob("[!.]*"))
    return [p for p in entries if not p.name.startswith("~$") and not p.is_dir()]


def _find_viewpoints(
    root: Path, files: list[Path], azimuth_step: float | None
) -> NDArray | None:
    if tables := find_tables(root, files):
        return read_viewpoints(tables, files)
    names = [FLAT_NAME.fullmatch(file.stem) for file in files if file.parent == root]
    if not any(names):
        return None
    numbers = np.array([float(name["view"]) for name in names if name])
    if azimuth_step is None:
        is_coil = all(re.match(r"obj\d+__", file.name) for file in files)
        azimuth_step = _coil_azimuth_step(root, numbers, is_coil)
    return check_viewpoints(numbers * azimuth_step % 360)


def _coil_azimuth_step(root: Path, numbers: NDArray, is_coil: bool) -> int:
    """Tell COIL-20's view indices from COIL-100's degrees."""
    may_be_degrees = numbers.max() < 360 and not (numbers % _COIL_STEP).any()
    may_be_indices = numbers.max() < _COIL_VIEWS
    if may_be_degrees and not (may_be_indices and numbers.any()):
        return 1
    if may_be_indices and is_coil and not may_be_degrees:
        return _COIL_STEP
    raise ValueError(
        f"The view numbers in {root}, {numbers.min():g} to {numbers.max():g}, may be "
        "degrees or may count the views. Pass azimuth_step=1 for degrees, as in "
        "COIL-100, or the degrees between views, 5 in COIL-20; or add a "
        f"{TABLE_NAME}; or give each object a folder."
    )
