"""A recogniser taught from a catalogue's files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from skviews.datasets._catalogue_files import CatalogueFiles
from skviews.datasets._listing import Photos
from skviews.datasets._load_images import read_photos
from skviews.recognizer import ViewRecognizer


def learn_files(model: ViewRecognizer, files: CatalogueFiles) -> ViewRecognizer:
    """Fit `model` to a catalogue."""
    meshes = read_mesh_files(files.meshes) or None
    return model.fit(**photo_arguments(model, files.photos), meshes=meshes)


def read_mesh_files(files: Mapping[str, Path], up: str = "y") -> dict[str, Any]:
    """Read meshes by name. Photos alone are spared the import of trimesh."""
    if not files:
        return {}
    from skviews.datasets._mesh_files import read_mesh

    return {name: read_mesh(file, up) for name, file in files.items()}


def photo_arguments(model: ViewRecognizer, photos: Photos | None) -> dict[str, Any]:
    """Give the arguments of `fit`. Without masks, few photos are in memory at once."""
    if photos is None:
        return {}
    given = {"X": photos.files, "y": photos.target, "viewpoints": photos.viewpoints}
    if photos.mask_files is None:
        return given
    read = read_photos(photos, n_jobs=model.n_jobs, progress=bool(model.verbose))
    return given | {"X": read.images, "masks": read.masks}


def as_labels(model: ViewRecognizer, names: Iterable[str]) -> list:
    """Give typed names as labels of the model's kind, which may be numbers."""
    present = {str(label): label for label in model.classes_.tolist()}
    has_numbers = np.issubdtype(model.classes_.dtype, np.number)

    def convert(name: str) -> Any:
        is_number = name.removeprefix("-").isdecimal() and str(int(name)) == name
        return present.get(name, int(name) if has_numbers and is_number else name)

    return list(map(convert, names))
