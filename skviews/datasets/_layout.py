"""The layout of a folder of pictures: which file shows which object."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from skviews._io.files import composed, folded
from skviews._io.picture_files import is_picture_name
from skviews.datasets._textures import find_textures

#: The table of viewpoints, at the top or in an object's folder.
TABLE_NAME = "viewpoints.csv"
#: The folder, inside an object's, that holds a mask for each of its pictures.
MASKS_NAME = "masks"
#: The stem of a picture in a flat folder, such as ``obj3__10``.
FLAT_NAME = re.compile(r"(?P<object>.+)__(?P<view>\d+)")

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
#: The suffixes of cameras' raw files, and of other pictures that are not read.
_UNREADABLE = re.compile(
    r"\.(arw|cr[23]|dng|exr|jp2|jxl|nef|orf|psd|raf|rw2|tga)", re.I
)
_EXPECTED = "one folder of pictures for each object, or names such as obj1__0.png"


def find_pictures(root: Path, *, optional: bool = False) -> dict[Path, str]:
    """Map each photo under `root` to its object's name, in natural order.

    To find none is an error, unless photos are `optional`.
    """
    if root.is_file():
        raise NotADirectoryError(f"{root} is a file, not a folder with {_EXPECTED}.")
    folders, pictures = subfolders(root), list(pictures_below(root))
    textures = find_textures(pictures, root)
    named = {
        file: composed(folder.name)
        for folder in folders
        for file in _pictures_in(folder)
        if file not in textures
    }
    loose = [file for file in _pictures_in(root) if file not in textures]
    matches = {file: FLAT_NAME.fullmatch(file.stem) for file in loose}
    flat = {file: composed(match["object"]) for file, match in matches.items() if match}
    found = max(named, flat, key=len)
    left_out = [file for file in pictures if not (file in found or file in textures)]
    unread = [file for folder in (root, *folders) for file in _unreadable_in(folder)]
    if not (found or optional):
        instead = (
            f" Found {others[0]} instead." if (others := left_out + unread) else ""
        )
        raise ValueError(f"{root} must hold {_EXPECTED}.{instead}")
    if left_out:
        warnings.warn(
            f"{len(left_out)} picture(s), such as {left_out[0]}, belong to no object "
            f"and are left out: {root} should hold {_EXPECTED}.",
            stacklevel=4,  # The caller of `load_images`.
        )
    if unread:
        warnings.warn(
            f"{len(unread)} picture(s), such as {unread[0]}, are in a format that is "
            "not read, and are left out. Export them as JPEG or PNG.",
            stacklevel=4,
        )
    return found


def photos_in(folder: Path) -> list[Path]:
    """List the pictures in one object's folder, less its mesh's textures."""
    pictures = _pictures_in(folder)
    textures = find_textures(pictures, folder)
    return [file for file in pictures if file not in textures]


def find_tables(root: Path, files: list[Path]) -> list[Path]:
    """List the tables of viewpoints at the top and beside the pictures."""
    folders = dict.fromkeys([root, *(file.parent for file in files)])
    return [table for folder in folders for table in _named(folder, TABLE_NAME)]


def find_masks(files: list[Path]) -> list[Path] | None:
    """Give the mask of each picture, or None if there are no masks."""
    masks = {
        (folder, folded(mask.stem)): mask
        for folder in {file.parent for file in files}
        for mask_folder in _named(folder, MASKS_NAME)
        for mask in _pictures_in(mask_folder)
    }
    if not masks:
        return None
    for file in files:
        if (file.parent, folded(file.stem)) not in masks:
            raise ValueError(
                f"{file} has no mask of the same name in {file.parent / MASKS_NAME}, "
                "though other pictures have one. Give masks for all or for none."
            )
    return [masks[file.parent, folded(file.stem)] for file in files]


def subfolders(folder: Path) -> list[Path]:
    """List the user's folders inside `folder`, in natural order."""
    return [p for p in _entries(folder) if p.is_dir() and not is_hidden(p.name)]


def is_hidden(name: str) -> bool:
    """Tell whether a folder of this name belongs to the system, not to the user."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"(\d+)", folded(path.name))
    return [int(text) if i % 2 else text for i, text in enumerate(pieces)], path.name


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir(), key=_natural_order)


def _named(folder: Path, name: str) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower() == name)


def _pictures_in(folder: Path) -> list[Path]:
    return [p for p in _entries(folder) if is_picture_name(p) and not p.is_dir()]


def _unreadable_in(folder: Path) -> list[Path]:
    """List the pictures that are not read, and have no copy beside them that is."""
    files = sorted(p for p in folder.glob("[!.]*") if _UNREADABLE.fullmatch(p.suffix))
    copies = {folded(p.stem) for p in _pictures_in(folder)} if files else set()
    return [file for file in files if folded(file.stem) not in copies]


def pictures_below(folder: Path, depth: int = 2) -> Iterator[Path]:
    """Yield the pictures that a user may have meant to be read, masks aside."""
    yield from _pictures_in(folder)
    for subfolder in subfolders(folder) if depth else []:
        if subfolder.name.lower() != MASKS_NAME:
            yield from pictures_below(subfolder, depth - 1)
