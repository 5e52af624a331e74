"""What a folder of photos or meshes holds, before any of them is read."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.files import StrPath
from skviews._core.viewpoints import check_viewpoints
from skviews.datasets._layout import (
    FLAT_NAME,
    TABLE_NAME,
    find_masks,
    find_pictures,
    find_tables,
)
from skviews.datasets._viewpoint_table import read_viewpoints

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".off", ".ply", ".stl")
#: COIL's turntable stopped every 5 degrees, 72 times.
_COIL_STEP, _COIL_VIEWS = 5, 72


class Photos(NamedTuple):
    """A folder's pictures, with an entry for each in every field that is known."""

    files: list[Path]
    target: NDArray
    viewpoints: NDArray | None
    mask_files: list[Path] | None


def list_meshes(path: Path) -> list[Path]:
    """Give the mesh files in a folder, or `path` itself if it is one."""
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    entries = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [p for p in entries if p.suffix.lower() in MESH_SUFFIXES and not p.is_dir()]


def list_images(path: StrPath, azimuth_step: float | None = None) -> Photos:
    """Find what `load_images` reads."""
    root = Path(path).expanduser()
    objects = find_pictures(root)
    files, target = list(objects), np.array(list(objects.values()))
    viewpoints = _find_viewpoints(root, files, azimuth_step)
    return Photos(files, target, viewpoints, find_masks(files))


def _find_viewpoints(
    root: Path, files: list[Path], azimuth_step: float | None
) -> NDArray | None:
    if tables := find_tables(root, files):
        return read_viewpoints(tables, files)
    names = [FLAT_NAME.fullmatch(file.stem) for file in files if file.parent == root]
    if not names:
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
