"""The accuracy of ViewRecognizer at its defaults, on real meshes and photos.

Run ``python benchmarks/recognition.py DATA [TABLE ...]``. DATA holds chairs/,
coil-20-proc/, coil-100-part/ and eth-80-part/.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from conditions import ROWS, photograph_all
from sklearn.utils import Bunch

from skviews import ViewRecognizer
from skviews._core.viewpoints import angle_between
from skviews.datasets import load_images, load_meshes, render_views, view_sphere
from skviews.metrics import angular_error

SEED = 2027
TURNTABLES = {"COIL-20": "coil-20-proc", "COIL-100": "coil-100-part"}


def take(data, rows):
    return Bunch(**{k: data[k][rows] for k in ("images", "target", "viewpoints")})


def fit(data):
    return ViewRecognizer(n_jobs=-1).fit(data.images, data.target, data.viewpoints)


def share(name, flags):
    flags = np.concatenate([np.ravel(each) for each in flags])
    print(f"{name:<48}{flags.mean():>8.2%}  {flags.sum()}/{len(flags)}", flush=True)


@cache
def meshes(data):
    return load_meshes(data / "chairs")


def render(data, viewpoints, **options):
    return render_views(meshes(data), viewpoints, 256, "software", n_jobs=-1, **options)


def new_chair_views(data, n_each, seed=SEED, **options):
    random = np.random.RandomState(seed)
    views = [view_sphere(n_each, "random", random_state=random) for _ in meshes(data)]
    return render(data, views, **options)


@cache
def chair_model(data, n_views):
    return fit(render(data, view_sphere(n_views), masks=False))


def turntable_splits(folder, n_views, n_starts):
    """Yield evenly spaced training photos and the rest, from several first azimuths."""
    photos, step = load_images(folder), 360 // n_views
    for start in 5 * (np.arange(n_starts) * (step // 5) // n_starts):
        train = photos.viewpoints[:, 0] % step == start
        yield take(photos, train), take(photos, ~train)


def load_eth(folder):
    """Read ETH-80, whose files are named after the polar angle and the azimuth."""
    photos = load_images(folder / "photos")
    places = [Path(name).stem.split("-")[:0:-1] for name in photos.filenames]
    photos.viewpoints = np.array(places, dtype=float) * (1, -1) + (0, 90)
    return photos


def eth_splits(folder, n_starts):
    """Yield 8 of the 41 photos, each the farthest from those before, and the rest."""
    photos = load_eth(folder)
    directions, which = np.unique(photos.viewpoints, axis=0, return_inverse=True)
    gaps = angle_between(directions[:, None], directions)
    for first in 2 + np.arange(n_starts) * len(directions) // n_starts:
        picks = [first]
        while len(picks) < 8:
            picks.append(gaps[picks].min(axis=0).argmax())
        train = np.isin(which, picks)
        yield take(photos, train), take(photos, ~train)


def mistakes(model, test):
    return model.predict(test.images) != test.target


def accuracy(data):
    test = new_chair_views(data, 400, masks=False)
    for n_views in (89, 25):
        share(f"Chairs, {n_views}", [mistakes(chair_model(data, n_views), test)])
    for name, folder in TURNTABLES.items():
        for n_views in (2, 4, 8):
            splits = turntable_splits(data / folder, n_views, 9)
            share(f"{name}, {n_views}", [mistakes(fit(a), b) for a, b in splits])
    splits = eth_splits(data / "eth-80-part", 6)
    share("ETH-80, 8", [mistakes(fit(a), b) for a, b in splits])


def robustness(data):
    model, test = chair_model(data, 89), new_chair_views(data, 40)
    for name, conditions in ROWS.items():
        pictures, _ = photograph_all(test.images, test.masks, conditions, SEED)
        share(name, [model.predict(pictures) != test.target])
    random, flags = np.random.default_rng(SEED), []
    for seed in range(40):
        field = random.uniform(15, 55)
        studio = {
            "field_of_view": field,
            "distance": random.uniform(1.05, 1.6) / np.sin(np.radians(field / 2)),
            "light": (random.uniform(-70, 70), random.uniform(-10, 70)),
            "color": tuple(random.uniform(0.15, 0.9, 3)),
        }
        flags.append(mistakes(model, new_chair_views(data, 1, SEED + seed, **studio)))
    share("another light, colour, focal length, distance", flags)


def viewpoints(data):
    ((train, test),) = turntable_splits(data / TURNTABLES["COIL-20"], 12, 1)
    for name, model, views in [
        ("COIL-20, 12", fit(train), test),
        ("Chairs, 89", chair_model(data, 89), new_chair_views(data, 40)),
    ]:
        found, std = model.predict_viewpoint(views.images, return_std=True)
        errors = angular_error(views.viewpoints, found)
        median, ninetieth = np.quantile(errors, [0.5, 0.9])
        print(f"{name}: median {median:.2f}°, 90th percentile {ninetieth:.2f}°")
        small = std < np.median(std)
        share("  within twice the std, smaller half", [(errors <= 2 * std)[small]])
        share("  within twice the std, larger half", [(errors <= 2 * std)[~small]])


def unknown(data):
    splits = {"Chairs, 89": (render(data, view_sphere(89)), new_chair_views(data, 20))}
    for name, folder in TURNTABLES.items():
        train, test = next(turntable_splits(data / folder, 18, 1))
        splits[f"{name}, 18"] = train, take(test, slice(None, None, 3))
    for name, (train, test) in splits.items():
        names = np.random.default_rng(SEED).permutation(np.unique(train.target))
        accepted, rejected = [], []
        for half in np.array_split(names, 2):
            model = fit(take(train, np.isin(train.target, half)))
            known = model.set_params(unknown_label="?").predict(test.images) != "?"
            accepted.append(known[np.isin(test.target, half)])
            rejected.append(~known[~np.isin(test.target, half)])
        share(f"{name}: known accepted", accepted)
        share(f"{name}: unknown rejected", rejected)


def calibration(data):
    confidence, right = [], []
    for train, test in turntable_splits(data / TURNTABLES["COIL-20"], 2, 4):
        model = fit(train)
        probabilities = model.predict_proba(test.images)
        confidence.extend(probabilities.max(axis=1))
        right.extend(model.classes_[probabilities.argmax(axis=1)] == test.target)
    bins = np.minimum(np.multiply(confidence, 15).astype(int), 14)
    gaps = np.bincount(bins, np.subtract(confidence, right))
    print(f"COIL-20, 2: expected calibration error {abs(gaps).sum() / len(bins):.3f}")


def main():
    tables = {
        table.__name__: table
        for table in (accuracy, robustness, viewpoints, unknown, calibration)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=tables, help=", ".join(tables))
    arguments = parser.parse_args()
    for name in arguments.tables:
        print(f"\n{name}")
        tables[name](arguments.data)


if __name__ == "__main__":
    main()
