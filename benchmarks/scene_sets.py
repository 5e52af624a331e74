"""The catalogues and scenes on which `locate` is measured, and its weights fitted."""

from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skviews._image.boxes import box_iou
from skviews._image.crop_stacks import with_channels
from skviews.datasets import (
    load_images,
    load_meshes,
    make_chair_meshes,
    make_part_meshes,
    render_views,
    view_sphere,
)

DATA = Path(__file__).parents[2] / "shared" / "data"
COIL = {"coil-20": "coil-20-proc", "coil-100": "coil-100-part"}


def catalogue(name, seed, size=128):
    """Give 20 objects' training views, their other views, and sets of distractors.

    `name` is "chairs", "built-in", "parts", "coil-20", "coil-100" or "grey coil-100".
    """
    random = np.random.RandomState(seed)

    def random_views(meshes, count):
        viewpoints = [view_sphere(count, "random", random_state=random) for _ in meshes]
        return render_views(meshes, viewpoints, size, "software")

    chairs = random_views(make_chair_meshes(30, 100 + seed), 4)
    if "coil" in name:
        key = name.removeprefix("grey ")
        photos = load_images(DATA / COIL[key])
        other = load_images(DATA / COIL[next(k for k in COIL if k != key)])
        trained = photos.viewpoints[:, 0] % 20 == 5 * seed % 20
        train = subset(photos, trained)
        if name != key:
            train.images = with_channels(train.images, 1)
        parts = random_views(make_part_meshes(20, random_state=seed), 3)
        return train, subset(photos, ~trained), [other, chairs, parts]

    meshes = {
        "chairs": lambda: load_meshes(DATA / "chairs"),
        "built-in": lambda: make_chair_meshes(25, seed),
        "parts": lambda: make_part_meshes(25, random_state=seed),
    }[name]()
    unknown = {key: meshes.pop(key) for key in sorted(meshes)[seed % 5 :: 5]}
    train = render_views(meshes, view_sphere(89), size, "software")
    photos = load_images(DATA / COIL["coil-100"])
    return train, random_views(meshes, 15), [random_views(unknown, 15), chairs, photos]


def subset(data, chosen):
    keys = "images", "target", "viewpoints"
    return Bunch(**{key: data[key][chosen] for key in keys})


def hits(labels, boxes, scenes, index):
    """Mark, as (detections, objects), the right labels with a box IoU of 0.5."""
    overlaps = box_iou(np.reshape(boxes, (-1, 1, 4)), scenes.boxes[index])
    return (overlaps >= 0.5) & (np.array(labels, str)[:, None] == scenes.target[index])
