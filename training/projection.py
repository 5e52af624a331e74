"""Learn which terms of the descriptor survive the way from a mesh to a photo.

    python training/projection.py

It is linear discriminant analysis in each harmonic. The scatter within a class is that
between a simulated photo and a template from a few degrees aside.
"""

from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.transform import Rotation
from solids import random_shapes
from tqdm import tqdm

from skviews._rendering.photos import simulate_photo
from skviews.detection import descriptor
from skviews.detection.descriptor import N_TERMS, describe
from skviews.detection.network import SIZE, estimate_geometry
from skviews.detection.templates import render_view

SEED, N_SHAPES, PHOTOS_A_SHAPE = 1, 600, 4
#: The standard deviation of a view's tilt from its nearest template, in degrees.
TILT = 3.0
#: The share of the scatter between classes that is added to that within them.
SHRINKAGE = 0.3


def make_pairs():
    """Give the harmonics of photos, and of their templates."""
    random, pairs = np.random.default_rng(SEED), []
    for shape in tqdm(random_shapes(N_SHAPES, SEED) * PHOTOS_A_SHAPE, mininterval=20):
        photo = simulate_photo(shape, SIZE, random.uniform(0.8, 1.05), random)
        tilt = Rotation.from_rotvec([*random.normal(0, TILT, 2), 0], degrees=True)
        template = render_view(shape, tilt.as_matrix() @ photo.pose[:3, :3])[0]
        estimate = estimate_geometry(photo.pixels)[0]
        pairs.append([describe(estimate)[0], describe(template)[0]])
    return np.array(pairs).transpose(1, 2, 0, 3)


def discriminants(photos, templates, shrinkage=SHRINKAGE):
    """Give the mean and the axes, from ``(harmonics, n, terms)`` arrays."""
    mean = np.zeros_like(templates[:, 0])
    mean[0] = (templates[0] + photos[0]).mean(axis=0) / 2
    gaps = photos - templates
    sizes = np.linalg.norm(gaps, axis=(0, 2))
    gaps /= np.maximum(sizes / np.median(sizes), 1)[
        :, None
    ]  # Some photos are hopeless.
    axes = []
    for gap, template in zip(gaps, templates - mean[:, None], strict=True):
        between, within = (each.conj().T @ each for each in (template, gap))
        within += shrinkage * between + 1e-3 * within.trace() / len(within) * np.eye(
            len(within)
        )
        axes.append(eigh(between, within)[1][:, -N_TERMS:])
    axes[0] = np.real(axes[0])
    return {"mean": mean, "axes": np.array(axes, np.complex64)}


if __name__ == "__main__":
    output = Path(descriptor.__file__).with_name("projection.npz")
    np.savez_compressed(output, **discriminants(*make_pairs()))
