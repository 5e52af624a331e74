"""A catalogue on disk, in which each object has a mesh, photos or both."""

import warnings
from pathlib import Path
from typing import NamedTuple

from skviews._io.files import composed, folded
from skviews.datasets._layout import (
    FLAT_NAME,
    MASKS_NAME,
    find_pictures,
    photos_in,
    pictures_below,
    subfolders,
)
from skviews.datasets._listing import (
    Photos,
    describe_photos,
    list_meshes,
    name_meshes,
    spare_copies,
)
from skviews.datasets._textures import find_textures

#: With such a file at its top, a folder's objects are its mesh files.
PLAIN_MESHES = ".glb", ".gltf", ".obj", ".off", ".ply", ".stl"


class CatalogueFiles(NamedTuple):
    """The files of a catalogue's objects, none of which has been read."""

    meshes: dict[str, Path]
    photos: Photos | None

    @property
    def names(self) -> set[str]:
        """The names of all the objects."""
        return {*self.meshes, *(self.photos.target.tolist() if self.photos else ())}


def list_catalogue(path: Path) -> CatalogueFiles:
    """List a mesh file, a folder of them, or a folder with a folder for each object."""
    if _is_meshes_at_top(path):
        meshes = name_meshes(path)
        pictures = _photos_of_meshes(path, meshes) if path.is_dir() else {}
    else:
        meshes = meshes_of_subfolders(path) if path.is_dir() else {}
        pictures = find_pictures(path, optional=bool(meshes))
        _warn_of_empty_folders(path, {*meshes, *pictures.values()})
    return CatalogueFiles(meshes, describe_photos(path, pictures) if pictures else None)


def list_additions(path: Path) -> CatalogueFiles:
    """List a catalogue, or the folder of a single object."""
    name = composed(path.absolute().name if path.name != ".." else path.resolve().name)
    if path.is_dir() and not any(map(_holds_object, subfolders(path))):
        photos, meshes = photos_in(path), list_meshes(path)
        is_flat = any(FLAT_NAME.fullmatch(file.stem) for file in photos)
        if photos and not is_flat and all(_is_named(m, name) for m in meshes):
            own = dict.fromkeys(photos, name)
            mesh = {name: _mesh_in(path)} if meshes else {}
            return CatalogueFiles(mesh, describe_photos(path, own))
    return list_catalogue(path)


def list_mesh_files(path: Path) -> dict[str, Path]:
    """Name the meshes at `path`, or else those in its objects' folders."""
    if path.is_dir() and not list_meshes(path):
        return meshes_of_subfolders(path) or name_meshes(path)
    return name_meshes(path)


def meshes_of_subfolders(root: Path) -> dict[str, Path]:
    """Give the mesh in each object's folder that has one, under the folder's name."""
    meshes = {}
    for folder in subfolders(root):
        try:
            if list_meshes(folder):
                meshes[composed(folder.name)] = _mesh_in(folder)
        except ValueError as error:
            if not photos_in(folder):
                raise
            warnings.warn(f"{error} Only its photos are learnt.", stacklevel=2)
    return meshes


def _mesh_in(folder: Path) -> Path:
    """Give the only mesh in an object's folder, or the one that bears its name."""
    spare = spare_copies(folder)
    files = [file for file in list_meshes(folder) if file not in spare]
    chosen = [file for file in files if _is_named(file, folder.name)] or files
    if len(chosen) > 1:
        raise ValueError(
            f"{folder} is one object's folder, but holds the meshes {chosen[0].name} "
            f"and {chosen[1].name}. Give each a folder of its own."
        )
    if others := [file for file in files if file != chosen[0]]:
        warnings.warn(
            f"{len(others)} mesh file(s), such as {others[0]}, are left out: the "
            f"object's mesh is {chosen[0].name}.",
            stacklevel=2,
        )
    return chosen[0]


def _warn_of_empty_folders(root: Path, names: set[str]) -> None:
    folders = {composed(folder.name): folder for folder in subfolders(root)}
    empty = [folder for name, folder in folders.items() if name not in names]
    if empty and len(empty) < len(folders):
        warnings.warn(
            f"{len(empty)} folder(s), such as {empty[0]}, hold neither a mesh nor "
            "photos, and are left out.",
            stacklevel=2,
        )


def _is_named(file: Path, name: str) -> bool:
    return folded(file.stem) == folded(name)


def _holds_object(folder: Path) -> bool:
    pictures = [] if folder.name.lower() == MASKS_NAME else photos_in(folder)
    return bool(set(pictures) - find_textures(pictures, folder.parent))


def _is_meshes_at_top(path: Path) -> bool:
    """Tell whether the objects are the mesh files at `path` itself.

    A stray STEP or other CAD file does not make them so in a folder of photos.
    """
    try:
        meshes, refusal = list_meshes(path), None
    except ValueError as error:  # It has a CAD file that cannot be read.
        meshes, refusal = [], error
    if not (meshes or refusal):
        return False
    if path.is_dir() and not _has_plain_mesh(path):
        with warnings.catch_warnings(action="ignore"):  # They come when it is read.
            has_photos = bool(find_pictures(path, optional=True))
        stems = {composed(file.stem) for file in meshes}
        folders = {composed(folder.name) for folder in subfolders(path)}
        if has_photos and not (folders and folders <= stems):
            warnings.warn(
                f"{path} is read as a folder of photos, and its CAD files are left "
                "out. To learn one, put it in its object's folder.",
                stacklevel=2,
            )
            return False
    if refusal:
        raise refusal
    return True


def _has_plain_mesh(folder: Path) -> bool:
    entries = folder.glob("[!.]*")
    return any(p.suffix.lower() in PLAIN_MESHES and p.is_file() for p in entries)


def _photos_of_meshes(root: Path, meshes: dict[str, Path]) -> dict[Path, str]:
    """Give the photos in the folders that are named as one of the mesh files."""
    names = {folded(name): name for name in meshes}
    pictures = list(pictures_below(root))
    textures = find_textures(pictures, root)
    found, left_out = {}, []
    for file in pictures:
        is_preview = file.parent == root and folded(file.stem) in names
        if file in textures or is_preview:
            continue
        if file.parent.parent == root and folded(file.parent.name) in names:
            found[file] = names[folded(file.parent.name)]
        else:
            left_out.append(file)
    if left_out:
        warnings.warn(
            f"{len(left_out)} picture(s), such as {left_out[0]}, are left out, since "
            f"the objects of {root} are its mesh files. To learn both, give each "
            "object a folder with its mesh, its photos or both.",
            stacklevel=2,
        )
    return found
