"""Views to train on and views to test on, from meshes or from photos."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch, check_random_state

from skviews import datasets, features
from skviews._core.labels import members
from skviews.classifiers._stored_views import choose_stored

Hemisphere = Literal["upper", "full"]

#: The protocol of Blanz et al.: views of each mesh to train on, and to test on.
TRAINING_VIEWS, TEST_VIEWS = 89, 100
#: Photos of each object to train on.
TRAINING_PHOTOS = 8
#: The side of the crops that stand in for photos of several sizes.
CROP_SIZE = 128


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
        images = features.ObjectCropper(size=CROP_SIZE).fit_transform(images)

    def part(rows: NDArray) -> Bunch:
        angles = None if photos.viewpoints is None else photos.viewpoints[rows]
        return Bunch(images=images[rows], target=photos.target[rows], viewpoints=angles)

    train = np.zeros(len(images), dtype=bool)
    for rows in members(np.unique(photos.target, return_inverse=True)[1]):
        count = int(np.clip(len(rows) // 2, 1, n_train))
        train[rows[_evenly_spaced(part(rows), count)]] = True
    if train.all():
        raise ValueError("Each object has only one photo, which leaves none to test.")
    return part(train), part(~train)


def _evenly_spaced(photos: Bunch, count: int) -> NDArray:
    """Pick photos of one object over its viewpoints, or else over the files' order."""
    order = np.arange(len(photos.target))
    return choose_stored(order[:, None], np.zeros_like(order), photos.viewpoints, count)
