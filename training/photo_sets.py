"""The objects on which the weights for photos are learnt, and catalogues of them.

They are COIL-20, every other object of COIL-100, ETH-80 and the products, and generated
chairs and parts. Real photos cannot be done without: renders have no texture.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh

from skviews import ViewRecognizer
from skviews._core.viewpoints import angle_between
from skviews._image.augmentation import rolled
from skviews._image.crop_stacks import crop_all, with_channels
from skviews._io.sources import open_pictures
from skviews.datasets import (
    load_images,
    make_chair_meshes,
    make_part_meshes,
    render_views,
    view_sphere,
)
from skviews.recognizer._views import StoredViews

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from conditions import photograph_all
from recognition import load_eth

N_MESHES, SIZE = 14, 128


class PhotoSet(NamedTuple):
    """Views of some objects, and how many of each a catalogue may have."""

    views: StoredViews
    counts: tuple[int, ...]
    #: Upright and rolled queries; None if the views that a catalogue leaves serve.
    upright: StoredViews | None = None
    any_roll: StoredViews | None = None


def tuning_sets(data, seed):
    """Read and render all the sets. `data` is the folder of the real ones."""
    random = np.random.RandomState(seed)
    solids = {
        "box": trimesh.creation.box((2, 3, 5)),
        "bar": trimesh.creation.box((2, 5, 2)),
        "rod": trimesh.creation.cylinder(1, 5, sections=64),
    }
    parts = make_part_meshes(N_MESHES - len(solids), random_state=seed) | solids
    chairs = make_chair_meshes(N_MESHES, random_state=seed)
    turntable = 1, 2, 2, 4, 4, 8, 8, 18, 36
    return {
        "COIL-20": PhotoSet(_cropped(load_images(data / "coil-20-proc")), turntable),
        "COIL-100": _every_other(load_images(data / "coil-100-part"), turntable),
        "ETH-80": _every_other(load_eth(data / "eth-80-part"), (4, 8, 11, 20)),
        "products": _every_other(load_images(data / "products"), (1, 2, 3, 3)),
        "chairs": _rendered(chairs, "upper", (12, 25, 25, 89), random),
        "parts": _rendered(parts, "full", (40, 40, 90, 178), random),
    }


def draw_catalogue(photo_set, counts, random, any_roll=False):
    """Give ``counts[i]`` views of the i-th of some random objects, and all queries."""
    views, chosen = photo_set.views, []
    names = random.permutation(np.unique(views.labels))
    for name, count in zip(names, counts, strict=False):
        own = np.flatnonzero(views.labels == name)
        chosen.extend(own[_spread(views.viewpoints[own], count, random)])
    is_stored = np.isin(range(len(views.labels)), chosen)
    queries = photo_set.any_roll if any_roll else photo_set.upright
    return views.subset(is_stored), queries or views.subset(~is_stored)


def randomly_rolled(views, random):
    """Turn each crop by any angle."""
    rolls = random.uniform(-180, 180, len(views.labels))
    crops = map(rolled, views.images, views.masks, rolls)
    images, masks = map(np.array, zip(*crops, strict=True))
    return replace(views, images=images, masks=masks)


def _spread(viewpoints, count, random):
    """Pick views, each the farthest from those before, or else at random."""
    if np.isnan(viewpoints).any():
        return random.permutation(len(viewpoints))[:count]
    gaps = angle_between(viewpoints[:, None], viewpoints)
    picks = [random.integers(len(gaps))]
    while len(picks) < count:
        picks.append(gaps[picks].min(axis=0).argmax())
    return picks


def _cropped(photos, images=None):
    images = photos.images if images is None else images
    pictures = open_pictures(ViewRecognizer(), images, reset=True)
    crops = crop_all(pictures, background="auto")
    angles = photos.viewpoints
    if angles is None:
        angles = np.full((len(pictures), 2), np.nan)
    return StoredViews(crops.images, crops.masks, photos.target, angles, crops.scales)


def _every_other(photos, counts):
    views = _cropped(photos)
    is_kept = np.isin(views.labels, np.unique(views.labels)[::2])
    return PhotoSet(views.subset(is_kept), counts)


def _rendered(meshes, hemisphere, counts, random):
    """Of the queries, a quarter are made to look like photos, and a quarter relit."""

    def render(viewpoints, **options):
        return render_views(meshes, viewpoints, SIZE, "software", **options)

    def queries(max_roll):
        views = StoredViews.empty()
        for i in range(32):
            angles = [view_sphere(1, "random", hemisphere, random) for _ in meshes]
            options = {"roll": random.uniform(-max_roll, max_roll)}
            if i % 4 == 1:
                options["light"] = random.uniform(-70, 70), random.uniform(-10, 70)
                options["color"] = random.uniform(0.15, 0.9)
                options["field_of_view"] = random.uniform(15, 55)
            shots = render(angles, **options)
            photos = None
            if i % 4 == 3:
                photos = photograph_all(shots.images, shots.masks, seed=i)[0]
            crops = _cropped(shots, photos)
            views = views.extended(
                replace(crops, images=with_channels(crops.images, 1))
            )
        return views

    views = _cropped(render(view_sphere(max(counts), hemisphere=hemisphere)))
    return PhotoSet(views, counts, queries(0), queries(180))
