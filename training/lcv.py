"""Choose the tuned numbers of `skviews.lcv`, and print them.

    python training/lcv.py COIL20 [stereo | search | noise ...]

It uses the built-in chairs and the even-numbered objects of COIL-20, because plain
renders lack the texture and highlights of photos. The odd-numbered objects, which
include the paper's, and the benchmarks' meshes tune nothing.
"""

import argparse
from unittest.mock import patch

import numpy as np

from skviews import LCVTemplateClassifier
from skviews.datasets import load_images, make_chairs
from skviews.lcv import _correspondence, _objective, _search
from skviews.lcv._views import make_target
from skviews.metrics import angular_error

SEED = 7
#: Each stereo weight is tried at these multiples, and moves if that gains this share.
FACTORS, LEAST_GAIN = (0.5, 2.0), 0.01
#: Where that search starts.
START = _correspondence.Weights(
    gradient=8.0,
    saturation=0.2,
    along_rows=0.25,
    across_rows=0.1,
    support=0.5,
    smoothing=1.0,
    window=2.0,
    damping=0.002,
    depth=0.5,
    handicap=0.1,
)


def rows(data, chosen):
    return data.images[chosen], data.target[chosen], data.viewpoints[chosen]


def chairs(n_chairs, n_stored, n_new):
    """Give stored and new views of the built-in chairs."""
    options = {"size": 128, "renderer": "software", "random_state": SEED}
    stored = make_chairs(n_chairs, n_stored, **options)
    new = make_chairs(n_chairs, n_new, "random", **options)
    return rows(stored, slice(None)), rows(new, slice(None))


def turntable(coil, step, n_new):
    """Give the even objects' views at every `step` degrees, and some others."""
    even = np.array([int(name[3:]) % 2 == 0 for name in coil.target])
    stored = coil.viewpoints[:, 0] % step == 0
    others = np.flatnonzero(even & ~stored)
    new = np.random.default_rng(SEED).choice(others, n_new, replace=False)
    return rows(coil, even & stored), rows(coil, new)


def matches(stored, new):
    model = LCVTemplateClassifier().fit(*stored)
    return [model.match(image, name) for image, name, _ in zip(*new, strict=True)]


def stereo(coil):
    """Lower the mean log residual of new views, by one round of coordinate descent."""
    sets = turntable(coil, 40, 50), chairs(6, 30, 4)

    def cost(weights):
        # No retries, which would only cost time.
        with (
            patch.object(_correspondence, "WEIGHTS", weights),
            patch.object(_search, "POOR_RESIDUAL", np.inf),
        ):
            return np.mean([np.log(m.residual) for s in sets for m in matches(*s)])

    best, least = START, cost(START)
    for name, value in START._asdict().items():
        trials = [best._replace(**{name: value * factor}) for factor in FACTORS]
        costs = [cost(trial) for trial in trials]
        print(name, np.round(np.subtract(costs, least), 3), flush=True)
        if min(costs) < least - LEAST_GAIN:
            best, least = trials[np.argmin(costs)], min(costs)
    print(best)


def search(coil):
    """Match the five nearest objects of each picture, and read three numbers off."""
    ratios, misfits, truth, residuals = [], [], [], []
    sets = turntable(coil, 90, 80), turntable(coil, 45, 40), chairs(10, 40, 12)
    for stored, (images, names, _) in sets:
        model = LCVTemplateClassifier(n_candidates=5).fit(*stored)
        codes = np.searchsorted(model.classes_, names)
        for image, code in zip(images, codes, strict=True):
            target = make_target(image[..., None], "auto", grey=True)
            with patch.object(_search, "RIVAL_RATIO", np.inf):
                ranking = _search.rank(model._search, target, retry=False)
            nearest = ranking.shortlist.nearest
            if ranking.misfits.argmin() == code:
                ratios.append(nearest[code] / nearest.min())
                residuals.append(ranking.best.fit.residual)
            misfits.append(ranking.misfits / ranking.misfits.min())
            truth.append(code)

    powers, logs = np.arange(1, 12.5, 0.5), np.log(misfits)
    own = logs[range(len(truth)), truth]
    losses = [np.mean(p * own + np.log(np.exp(-p * logs).sum(axis=1))) for p in powers]
    print(f"RIVAL_RATIO = {np.ceil(max(ratios))}, above that of any right winner")
    print(f"SHARPNESS = {powers[np.argmin(losses)]}, by maximum likelihood")
    print(f"POOR_RESIDUAL = {np.quantile(residuals, 0.75):.2f}, the upper quartile")


def noise(coil):
    """Find the least weight at which 85% of errors lie within twice the stated std."""
    sets = turntable(coil, 30, 100), chairs(10, 60, 10)
    truth = np.concatenate([new[2] for _, new in sets])
    for weight in (0, 1, 2, 4, 8, 16):
        with patch.object(_objective, "SYSTEMATIC", weight):
            found = [match for each in sets for match in matches(*each)]
            errors = angular_error(truth, [match.viewpoint for match in found])
            held = np.mean(errors < [2 * match.viewpoint_std for match in found])
        print(
            f"SYSTEMATIC = {weight}: {held:.0%}, median error {np.median(errors):.2f}"
        )
        if held >= 0.85:
            break


def main():
    parts = {function.__name__: function for function in (stereo, search, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coil", help="the folder coil-20-proc")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    coil = load_images(arguments.coil)
    for name in arguments.parts:
        parts[name](coil)


if __name__ == "__main__":
    main()
