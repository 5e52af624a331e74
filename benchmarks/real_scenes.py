"""Measure `ViewRecognizer.locate` on real photos, and on trays made of them.

python benchmarks/real_scenes.py DATA [lmo ycb trays]

DATA holds ``lmo``, ``ycb``, ``lego-red`` and ``products``. Times are CPU seconds.
"""

import csv
from time import process_time

import numpy as np
from PIL import Image
from scene_sets import hits
from sklearn.utils import Bunch
from speed_tools import header, print_tables, row

from skviews import ViewRecognizer
from skviews._evaluation import bop
from skviews._image.boxes import box_of
from skviews._image.foreground import foreground_mask
from skviews._io.sources import read_named
from skviews.datasets import load_bop
from skviews.datasets._listing import list_images

DISTANCE = 350, 1500
#: The trays of each data set, and the side of each of their six places.
N_TRAYS, PLACE = 12, 280


def share(count, total):
    return f"{count / max(total, 1):.0%} ({count}/{total})"


def report(name, model, scenes):
    """Print a row of recall, precision and time. Boxes must have an IoU of 0.5."""
    model.locate(scenes.images[0])
    right, reported, start = 0, 0, process_time()
    for index, image in enumerate(scenes.images):
        found = model.locate(image)
        labels, boxes = [each.label for each in found], [each.box for each in found]
        right += hits(labels, boxes, scenes, index).any(axis=0).sum()
        reported += len(found)
    seconds = (process_time() - start) / len(scenes.images)
    total = sum(map(len, scenes.target))
    row(name, share(right, total), share(right, reported), f"{seconds:.2f}")


def lmo(data):
    truth = load_bop(data / "lmo")
    model = ViewRecognizer().fit(meshes=truth.meshes)
    start = process_time()
    scenes = bop.locate_all(model, truth, 0.5, DISTANCE)
    seconds = (process_time() - start) / len(scenes)
    recalls, shares = (
        bop.pose_recalls(truth, scenes),
        bop.detection_shares(truth, scenes, 0.5),
    )
    header(*recalls, *(each.name for each in shares), "Time")
    row(
        *(f"{each:.2f}" for each in recalls.values()),
        *(share(*each[1:]) for each in shares),
        f"{seconds:.2f}",
    )


def ycb(data):
    with (data / "ycb" / "boxes.csv").open() as file:
        truth = list(csv.DictReader(file))
    files = sorted((data / "ycb" / "photos").iterdir())
    own = [[each for each in truth if each["file"] == file.name] for file in files]
    corners = "x0", "y0", "x1", "y1"
    scenes = Bunch(
        images=files,
        target=[np.array([each["label"] for each in rows], str) for rows in own],
        boxes=[
            np.reshape([[int(e[k]) for k in corners] for e in rows], (-1, 4))
            for rows in own
        ],
    )
    header("Scenes", "Recall", "Precision", "Time")
    report("ycb", ViewRecognizer().fit(meshes=data / "ycb" / "meshes"), scenes)


def make_trays(files, labels, random):
    """Cut objects out of their photos, and lay six on white at any angle."""
    scenes = Bunch(images=[], target=[], boxes=[])
    for _ in range(N_TRAYS):
        tray, boxes = Image.new("RGB", (3 * PLACE, 2 * PLACE), "white"), []
        chosen = random.choice(len(files), 6, replace=False)
        for place, file in zip(np.ndindex(3, 2), files[chosen], strict=True):
            pixels = read_named(file, "a photo").pixels[..., :3]
            cutout = Image.fromarray(
                np.dstack([pixels, 255 * foreground_mask(pixels)]).astype(np.uint8)
            )
            cutout = cutout.rotate(
                random.uniform(0, 360), Image.Resampling.BICUBIC, expand=True
            )
            cutout = cutout.crop(cutout.getbbox())
            cutout.thumbnail([int(PLACE * random.uniform(0.6, 0.85))] * 2)
            corner = (np.add(place, 0.5) * PLACE - np.divide(cutout.size, 2)).astype(
                int
            )
            tray.paste(cutout, tuple(corner), cutout)
            boxes.append(box_of(np.asarray(cutout)[..., 3] > 127) + np.tile(corner, 2))
        for key, value in zip(
            scenes, (np.asarray(tray), labels[chosen], np.array(boxes)), strict=True
        ):
            scenes[key].append(value)
    return scenes


def trays(data):
    """Each product's last photo is on the trays, and its others are learnt."""
    random = np.random.default_rng(0)
    header("Trays", "Recall", "Precision", "Time")
    listed = list_images(data / "lego-red" / "photos")
    model = ViewRecognizer().fit(meshes=data / "lego-red" / "meshes")
    report("lego-red", model, make_trays(np.array(listed.files), listed.target, random))
    listed = list_images(data / "products")
    files, labels = np.array(listed.files), listed.target
    is_last = np.append(labels[1:] != labels[:-1], True)
    model = ViewRecognizer().fit(files[~is_last], labels[~is_last])
    report("products", model, make_trays(files[is_last], labels[is_last], random))


if __name__ == "__main__":
    print_tables(__doc__, lmo, ycb, trays)
