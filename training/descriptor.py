"""Learn what each histogram counts for in `ViewDescriptor`'s appearance.

    python training/descriptor.py DATA

The weights minimise the log loss of naming new views from catalogues with few views,
where appearance decides. Run ``training/photos.py`` afterwards.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from photo_sets import draw_catalogue, tuning_sets
from scipy.optimize import minimize
from scipy.special import log_softmax

from skviews import LocalRidgeClassifier
from skviews._image.augmentation import FORESHORTENED, RELIT, augment
from skviews.features import _metric
from skviews.features._descriptor import ROLL
from skviews.features._pooling import column_blocks, describe

SEED, N_QUERIES, N_AUGMENTED, RANK = 0, 200, 25, 160
#: The views an object in each set's catalogues.
COUNTS = {
    "COIL-20": (1, 2, 2, 2, 2, 2, 2, 4),
    "COIL-100": (1, 1, 2),
    "ETH-80": (2, 4, 4),
    "products": (1, 1),
    "chairs": (4,),
}
#: The weight of a Gaussian prior on the log weights, against one query.
RIDGE = 3.0
NAMES = list(dict.fromkeys(name for _, name in column_blocks()))


def histograms(images, masks):
    return describe(images, masks, [0], colour=images.shape[3] == 3)[:, 0]


def make_problem(photo_set, count, random):
    """Give a catalogue's rows, codes and changes, and queries with their codes."""
    views, queries = draw_catalogue(photo_set, [count] * 20, random)
    queries = queries.subset(random.permutation(len(queries.labels))[:N_QUERIES])
    classes, codes = np.unique(views.labels, return_inverse=True)
    rows = histograms(views.images, views.masks)
    changes = []
    for kind in (), FORESHORTENED, RELIT:
        some = random.integers(len(rows), size=N_AUGMENTED)
        seed = random.integers(2**31)
        crops = augment(views.images[some], views.masks[some], kind, ROLL, seed)
        changes.append(histograms(*crops[:2]) - rows[some])
    mean = rows.mean(axis=0)
    new = histograms(queries.images, queries.masks) - mean
    truth = classes.searchsorted(queries.labels)
    return rows - mean, codes, np.vstack(changes), new, truth


def loss(parameters, problems):
    """The last parameter is the log of the softmax's sharpness."""
    *weights, sharpness = np.exp(parameters)
    prior, total = dict(zip(NAMES, weights, strict=True)), 0.0
    for rows, codes, changes, queries, truth in problems:
        metric = _metric.appearance_metric(rows, codes, changes, RANK, prior)
        metric = metric[:, metric.any(axis=0)]
        model = LocalRidgeClassifier(n_neighbors=20).fit(rows @ metric, codes)
        logits = sharpness * model.decision_function(queries @ metric)
        total -= log_softmax(logits, axis=1)[range(len(truth)), truth].sum()
    return total + RIDGE * np.square(parameters[:-1]).sum()


def learn(sets):
    random = np.random.default_rng(SEED)
    problems = [
        make_problem(sets[name], count, random)
        for name, counts in COUNTS.items()
        for count in counts
    ]
    start = np.r_[np.zeros(len(NAMES)), np.log(10)]
    options = {"eps": 0.01, "maxiter": 10}
    found = minimize(loss, start, (problems,), "L-BFGS-B", options=options)
    weights = dict(zip(NAMES, np.exp(found.x[:-1]).round(2).tolist(), strict=True))
    path = Path(_metric.__file__).with_name("histogram_weights.json")
    path.write_text(json.dumps(weights, indent=1) + "\n")
    print(f"Log loss {loss(start, problems):.0f} to {found.fun:.0f}: {weights}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    learn(tuning_sets(parser.parse_args().data, SEED))
