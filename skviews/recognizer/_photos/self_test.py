"""What `fit` finds out by trying the ensemble on its own views."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from skviews._image.augmentation import virtual_views
from skviews._io.pictures import is_tiny
from skviews.recognizer._photos.ensemble import Ensemble
from skviews.recognizer._photos.features import describe
from skviews.recognizer._views import StoredViews

#: The views tried for the threshold, and those of each object tried for look-alikes.
N_TRIALS, N_TRIALS_EACH = 400, 8
#: A score this high is always known: in a small catalogue the trials score too well.
MAX_THRESHOLD = 0.75
BATCH = 64


def choose_threshold(ensemble: Ensemble, views: StoredViews, seed: int) -> float:
    """Find the score that parts known objects from unknown ones.

    A stored view scored without its whole object stands in for an unknown object, and
    scored without itself for a new view of a known one. The threshold passes few of
    the first, but never rejects more than a quarter of the second.
    """
    codes = ensemble.codes
    trials = np.random.default_rng(seed).permutation(len(codes))[:N_TRIALS]
    rows = ensemble.exemplars.rows[trials, 0]
    unknown = _best_scores(ensemble, rows, codes, codes[trials])
    not_alone = np.bincount(codes)[codes[trials]] > 1
    if not_alone.any():
        known = _best_scores(
            ensemble, rows[not_alone], np.arange(len(codes)), trials[not_alone]
        )
    else:
        known = ensemble.scores(_augmented_rows(ensemble, views, trials, seed)).max(
            axis=1
        )
    strict = max(np.quantile(unknown, 0.97), np.quantile(known, 0.1))
    return float(min(strict, np.quantile(known, 0.25), MAX_THRESHOLD))


def find_confusable(
    ensemble: Ensemble, views: StoredViews, seed: int, among: NDArray
) -> list[tuple[int, int]]:
    """List the pairs of classes that fit each other's views as well as their own.

    Each pair has at least one of the classes `among`.
    """
    shares = np.zeros((len(ensemble.views_of),) * 2)
    shares[among] = _mean_scores(ensemble, views, seed, among)
    rivals = np.flatnonzero((shares[among] > 0.1).any(axis=0))
    if len(rivals := np.setdiff1d(rivals, among)):
        shares[rivals] = _mean_scores(ensemble, views, seed, rivals)
    own = shares.diagonal()
    alike = shares + shares.T > 0.7 * (own[:, None] + own)
    is_among = np.isin(range(len(own)), among)
    alike &= (is_among[:, None] | is_among) & (own[:, None] * own > 0)
    return list(zip(*np.nonzero(np.triu(alike, k=1)), strict=True))


def _mean_scores(
    ensemble: Ensemble, views: StoredViews, seed: int, classes: NDArray
) -> NDArray:
    """Score augmented views of each of some classes against all classes."""
    random = np.random.default_rng(seed)
    owned = (ensemble.views_of[code] for code in classes)
    trials = np.array([np.resize(random.permutation(v), N_TRIALS_EACH) for v in owned])
    means = []
    for batch in gen_batches(len(trials), BATCH // N_TRIALS_EACH):
        rows = _augmented_rows(ensemble, views, trials[batch].ravel(), seed)
        scores = ensemble.scores(rows)
        means.append(scores.reshape(-1, N_TRIALS_EACH, scores.shape[1]).mean(axis=1))
    return np.concatenate(means)


def _best_scores(
    ensemble: Ensemble, rows: NDArray, keys: NDArray, barred: NDArray
) -> NDArray:
    scores = [
        ensemble.scores(rows[batch], (keys, barred[batch])).max(axis=1)
        for batch in gen_batches(len(rows), BATCH)
    ]
    return np.concatenate(scores)


def _augmented_rows(
    ensemble: Ensemble, views: StoredViews, trials: NDArray, seed: int
) -> NDArray:
    """Describe fresh augmented views of some stored ones."""
    images, masks = views.images[trials], views.masks[trials]
    if not is_tiny(images):
        roll = min(ensemble.max_roll, 5.0)
        images, masks, _ = virtual_views(images, masks, (), roll, seed)
    return describe(ensemble.features, images, masks)[:, 0]
