"""The accuracy of LCVTemplateClassifier, and what each of its parts buys.

Run ``python benchmarks/lcv_accuracy.py COIL20 MESHES [PART ...]``, where the parts are
synthesis, starts, recognition, viewpoint and coverage; by default, all of them. Of
COIL-20 it scores the odd-numbered objects, as the even ones tuned the defaults.
"""

import argparse
from time import process_time

import numpy as np
from lcv import PAPER_OBJECTS, all_objects, around

from skviews import LCVTemplateClassifier
from skviews._image.foreground import foreground_mask
from skviews.datasets import load_images, load_meshes, render_views, view_sphere
from skviews.lcv import LCVPrior
from skviews.metrics import angular_error


def is_held_out(name):
    return int(name[3:]) % 2 == 1


def split(coil, n_views, start=0):
    azimuth = coil.viewpoints[:, 0]
    stored = (azimuth - start) % (360 / n_views) == 0
    held_out = np.array([is_held_out(name) for name in coil.target])
    return [
        (coil.images[rows], coil.target[rows], coil.viewpoints[rows])
        for rows in (stored, ~stored & held_out)
    ]


def chairs(meshes, n_test, size=256):
    spheres = view_sphere(89), view_sphere(n_test, sampling="random", random_state=1)
    sets = [
        render_views(meshes, each, size, "software", masks=False) for each in spheres
    ]
    return [(each.images, each.target, each.viewpoints) for each in sets]


def correlations(match, target):
    """Give the correlation over the frame, and over the union of the two masks."""
    union = match.mask | foreground_mask(target[..., None])
    return match.correlation, np.corrcoef(match.image[union], target[union])[0, 1]


def synthesis(coil, meshes):
    """Basis views 20 degrees either side; affine takes the better of the two alone."""
    objects = list(filter(is_held_out, all_objects(coil)))
    variants = {
        "default": lambda X, y, v: [LCVTemplateClassifier().fit(X, y, v)],
        "no viewpoints": lambda X, y, v: [LCVTemplateClassifier().fit(X, y)],
        "rigid=False": lambda X, y, v: [
            LCVTemplateClassifier(rigid=False).fit(X, y, v)
        ],
        "affine only": lambda X, y, v: [
            LCVTemplateClassifier().fit(X[i::2], y[i::2]) for i in (0, 1)
        ],
    }
    for name, fit in variants.items():
        scores = []
        for centre in range(0, 360, 30):
            training, targets = around(coil, objects, centre)
            models = fit(*training)
            for target, label in zip(targets, objects, strict=True):
                scores.append(
                    max(correlations(m.match(target, label), target) for m in models)
                )
        for where, rows in (("0", scores[: len(objects)]), ("12 centres", scores)):
            frame, union = np.transpose(rows)
            print(
                f"{name:<14}{where:<11} mean {frame.mean():.3f}, "
                f"worst {frame.min():.3f}, "
                f"{(frame < 0.93).sum()} of {len(frame)} under 0.93; "
                f"union {union.mean():.3f}"
            )


def starts(coil, meshes):
    """Start from random points about as far away as the paper's."""
    training, targets = around(coil, PAPER_OBJECTS)
    best = LCVTemplateClassifier().fit(*training).correlation(targets).max(axis=1)
    middle = np.array([0, 0.5, 0, 0.5, 0, 0, 0, 0.5, 0, 0.5])
    points = np.random.default_rng(0).normal(
        middle, [5, 0.6, 0.6, 0.6, 0.6] * 2, (10, 10)
    )
    for optimizer, anneal in (
        ("gauss-newton", False),
        ("simplex", False),
        ("simplex", True),
    ):
        for prior in ("auto", None):
            reached = []
            for x0 in points:
                model = LCVTemplateClassifier.from_paper(
                    optimizer, x0=x0, prior=prior, anneal=anneal
                )
                model.fit(*training)
                reached += [
                    model.match(*each).correlation
                    for each in zip(targets, PAPER_OBJECTS, strict=True)
                ]
            rate = (np.reshape(reached, (-1, len(best))) >= 0.95 * best).mean()
            print(
                f"{optimizer}, {anneal=}, {prior=}: {rate:.0%} of {len(reached)} runs"
            )


def report_errors(title, model, X, y):
    start = process_time()
    probabilities = model.predict_proba(X)
    each = (process_time() - start) / len(X)
    wrong = model.classes_[probabilities.argmax(axis=1)] != y
    print(
        f"{title}: {wrong.sum()} of {len(y)} wrong ({wrong.mean():.2%}), "
        f"{1 - probabilities.max(axis=1).mean():.2%} expected; {each * 1e3:.1f} ms each"
    )


def recognition(coil, meshes):
    for n_views, start in ((8, 0), (8, 15), (8, 30), (4, 0)):
        train, (X, y, _) = split(coil, n_views, start)
        model = LCVTemplateClassifier().fit(*train)
        report_errors(f"COIL-20, {n_views} views from {start}", model, X, y)
    train, (X, y, _) = split(coil, 8)
    report_errors("COIL-20, 8 views, no viewpoints", model.fit(*train[:2]), X, y)
    train, (X, y, _) = chairs(meshes, 40)
    report_errors("Chairs, 89 views", model.fit(*train), X, y)


def viewpoint(coil, meshes):
    sets = {
        "COIL-20, 12 views": split(coil, 12),
        "Chairs, 89 views": chairs(meshes, 20),
    }
    for title, (train, (X, _, truth)) in sets.items():
        for rigid in (True, False):
            model = LCVTemplateClassifier(rigid=rigid).fit(*train)
            matches = [model.match(picture) for picture in X]
            errors = angular_error(truth, [match.viewpoint for match in matches])
            held = errors < [2 * match.viewpoint_std for match in matches]
            print(
                f"{title}, rigid={rigid}: median {np.median(errors):.2f}, "
                f"90th percentile "
                f"{np.quantile(errors, 0.9):.2f}; "
                f"{held.mean():.0%} of {len(X)} within 2 std"
            )


def inside_90(samples, truth):
    low, high = np.quantile(samples, [0.05, 0.95], axis=0)
    return (low <= truth) & (truth <= high)


def coverage(coil, meshes, n_targets=300, n_samples=1000):
    """How often 90% intervals hold the truth. The noise is estimated, not given."""
    random = np.random.default_rng(0)
    learnt = LCVPrior.from_mesh(next(iter(meshes.values())))
    prior = LCVPrior(learnt.mean, learnt.std / 3)
    training, _ = around(coil, PAPER_OBJECTS)
    model = LCVTemplateClassifier(prior=prior, rigid=False, background="black").fit(
        *training
    )
    covered = []
    for label in random.choice(PAPER_OBJECTS, n_targets):
        truth = random.normal(prior.mean, prior.std)
        target = random.normal(model.pair(label).synthesize(truth), 0.05)
        covered.append(
            inside_90(model.sample_posterior(target, label, n_samples).samples, truth)
        )
    print(
        f"Drawn from the model: {np.mean(covered):.1%};",
        np.mean(covered, axis=0).round(2),
    )

    train, test = chairs(meshes, n_targets // len(meshes))
    model, covered = LCVTemplateClassifier().fit(*train), []
    for picture, label, truth in zip(*test, strict=True):
        errors = model.sample_posterior(picture, label, n_samples).viewpoints - truth
        covered.append(inside_90((errors + 180) % 360 - 180, 0))
    print("Azimuth and elevation of renders:", np.mean(covered, axis=0).round(2))


def main():
    parts = {
        f.__name__: f for f in (synthesis, starts, recognition, viewpoint, coverage)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coil", help="the folder coil-20-proc")
    parser.add_argument("meshes", help="a folder of meshes")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    coil, meshes = load_images(arguments.coil), load_meshes(arguments.meshes)
    for name in arguments.parts:
        print(f"\n{name.capitalize()}")
        parts[name](coil, meshes)


if __name__ == "__main__":
    main()
