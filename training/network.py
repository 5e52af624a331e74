"""Train the geometry network on simulated photos, and write its weights.

python training/network.py
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from solids import random_shapes
from torch.nn import functional
from torch_unet import TorchUNet, optimize
from tqdm import trange

from skviews._rendering.geometry_map import EDGE_COS, N_CHANNELS, NORMAL_X
from skviews._rendering.photos import simulate_photo
from skviews.detection import network
from skviews.detection.network import N_OUTPUTS, NETWORK, SIZE, normalize

BATCH, PHOTOS_A_SHAPE = 16, 8
#: Geometry maps are kept as int8, times this.
UNIT = 80


def make_photos(n, seed):
    """Give photos and their maps. Most objects fill the frame, and some are far off."""
    random, shapes = (
        np.random.default_rng(seed),
        random_shapes(n // PHOTOS_A_SHAPE, seed),
    )
    pixels = np.empty((n, SIZE, SIZE, 3), np.uint8)
    maps = np.empty((n, SIZE, SIZE, N_CHANNELS), np.int8)
    for i in trange(n, desc="Simulating", mininterval=20):
        fills = (0.12, 0.7), (0.7, 1.0), (1.0, 1.25)
        fill = random.uniform(*random.choice(fills, p=[0.13, 0.7, 0.17]))
        photo = simulate_photo(shapes[i % len(shapes)], SIZE, fill, random)
        pixels[i], maps[i] = photo.pixels, np.rint(photo.truth.clip(-1.5, 1.5) * UNIT)
    return pixels, maps


def augment(pixels, truth, random):
    """Flip, transpose and recolour one photo, and give it as the network takes it."""
    order, signs = [0, 1, 2, 3, 4, 5], np.ones(N_CHANNELS, np.float32) / UNIT
    if random.random() < 0.5:
        pixels, truth = pixels.swapaxes(0, 1), truth.swapaxes(0, 1)
        order[NORMAL_X : NORMAL_X + 2] = NORMAL_X + 1, NORMAL_X
        signs[EDGE_COS] *= -1
    for axis in (0, 1):
        if random.random() < 0.5:
            pixels, truth = np.flip(pixels, axis), np.flip(truth, axis)
            signs[[NORMAL_X + 1 - axis, EDGE_COS + 1]] *= -1
    mix = np.eye(3)[random.permutation(3)] * random.uniform(0.85, 1.1)
    if random.random() < 0.1:
        mix[:] = 1 / 3
    pixels = cv2.transform(np.ascontiguousarray(pixels), mix)
    return normalize(pixels), np.moveaxis(truth, 2, 0)[order] * signs[:, None, None]


def losses(out, truth):
    """Give the cross-entropies of mask and edges, and the errors of their vectors."""
    planes = out.permute(3, 0, 1, 2).contiguous().float()
    mask, normal, edge, direction, log_error = planes.split([1, 2, 1, 2, 1])
    inside, true_normal, length, true_direction = truth.split([1, 2, 1, 2])
    gap = (normal - true_normal / inside.clamp(min=0.01)).square().sum(0)
    twist = (direction - true_direction / length.clamp(min=0.01)).square().sum(0)
    error = (gap + 0.03**2).sqrt()
    return [
        2 * functional.binary_cross_entropy_with_logits(mask, inside),
        5 * functional.binary_cross_entropy_with_logits(edge, length.clamp(max=1)),
        2 * (inside * error).mean(),
        0.2 * (inside * (error.detach() * (-log_error).exp() + log_error)).mean(),
        (length * twist).mean(),
    ]


def train(pixels, maps, n_steps, seed):
    """Yield the model as it learns."""
    torch.manual_seed(seed)
    random, model = np.random.default_rng(seed), TorchUNet(NETWORK)

    def batch_losses():
        chosen = random.integers(len(pixels), size=BATCH)
        pairs = [augment(pixels[i], maps[i], random) for i in chosen]
        inputs, truth = zip(*pairs, strict=True)
        blocks = model(inputs).unflatten(3, (2, 2, N_OUTPUTS))
        out = blocks.transpose(2, 3).reshape(BATCH, SIZE, SIZE, N_OUTPUTS)
        return losses(out, torch.from_numpy(np.stack(truth, axis=1)))

    for _ in optimize(model, batch_losses, n_steps):
        yield model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=56_000)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    default = Path(network.__file__).with_suffix(".npz")
    parser.add_argument("--output", type=Path, default=default)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    photos = make_photos(arguments.photos, arguments.seed)
    for model in train(*photos, arguments.steps, arguments.seed):
        np.savez_compressed(arguments.output, **model.folded())


if __name__ == "__main__":
    main()
