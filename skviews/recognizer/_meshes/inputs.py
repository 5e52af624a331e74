"""The arguments of `fit` that concern objects with a mesh."""

from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

from skviews._image.crop import check_mask
from skviews._image.foreground import resize_mask
from skviews._io.mesh_checks import check_meshes
from skviews._io.pictures import to_uint8
from skviews._io.sources import NamedPicture, as_list
from skviews.datasets._catalogue_files import list_mesh_files
from skviews.datasets._mesh_files import read_mesh
from skviews.recognizer._training import TrainingPictures
from skviews.recognizer._views import StoredViews


def open_meshes(meshes: Any) -> dict[Any, Trimesh]:
    """Give sound meshes by name, from a path or from meshes."""
    if isinstance(meshes, str | PathLike):
        files = list_mesh_files(Path(meshes).expanduser())
        return {name: read_mesh(file) for name, file in sorted(files.items())}
    named = check_meshes(meshes)
    for name in named:
        if not isinstance(name, str | Integral):
            raise ValueError(
                f"A mesh's name must be text or a whole number; got {name!r}."
            )
    return {
        name.item() if isinstance(name, np.generic) else name: mesh
        for name, mesh in named.items()
    }


def given_photos(given: TrainingPictures) -> list[tuple[Any, NamedPicture]]:
    """Read a user's pictures as labelled photos."""
    pictures = map(as_list(given.pictures).read, range(len(given.labels)))
    photos = map(_masked, pictures, given.masks)
    return list(zip(given.labels.tolist(), photos, strict=True))


def stored_photos(views: StoredViews) -> list[tuple[Any, NamedPicture]]:
    """Give stored crops as labelled photos, for objects that now have a mesh."""
    colors = 255.0 * views.images / np.maximum(views.masks[..., None], 1)
    cutouts = map(_with_alpha, colors.clip(0, 255).astype(np.uint8), views.masks)
    return list(map(kept_photo, views.labels.tolist(), cutouts))


def kept_photo(label: Any, pixels: NDArray) -> tuple[Any, NamedPicture]:
    """Give pixels that a model holds as a labelled photo."""
    return label, NamedPicture(pixels, pixels.shape[:2], f"a photo of {label}")


def _masked(picture: NamedPicture, mask: Any) -> NamedPicture:
    """Make a picture transparent outside a user's mask, if there is one."""
    if mask is None:
        return picture
    alpha = resize_mask(check_mask(mask, picture), picture.pixels.shape[:2])
    alpha = to_uint8(np.divide(alpha, alpha.max() or 1, dtype=np.float32))
    colors = to_uint8(picture.pixels[..., :3])
    return picture._replace(pixels=_with_alpha(colors, alpha))


def _with_alpha(colors: NDArray, alpha: NDArray) -> NDArray:
    return np.dstack([np.broadcast_to(colors, (*alpha.shape, 3)), alpha])
