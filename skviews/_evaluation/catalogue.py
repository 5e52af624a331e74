"""A recogniser fitted to a folder of meshes or photos."""

from pathlib import Path

from skviews import datasets
from skviews.datasets._listing import list_images, list_meshes
from skviews.recognizer import ViewRecognizer


def holds_meshes(path: Path) -> bool:
    """Tell a mesh file, or a folder of them, from a folder of photos."""
    return bool(list_meshes(path))


def learn_photos(model: ViewRecognizer, path: Path) -> ViewRecognizer:
    """Fit `model` to photos. Without masks, only a few are in memory at a time."""
    listed = list_images(path)
    if listed.mask_files is None:
        return model.fit(listed.files, listed.target, listed.viewpoints)
    work = {"n_jobs": model.n_jobs, "progress": bool(model.verbose)}
    photos = datasets.load_images(path, **work)
    return model.fit(photos.images, photos.target, photos.viewpoints, photos.masks)
