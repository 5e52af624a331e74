"""How well and how fast ObjectCropper finds the object.

python benchmarks/segmentation.py DATA

DATA holds ``chairs/`` (meshes) and ``eth-80-part/`` (``photos/`` and ``masks/``).
"""

import argparse
import time
from pathlib import Path

import numpy as np
from conditions import ROWS, photograph_all

from skviews import ObjectCropper
from skviews.datasets import load_meshes, read_image, render_views, view_sphere


def report(name, pictures, truths):
    """Print a row: the overlap with the true masks, and the CPU time of a crop."""
    cropper = ObjectCropper().fit(pictures)
    pairs = zip(cropper.segment(pictures), truths, strict=True)
    iou = np.array(
        [(found & true).sum() / (found | true).sum() for found, true in pairs]
    )
    cropper.transform(pictures[:1])
    start = time.process_time()
    cropper.transform(pictures)
    milliseconds = 1000 * (time.process_time() - start) / len(pictures)
    print(
        f"| {name} | {len(iou)} | {iou.mean():.3f} | {np.percentile(iou, 5):.3f} "
        f"| {milliseconds:.2f} |",
        flush=True,
    )


def load_eth(folder):
    """Give ETH-80's photos and their masks."""
    photos = sorted(folder.glob("photos/*/*.jpg"))
    masks = [folder / "masks" / p.parent.name / f"{p.stem}.png" for p in photos]
    return [read_image(p) for p in photos], [read_image(p) > 127 for p in masks]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--views", type=int, default=8, help="of each chair")
    parser.add_argument("--seed", type=int, default=11)
    arguments = parser.parse_args()

    print("| Pictures | Count | Mean IoU | 5th percentile | ms a crop |")
    print("|---|---|---|---|---|")
    report("ETH-80", *load_eth(arguments.data / "eth-80-part"))
    views = view_sphere(arguments.views, sampling="random", random_state=arguments.seed)
    meshes = load_meshes(arguments.data / "chairs")
    chairs = render_views(meshes, views, renderer="software")
    for name, conditions in ROWS.items():
        shots = photograph_all(chairs.images, chairs.masks, conditions, arguments.seed)
        report(f"Chairs, {name}", *shots)


if __name__ == "__main__":
    main()
