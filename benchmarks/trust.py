"""How far `known` can be trusted, on objects that took no part in training/photos.py.

Run ``python benchmarks/trust.py DATA``. DATA holds chairs/, coil-100-part/,
eth-80-part/ and products/.
"""

import argparse
from pathlib import Path

import numpy as np
from recognition import load_eth, share, take

from skviews import ViewRecognizer
from skviews.datasets import load_images, load_meshes, render_views, view_sphere

N_QUERIES = 40


def answers(model, images):
    probabilities, scores = model.predict_proba(images, return_score=True)
    return model.classes_[probabilities.argmax(axis=1)], scores >= model.threshold_


def small_catalogues(name, train, test):
    """Divide the held-out objects into catalogues of one, two, three and four."""
    random = np.random.default_rng(0)
    names = random.permutation(np.unique(train.target)[1::2])
    known, strangers = [], []
    for own in np.split(names, [1, 3, 6, 10])[:4]:
        stored = take(train, np.isin(train.target, own))
        model = ViewRecognizer(second_look=False).fit(stored.images, stored.target)
        for flags, asked in (known, own), (strangers, np.setdiff1d(names, own)):
            rows = random.permutation(np.flatnonzero(np.isin(test.target, asked)))
            flags.append(answers(model, test.images[rows[:N_QUERIES]])[1])
    share(f"{name}: known views that pass", known)
    share(f"{name}: strangers that pass", strangers)


def lights(folder):
    """Learn three photos of each product, and tint the fourth of the held-out ones."""
    photos = load_images(folder)
    is_new = np.arange(len(photos.target)) % 4 == 3
    model = ViewRecognizer().fit(photos.images[~is_new], photos.target[~is_new])
    pictures, names = photos.images[is_new][1::2], photos.target[is_new][1::2]
    for light in (1, 1, 1), (1.1, 1, 0.8), (0.8, 1, 1.1):
        found, known = answers(model, (pictures / 255 * light).clip(0, 1))
        share(f"Products, light {light}: right", [found == names])
        share(f"Products, light {light}: known", [known])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lights(data / "products")
    coil, eth = load_images(data / "coil-100-part"), load_eth(data / "eth-80-part")
    for name, photos, is_stored in (
        ("COIL-100, 8", coil, coil.viewpoints[:, 0] % 45 == 0),
        ("ETH-80, 11", eth, np.arange(len(eth.target)) % 41 % 4 == 0),
    ):
        small_catalogues(name, take(photos, is_stored), take(photos, ~is_stored))
    meshes = load_meshes(data / "chairs")
    train, test = (
        render_views(meshes, viewpoints, 128, "software")
        for viewpoints in (view_sphere(25), view_sphere(20, "random", random_state=0))
    )
    small_catalogues("Chairs, 25", train, test)


if __name__ == "__main__":
    main()
