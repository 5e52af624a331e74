"""The arguments of `fit` that concern objects with a mesh."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

from skviews._core.crop import check_mask
from skviews._core.figure import resize_mask
from skviews._core.pictures import to_uint8
from skviews._core.sources import NamedPicture
from skviews.datasets import load_meshes
from skviews.datasets._mesh_checks import check_meshes
from skviews.recognizer._views import StoredViews


def open_meshes(meshes: Any) -> dict[Any, Trimesh]:
    """Give sound meshes by name, from a path or from meshes."""
    if isinstance(meshes, str | PathLike):
        return load_meshes(meshes)
    return check_meshes(meshes)


def masked(picture: NamedPicture, mask: Any) -> NamedPicture:
    """Make a picture transparent outside a user's mask, if there is one."""
    if mask is None:
        return picture
    alpha = resize_mask(check_mask(mask, picture), picture.pixels.shape[:2])
    alpha = to_uint8(np.divide(alpha, alpha.max() or 1, dtype=np.float32))
    return picture._replace(
        pixels=_with_alpha(to_uint8(picture.pixels[..., :3]), alpha)
    )


def stored_photos(views: StoredViews) -> list[tuple[Any, NamedPicture]]:
    """Give stored crops as labelled photos, for objects that now have a mesh."""
    alphas = views.masks[..., None]
    colors = (
        (255.0 * views.images / np.maximum(alphas, 1)).clip(0, 255).astype(np.uint8)
    )
    return [
        (
            label,
            NamedPicture(_with_alpha(color, alpha), alpha.shape, f"a photo of {label}"),
        )
        for label, color, alpha in zip(
            views.labels.tolist(), colors, views.masks, strict=True
        )
    ]


def _with_alpha(color: NDArray, alpha: NDArray) -> NDArray:
    return np.dstack([np.broadcast_to(color, (*alpha.shape, 3)), alpha])
