"""A recogniser fitted to a folder of meshes or photos."""

import warnings
from pathlib import Path

from skviews import datasets
from skviews.datasets._layout import find_pictures
from skviews.datasets._listing import list_images, list_meshes
from skviews.recognizer import ViewRecognizer

#: A file of these formats makes its folder one of meshes, whatever else lies there.
PLAIN_MESHES = ".glb", ".gltf", ".obj", ".off", ".ply", ".stl"


def holds_meshes(path: Path) -> bool:
    """Tell a mesh file, or a folder of them, from a folder of photos.

    A folder of photos stays one, with a warning, if other CAD files lie at its top.
    """
    try:
        if not list_meshes(path):
            return False
    except ValueError:  # It has a CAD file that cannot be read.
        if not _photos_prevail(path):
            raise
    else:
        if not _photos_prevail(path):
            return True
    warnings.warn(
        f"{path} is read as a folder of photos, and its CAD files are left out. To "
        "learn those, give them a folder of their own.",
        stacklevel=2,
    )
    return False


def _photos_prevail(path: Path) -> bool:
    entries = path.glob("[!.]*")
    if any(p.suffix.lower() in PLAIN_MESHES and p.is_file() for p in entries):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):  # They come when it is read.
            return bool(find_pictures(path))
    except (ValueError, NotADirectoryError):
        return False


def learn_photos(model: ViewRecognizer, path: Path) -> ViewRecognizer:
    """Fit `model` to photos. Without masks, only a few are in memory at a time."""
    listed = list_images(path)
    if listed.mask_files is None:
        return model.fit(listed.files, listed.target, listed.viewpoints)
    progress = bool(model.verbose)
    photos = datasets.load_images(path, n_jobs=model.n_jobs, progress=progress)
    return model.fit(photos.images, photos.target, photos.viewpoints, photos.masks)
