"""A recogniser fitted to a folder of meshes or photos."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skviews import datasets
from skviews._evaluation.splits import TRAINING_VIEWS, Hemisphere
from skviews.datasets._listing import list_images, list_meshes
from skviews.recognizer import ViewRecognizer
from skviews.recognizer._photos.model import LARGE_ROLL


def holds_meshes(path: Path) -> bool:
    """Tell a mesh file, or a folder of them, from a folder of photos."""
    return bool(list_meshes(path))


def learn_photos(model: ViewRecognizer, path: Path) -> ViewRecognizer:
    """Fit `model` to photos. Without masks, only a few are in memory at a time."""
    listed = list_images(path)
    if listed.mask_files is None:
        return model.fit(listed.files, listed.target, listed.viewpoints)
    photos = datasets.load_images(path, **_work(model))
    return model.fit(photos.images, photos.target, photos.viewpoints, photos.masks)


def learn_meshes(
    model: ViewRecognizer,
    path: Path,
    *,
    up: str = "y",
    hemisphere: Hemisphere = "upper",
    n_views: int | None = None,
    **options: Any,
) -> ViewRecognizer:
    """Fit `model` to renders of meshes, which wait on disk to spare memory."""
    meshes = datasets.load_meshes(path, up=up)
    if n_views is None:  # Parts at any roll gain much from views twice as dense.
        density = 2 if model.max_roll >= LARGE_ROLL else 1
        n_views = TRAINING_VIEWS * density * (2 if hemisphere == "full" else 1)
    sphere = datasets.view_sphere(n_views, hemisphere=hemisphere)
    with TemporaryDirectory(prefix="skviews-", ignore_cleanup_errors=True) as scratch:
        stack = Path(scratch, "views.npy")
        views = datasets.render_views(
            meshes, sphere, masks=False, memmap=stack, **_work(model), **options
        )
        return model.fit(views.images, views.target, views.viewpoints)


def _work(model: ViewRecognizer) -> dict[str, Any]:
    return {"n_jobs": model.n_jobs, "progress": bool(model.verbose)}
