"""Fit the weights in skviews/recognizer/_locating/weights.py, and print them.

Each stage sees what the one before it passes on under the present weights, so run this
twice after a change. Its seeds differ from those of scenes.py.
"""

import argparse
from collections import defaultdict

import numpy as np
from scene_sets import catalogue, hits
from scipy.optimize import minimize
from scipy.special import expit

from skviews import ViewRecognizer
from skviews._core.viewpoints import angle_between
from skviews.datasets import make_scenes
from skviews.datasets._scenes.photographs import shipped_photographs
from skviews.recognizer._locating import weights
from skviews.recognizer._locating.search import SceneSearch

#: Each catalogue's name, seed and picture size, and its share of the scenes.
SETS = [
    ("chairs", 1, 128, 0.25),
    ("chairs", 2, 192, 0.2),
    ("built-in", 3, 128, 0.15),
    ("parts", 4, 128, 0.1),
    ("coil-20", 5, 128, 0.1),
    ("coil-100", 6, 128, 0.1),
    ("grey coil-100", 7, 128, 0.1),
]
SCALES = 0.6, 1.6
#: Added to the last intercept, as many of the wrong sightings that the regression
#: counts are explained away by a right one.
LENIENCY = 0.7
PLAIN = [np.full((8, 8, 3), colour) for colour in (255, 20, 215, (150, 110, 70))]


def examples(model, scenes, index):
    """Yield each stage's name, its evidence in a scene, and which entries are right."""
    locator, stored = model._photos.locator, model.views_
    search = SceneSearch(scenes.images[index], SCALES, locator.prepared, locator.lcv)
    rough = search.rough_hypotheses()
    close = search.shortlist(rough)
    for stage, found in (("ROUGH", rough), ("CLOSE", close)):
        boxes = search.scene.factor * found.boxes
        right = hits(stored.labels[found.views], boxes, scenes, index)
        errors = angle_between(
            stored.viewpoints[found.views, None], scenes.viewpoints[index]
        )
        merits = np.where(errors < 20, found.scores[:, None], -99)
        yield stage, found.evidence, right, merits
    if final := list(search.sightings(close)):
        evidence = {
            name: np.array([one.evidence[name] for one in final])
            for name in final[0].evidence
        }
        labels, boxes = zip(*((one.match.label, one.box) for one in final), strict=True)
        merits = evidence["total explained"][:, None]
        yield "FINAL", evidence, hits(labels, boxes, scenes, index), merits


def labelled(evidence, right, merits):
    """Keep the wrong entries, and the best right one for each object."""
    best = np.where(right, merits, -np.inf).argmax(axis=0)[right.any(axis=0)]
    truth = np.isin(np.arange(len(right)), best)
    kept = truth | ~right.any(axis=1)
    return {name: values[kept] for name, values in evidence.items()}, truth[kept]


def fit(rows, signs):
    """Do a lightly regularised logistic regression whose weights keep their signs."""
    names = [name for name in signs if name != "intercept"]
    X = np.vstack([np.column_stack([row[name] for name in names]) for row, _ in rows])
    y = np.concatenate([truth for _, truth in rows])
    mean, spread = X.mean(axis=0), X.std(axis=0) + 1e-9
    X = np.column_stack([(X - mean) / spread, np.ones(len(X))])
    ridge = np.append(np.ones(len(names)), 0)

    def cost(w):
        z = X @ w
        loss = np.logaddexp(0, np.where(y, -z, z)).sum() + ridge @ w**2 / 2
        return loss, X.T @ (expit(z) - y) + ridge * w

    bounds = [(0, None) if signs[name] > 0 else (None, 0) for name in names]
    w = minimize(cost, 0 * ridge, jac=True, bounds=[*bounds, (None, None)]).x
    slopes = w[:-1] / spread
    fitted = {"intercept": w[-1] - slopes @ mean} | dict(
        zip(names, slopes, strict=True)
    )
    return {name: round(float(value), 2) for name, value in fitted.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=400)
    total = parser.parse_args().scenes
    rows = defaultdict(list)
    for name, seed, size, share in SETS:
        train, test, distractors = catalogue(name, seed, size)
        model = ViewRecognizer().fit(train.images, train.target, train.viewpoints)
        for hidden in (0, 0.25):
            scenes = make_scenes(
                test,
                int(share * total / 2),
                distractors=distractors,
                grounds=shipped_photographs() + PLAIN,
                hidden=hidden,
                random_state=1000 + 2 * seed + bool(hidden),
            )
            for index in range(len(scenes.images)):
                for stage, *example in examples(model, scenes, index):
                    rows[stage].append(labelled(*example))
    for stage, found in rows.items():
        fitted = fit(found, getattr(weights, stage))
        fitted["intercept"] += LENIENCY * (stage == "FINAL")
        print(stage, "=", fitted)


if __name__ == "__main__":
    main()
