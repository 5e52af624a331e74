import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier

from skviews.datasets import view_sphere
from skviews.metrics import angular_error
from skviews.model_selection import ViewpointSplit

HOLD_OUTS = ["viewpoints", "sectors"]


def fold_of_each(viewpoints, y=None, **options):
    folds = np.full(len(viewpoints), -1)
    cv = ViewpointSplit(**options)
    for fold, (train, test) in enumerate(cv.split(folds, y, viewpoints)):
        assert sorted([*train, *test]) == list(range(len(folds)))
        assert (folds[test] == -1).all()
        folds[test] = fold
    assert set(folds) == set(range(cv.get_n_splits()))
    return folds


def random_viewpoints(rng, n):
    return rng.uniform([0, -90], [360, 90], (n, 2))


@pytest.mark.parametrize(
    ("hold_out", "expected"),
    [("viewpoints", np.arange(72) % 4), ("sectors", np.arange(72) // 18)],
)
def test_turntable(hold_out, expected):
    azimuths, y = np.tile(np.arange(0, 360, 5), 3), np.repeat(list("abc"), 72)
    folds = fold_of_each(azimuths, y, n_splits=4, hold_out=hold_out)
    assert_array_equal(folds, np.tile(expected, 3))


def test_sectors_of_an_arc_are_unbroken():
    folds = fold_of_each([-50, -30, -10, 10, 30, 50], n_splits=3, hold_out="sectors")
    assert folds.tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("hold_out", HOLD_OUTS)
def test_one_direction_is_one_viewpoint_however_it_is_written(hold_out):
    first = [[0, 0], [270, 10], [0, 90], [100 / 3, 0], [180, 0], [0, 40]]
    second = [[360, 0], [-90, 10], [123, 90], [33.333, 0], [-180, 0], [359.9999, 40]]
    folds = fold_of_each(first + second, n_splits=3, hold_out=hold_out)
    assert_array_equal(folds[:6], folds[6:])


@pytest.mark.parametrize("n_splits", [2, 3, 5])
@pytest.mark.parametrize("n_views", [25, 89])
def test_held_out_views_of_a_sphere_lie_among_training_views(n_views, n_splits):
    sphere = view_sphere(n_views)
    angles = np.array([angular_error([view] * n_views, sphere) for view in sphere])
    spacing = np.median(np.sort(angles)[:, 1])
    folds = fold_of_each(sphere, n_splits=n_splits)
    to_training = np.where(folds[:, None] != folds, angles, np.inf).min(axis=1)
    assert to_training.max() < 1.5 * spacing


@pytest.mark.parametrize("seed", range(5))
def test_objects_with_their_own_viewpoints_are_spread_evenly(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(range(20), rng.integers(2, 15, size=20)))
    folds = fold_of_each(random_viewpoints(rng, len(y)), y)
    for label in range(20):
        assert np.ptp(np.bincount(folds[y == label], minlength=5)) <= 1


@pytest.mark.parametrize("hold_out", HOLD_OUTS)
@pytest.mark.parametrize("seed", range(3))
def test_folds_do_not_depend_on_order(seed, hold_out):
    rng = np.random.default_rng(seed)
    viewpoints = rng.choice(random_viewpoints(rng, 30), size=100)
    y, order = rng.integers(3, size=100), rng.permutation(100)
    assert_array_equal(
        fold_of_each(viewpoints, y, hold_out=hold_out)[order],
        fold_of_each(viewpoints[order], y[order], hold_out=hold_out),
    )


@pytest.mark.parametrize("hold_out", HOLD_OUTS)
def test_gap_drops_exactly_the_near_views_of_the_same_object(hold_out):
    rng = np.random.default_rng(0)
    viewpoints, y = random_viewpoints(rng, 150), rng.integers(3, size=150)
    angles = np.array([angular_error([view] * 150, viewpoints) for view in viewpoints])
    is_near = (angles < 20) & (y[:, None] == y)
    for train, test in ViewpointSplit(hold_out=hold_out, gap=20).split(
        y, y, viewpoints
    ):
        assert len(train) + len(test) < 150
        assert_array_equal(train, np.flatnonzero(~is_near[test].any(axis=0)))


def test_view_exactly_a_gap_away_is_kept():
    azimuths = np.arange(0, 360, 5)
    train, test = next(ViewpointSplit(4, gap=5).split(azimuths, groups=azimuths))
    assert (len(train), len(test)) == (54, 18)


@pytest.mark.parametrize("routing", [False, True])
def test_repeated_shots_do_not_leak_in_scikit_learn(routing):
    # Each viewpoint is shot three times and labelled at random: only a leak can score.
    rng = np.random.default_rng(0)
    viewpoints = np.tile(random_viewpoints(rng, 100), (3, 1))
    y = np.tile(rng.integers(4, size=100), 3)
    model, groups = KNeighborsClassifier(1), {"groups": viewpoints}
    assert cross_validate(model, viewpoints, y)["test_score"].mean() > 0.9
    with sklearn.config_context(enable_metadata_routing=routing):
        passed = {"params": groups} if routing else groups
        scores = cross_validate(model, viewpoints, y, cv=ViewpointSplit(), **passed)
        search = GridSearchCV(model, {"n_neighbors": [1]}, cv=ViewpointSplit())
        search.fit(viewpoints, y, **groups)
    assert search.best_score_ == scores["test_score"].mean() < 0.4


def test_object_absent_from_training_is_reported():
    with pytest.warns(UserWarning, match="no training picture of 1 object.*'rare'"):
        fold_of_each([0, 90, 0], ["common", "common", "rare"], n_splits=2)


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({}, None, "groups=viewpoints"),
        ({}, list("abcde"), "angles in degrees"),
        ({}, [0, 90], "inconsistent numbers"),
        ({}, [0, 90, 180, 270, 360], "different viewpoints, but groups holds 4"),
        ({"hold_out": "sectors"}, [[0, i] for i in range(5)], "different azimuths"),
        ({"gap": 30}, range(5), "no pictures to train on"),
        ({"gap": -1}, range(5), "gap"),
        ({"n_splits": 1}, range(5), "n_splits"),
        ({"hold_out": "rings"}, range(5), "hold_out"),
    ],
)
def test_bad_input(options, groups, message):
    with pytest.raises(ValueError, match=message):
        list(ViewpointSplit(**options).split(np.zeros(5), groups=groups))
