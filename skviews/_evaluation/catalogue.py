"""Training and test views from a folder of meshes or photos."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch, check_random_state

import skviews
from skviews import datasets
from skviews._core.labels import members
from skviews.classifiers._stored_views import choose_stored
from skviews.datasets._load_images import list_images
from skviews.recognizer._rolling_jury import LARGE_ROLL

Hemisphere = Literal["upper", "full"]

#: The protocol of Blanz et al.: views of each mesh to train on, and to test on.
TRAINING_VIEWS, TEST_VIEWS = 89, 100
#: Photos of each object to train on.
TRAINING_PHOTOS = 8


def holds_meshes(path: Path) -> bool:
    """Tell a mesh file, or a folder of them, from a folder of photos."""
    from skviews.datasets._mesh_files import SUFFIXES  # It is slow to import.

    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    files = path.glob("[!.]*") if path.is_dir() else [path]
    return any(file.suffix.lower() in SUFFIXES for file in files)


def render_split(
    meshes: dict[str, Any],
    *,
    n_train: int = TRAINING_VIEWS,
    n_test: int = TEST_VIEWS,
    hemisphere: Hemisphere = "upper",
    random_state: int = 0,
    **options: Any,
) -> tuple[Bunch, Bunch]:
    """Render equally spaced views to train on, and random ones of each mesh to test."""
    random = check_random_state(random_state)
    equal = datasets.view_sphere(n_train, hemisphere=hemisphere)
    drawn = [datasets.view_sphere(n_test, "random", hemisphere, random) for _ in meshes]
    options = {"masks": False} | options
    return (
        datasets.render_views(meshes, equal, **options),
        datasets.render_views(meshes, drawn, **options),
    )


def split_photos(photos: Bunch, n_train: int = TRAINING_PHOTOS) -> tuple[Bunch, Bunch]:
    """Train on evenly spaced photos of each object, half at most, and test the rest.

    Photos of several sizes are cropped to one, which the papers' methods need.
    """
    images = photos.images
    if isinstance(images, list):
        images = skviews.ObjectCropper(size=128).fit_transform(images)
    train = np.zeros(len(images), dtype=bool)
    for views in members(np.unique(photos.target, return_inverse=True)[1]):
        count = int(np.clip(len(views) // 2, 1, n_train))
        angles = None if photos.viewpoints is None else photos.viewpoints[views]
        file_order = np.arange(len(views))[:, None]
        spaced = choose_stored(file_order, np.zeros_like(views), angles, count)
        train[views[spaced]] = True
    if train.all():
        raise ValueError("Each object has only one photo, which leaves none to test.")

    def part(rows: NDArray) -> Bunch:
        angles = None if photos.viewpoints is None else photos.viewpoints[rows]
        return Bunch(images=images[rows], target=photos.target[rows], viewpoints=angles)

    return part(train), part(~train)


def learn_catalogue(
    model: "skviews.ViewRecognizer",
    path: Path,
    *,
    up: str = "y",
    hemisphere: Hemisphere = "upper",
    n_views: int | None = None,
    **options: Any,
) -> "skviews.ViewRecognizer":
    """Fit `model` to a folder of photos, or to renders of a folder of meshes.

    Photos and renders wait on disk, so that memory need not hold them.
    """
    work: dict[str, Any] = {"n_jobs": model.n_jobs, "progress": bool(model.verbose)}
    if not holds_meshes(path):
        files, target, viewpoints, mask_files = list_images(path)
        if mask_files is None:
            return model.fit(files, target, viewpoints)
        photos = datasets.load_images(path, **work)
        return model.fit(photos.images, photos.target, photos.viewpoints, photos.masks)
    meshes = datasets.load_meshes(path, up=up)
    if n_views is None:  # Parts at any roll gain much from views twice as dense.
        density = 2 if model.max_roll >= LARGE_ROLL else 1
        n_views = TRAINING_VIEWS * density * (2 if hemisphere == "full" else 1)
    sphere = datasets.view_sphere(n_views, hemisphere=hemisphere)
    with TemporaryDirectory(prefix="skviews-", ignore_cleanup_errors=True) as scratch:
        stack = Path(scratch, "views.npy")
        views = datasets.render_views(
            meshes, sphere, masks=False, memmap=stack, **work, **options
        )
        return model.fit(views.images, views.target, views.viewpoints)
