"""Learn the weights that name, verify and pose objects that were learnt from pictures.

    python training/photos.py DATA

Each trial is a random catalogue, of one object or of many, with few views or many. It
is asked about new views of its objects, and about strangers.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from photo_sets import draw_catalogue, randomly_rolled, tuning_sets
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from tqdm import tqdm

from skviews._core.viewpoints import angle_between
from skviews.recognizer._photos import weights as shipped
from skviews.recognizer._photos.ensemble import Predictions
from skviews.recognizer._photos.model import PhotoModel
from skviews.recognizer._photos.viewpoints import APART, estimate_pose
from skviews.recognizer._photos.weights import (
    Measures,
    flip_terms,
    known_terms,
    naming_terms,
)

SEED = 0
#: The objects in each set's catalogues, upright and at any roll.
SIZES, ROLLED_SIZES = (1, 1, 2, 3, 3, 5, 5, 8, 20, 20), (2, 5, 20)
#: The known queries of a catalogue, for each object and at most; its strangers; and the
#: queries whose viewpoint is sought.
N_EACH, N_KNOWN, N_STRANGERS, N_POSES = 20, 140, 60, 14
#: The weights of Gaussian priors, against one query, for terms of unit variance.
NAMING_RIDGE, KNOWN_RIDGE = 0.5, 3.0
#: The strangers that pass, and the known views taken for flipped.
STRANGERS_PASSED, FALSE_FLIPS = 0.02, 0.01
#: The local errors, and the look-alikes, that twice `viewpoint_std` covers.
COVERAGE, LOOK_ALIKES_COVERED = 0.92, 0.75
#: What an upright render counts for in naming, against a photo: it errs far more often.
RENDER_WEIGHT = 0.15


class Trial(NamedTuple):
    """A catalogue's measures of some queries, and the truth."""

    name: str
    #: Each query's class; -1 for a stranger.
    codes: np.ndarray
    #: At the layout's roll, and at the edges' if they are matched.
    measures: list[Measures]
    #: For the known queries.
    flip_gains: np.ndarray
    #: Pairs of an `Estimate` and the true viewpoint.
    poses: list


def run_trial(name, photo_set, size, any_roll, random):
    counts = random.choice(photo_set.counts[any_roll:], size)
    if random.random() < 0.75:
        counts[:] = counts[0]
    views, queries = draw_catalogue(photo_set, counts, random, any_roll)
    options = {"features": None, "classifier": None, "n_jobs": 1, "verbose": False}
    model = PhotoModel.learn(views, max_roll=180 if any_roll else 15, seed=0, **options)
    order = random.permutation(len(queries.labels))
    is_known = np.isin(queries.labels[order], model.classes)
    known = order[is_known][: min(N_EACH * size, N_KNOWN)]
    queries = queries.subset(np.r_[known, order[~is_known][:N_STRANGERS]])
    if any_roll and photo_set.any_roll is None:
        queries = randomly_rolled(queries, random)
    codes = model.classes.searchsorted(queries.labels)
    codes[len(known) :] = -1

    ensemble, images, masks = model.ensemble, queries.images, queries.masks
    edges, rolls = ensemble.find_rolls(images, masks)
    all_rolls = [rolls]
    if any_roll:
        edge_rolls = np.array([match.roll for match in edges])
        all_rolls = [ensemble.layout_rolls(images, masks), edge_rolls]
    described = [ensemble.describe(images, masks, each) for each in all_rolls]
    measures = [ensemble.measure(*each, edges) for each in described]
    rows, histograms = described[-1]
    own = (each[: len(known)] for each in (images, masks, histograms, codes))
    poses = []
    if views.has_viewpoints and not any_roll:
        predictions = Predictions(None, None, rows, rolls, edges)
        for i in range(N_POSES):
            neighbours = ensemble.neighbours(predictions, i, codes[i])
            arguments = model.lcv, views.viewpoints, images[i], masks[i], *neighbours
            poses.append((estimate_pose(*arguments), queries.viewpoints[i]))
    return Trial(name, codes, measures, ensemble.flip_gain(*own), poses)


def run_trials(sets):
    plans = [
        (name, photo_set, size, any_roll)
        for any_roll, sizes in ((False, SIZES), (True, ROLLED_SIZES))
        for name, photo_set in sets.items()
        for size in sizes
    ]
    return [
        run_trial(*plan, np.random.default_rng([SEED, i]))
        for i, plan in enumerate(tqdm(plans, disable=None))
    ]


def unreliable_cost(trials):
    """Find the cost at which edges are right as often as the local classifiers."""
    costs, edges_win = [], []
    for trial in trials:
        measures = trial.measures[0]
        by_edges = measures.edge_costs.argmin(axis=1) == trial.codes
        by_scores = measures.scores.sum(axis=2).argmax(axis=1) == trial.codes
        costs.extend(measures.edge_costs.min(axis=1)[by_edges != by_scores])
        edges_win.extend(by_edges[by_edges != by_scores])
    model = LogisticRegression(C=100).fit(np.log(costs)[:, None], edges_win)
    return np.exp(-model.intercept_[0] / model.coef_[0, 0])


def at_chosen_roll(trial, limit):
    """Take each query's measures at the roll that `Ensemble.find_rolls` would give."""
    if len(trial.measures) == 1:
        return trial.measures[0]
    is_poor = trial.measures[0].edge_costs.min(axis=1) >= limit
    pairs = zip(*trial.measures, strict=True)
    return Measures(*(np.where(is_poor, a.T, b.T).T for a, b in pairs))


def fit_softmax(tables, trials):
    """Fit a conditional logit to ``(queries, classes, terms)`` tables."""
    problems = []
    for terms, trial in zip(tables, trials, strict=True):
        terms, codes = terms[trial.codes >= 0], trial.codes[trial.codes >= 0]
        is_upright_render = (
            trial.name in ("chairs", "parts") and len(trial.measures) == 1
        )
        share = RENDER_WEIGHT if is_upright_render else 1.0
        problems.append((terms - terms[range(len(codes)), codes, None], codes, share))
    scales = np.vstack([np.concatenate(t) for t, *_ in problems]).std(axis=0) + 1e-9

    def loss(weights):
        total, gradient = NAMING_RIDGE * weights @ weights / 2, NAMING_RIDGE * weights
        for terms, codes, share in problems:
            logs = log_softmax(terms @ (weights / scales), axis=1)
            total -= share * logs[range(len(codes)), codes].sum()
            gradient = gradient + share * np.tensordot(np.exp(logs), terms, 2) / scales
        return total, gradient

    return minimize(loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B").x / scales


def fit_known(measures, trials, naming):
    """Fit the log odds that the named class is right, and set their zero."""
    terms, is_right, is_stranger = [], [], []
    for each, trial in zip(measures, trials, strict=True):
        # Generated parts have relatives that look the same from many sides.
        counts = trial.name != "parts"
        codes = trial.codes
        named = (naming_terms(each) @ naming).argmax(axis=1)
        rows, places = np.nonzero(each.candidates == named[:, None])
        terms.extend(known_terms(each)[rows, places, :-1])
        is_right.extend((named == codes)[rows])
        is_stranger.extend((codes[rows] < 0) & counts)
    terms = np.array(terms)
    scales = terms.std(axis=0) + 1e-9
    model = LogisticRegression(C=1 / KNOWN_RIDGE, max_iter=2000)
    weights = (
        model.fit((terms - terms.mean(axis=0)) / scales, is_right).coef_[0] / scales
    )
    zero = np.quantile(terms[is_stranger] @ weights, 1 - STRANGERS_PASSED)
    return np.r_[weights, -zero]


def fit_flip_limit(trials):
    """Regress a high quantile of the known queries' gains on their objects' views."""
    counts, gains = [], []
    for trial in trials:
        measures, n = trial.measures[0], len(trial.flip_gains)
        rows, places = np.nonzero(measures.candidates[:n] == trial.codes[:n, None])
        counts.extend(measures.n_views[rows, places])
        gains.extend(trial.flip_gains[rows])
    model = QuantileRegressor(quantile=1 - FALSE_FLIPS, alpha=0, fit_intercept=False)
    return model.fit(flip_terms(np.array(counts)), gains).coef_


def fit_viewpoint_std(trials):
    """Give `local_error`, and the least `alike` that covers the look-alikes."""
    poses = [pose for trial in trials for pose in trial.poses]
    errors = np.array([angle_between(found.pose[:2], truth) for found, truth in poses])
    terms = np.array([found.terms for found, _ in poses])
    model = QuantileRegressor(quantile=COVERAGE, alpha=0, fit_intercept=False)
    is_look_alike = errors > APART + 2 * np.exp(terms[:, 0])
    for alike in np.arange(0.05, 5, 0.05):
        spreads = np.array([found.spread(alike) for found, _ in poses])
        is_local = (spreads < APART) & ~is_look_alike
        model.fit(terms[is_local], np.log(errors[is_local] + 0.1))
        is_covered = errors <= np.exp(model.predict(terms)) + spreads
        if is_covered[is_look_alike].mean() >= LOOK_ALIKES_COVERED:
            break
    return model.coef_, alike


def save(**weights):
    """Replace some of the shipped weights, for the terms of later ones too."""
    weights = shipped.shipped_weights()._replace(**weights)._asdict()
    lines = [
        f' "{name}": {json.dumps(np.round(values, 4).tolist())}'
        for name, values in weights.items()
    ]
    path = Path(shipped.__file__).with_suffix(".json")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    shipped.shipped_weights.cache_clear()


def learn(trials):
    upright = [trial for trial in trials if len(trial.measures) == 1]
    rolled = [trial for trial in trials if len(trial.measures) == 2]
    limit = unreliable_cost(rolled)
    save(unreliable_cost=limit)
    for suffix, some in ("", upright), ("_with_edges", rolled):
        measures = [at_chosen_roll(trial, limit) for trial in some]
        naming = fit_softmax(list(map(naming_terms, measures)), some)
        known = fit_known(measures, some, naming)
        save(**{f"naming{suffix}": naming, f"known{suffix}": known})
    scores = [trial.measures[0].scores[..., :1] for trial in upright]
    local_error, alike = fit_viewpoint_std(upright)
    save(
        sharpness=fit_softmax(scores, upright)[0],
        flip_limit=fit_flip_limit(upright),
        local_error=local_error,
        alike=alike,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    learn(run_trials(tuning_sets(parser.parse_args().data, SEED)))
