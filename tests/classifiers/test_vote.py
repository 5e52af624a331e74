import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from skviews import ThresholdVoteClassifier
from skviews.classifiers._blends import Blends
from skviews.datasets import view_sphere
from skviews.metrics import angular_error


def clusters(seed, n=300):
    random = np.random.default_rng(seed)
    y = np.arange(n) % 3
    return random.normal(size=(n, 12)) + random.normal(size=(3, 12))[y], y


def group_distances(X, stored):
    pairs = zip(np.split(X, 4, axis=1), np.split(stored, 4, axis=1), strict=True)
    return np.stack([cdist(a, b) for a, b in pairs], axis=-1)


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.123])
def test_thresholds_admit_as_many_strangers_as_the_rate_allows(rate):
    X, y = clusters(0)
    model = ThresholdVoteClassifier(false_alarm_rate=rate).fit(X, y)
    kept = model.stored_indices_
    alarms = group_distances(X, X[kept]) < model.thresholds_
    counts = (alarms & (y[:, None] != y[kept])[..., None]).sum(axis=0)
    assert counts.max() == np.median(counts) == int(rate * 200)


def test_a_rate_finer_than_one_view_holds_on_new_strangers():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 3)), np.arange(400) % 2
    model = ThresholdVoteClassifier(
        n_stored_views=200, false_alarm_rate=5e-4, n_groups=1
    )
    model.fit(X, y)
    distances = cdist(random.normal(size=(5000, 3)), X[model.stored_indices_])
    assert (distances < model.thresholds_.T).mean() == pytest.approx(5e-4, rel=0.4)


def test_the_whole_part_of_a_score_counts_votes():
    X, y = clusters(1, 400)
    model = ThresholdVoteClassifier(false_alarm_rate=0.02).fit(X[:300], y[:300])
    kept = model.stored_indices_
    below = (group_distances(X[300:], X[kept]) < model.thresholds_).sum(axis=2)
    votes = np.column_stack([below[:, y[kept] == c].sum(axis=1) for c in range(3)])
    assert votes.max() > 5
    assert_array_equal(np.floor(model.decision_function(X[300:])), votes)


def test_without_votes_the_nearest_view_wins():
    X, y = clusters(2, 120)
    model = ThresholdVoteClassifier.from_paper(false_alarm_rate=0).fit(X[:60], y[:60])
    assert_array_equal(model.predict(X[60:]), y[cdist(X[60:], X[:60]).argmin(axis=1)])


@pytest.mark.parametrize("tie_break", ["blend", "view"])
def test_names_do_not_settle_ties(tie_break):
    X, y = clusters(3)
    queries = np.random.default_rng(0).normal(0, 4, (200, 12))
    model = ThresholdVoteClassifier(tie_break=tie_break, false_alarm_rate=0.01)
    assert_array_equal(
        model.fit(X, y).predict(queries), 2 - model.fit(X, 2 - y).predict(queries)
    )


def test_the_distance_to_blends_lies_between_the_hull_and_the_nearest_view():
    rows = np.array([[0.0, 0, 0], [4, 0, 0], [2, 4, 0], [9, 9, 9]])
    blends = Blends(rows, np.array([0, 0, 0, 1]))
    queries = np.array([[1, -2, 0], [-3, -4, 0], [2, 1, 5]])
    found = blends.squared_distances(cdist(queries, rows, "sqeuclidean"))
    assert_allclose(found[:, 0], [4, 25, 25])
    assert_allclose(found[:, 1], ((queries - 9) ** 2).sum(axis=1))


def test_given_views_are_the_ones_stored():
    X, y = clusters(4)
    stored = np.arange(300) % 7 == 0
    model = ThresholdVoteClassifier().fit(X, y, stored=stored)
    assert_array_equal(np.sort(model.stored_indices_), np.flatnonzero(stored))


def test_a_turntable_stores_equal_steps_whatever_the_order():
    X, _ = clusters(5, 144)
    order = np.random.default_rng(0).permutation(144)
    y, azimuth = (order // 72), (order % 72) * 5
    model = ThresholdVoteClassifier(n_stored_views=8).fit(X, y, viewpoints=azimuth)
    for stored in azimuth[model.stored_indices_].reshape(2, 8):
        assert_array_equal(np.diff(np.sort(stored)), 45)


def test_the_sphere_is_covered_by_the_same_directions_for_each_object():
    X, _ = clusters(6, 178)
    views = np.tile(view_sphere(89), (2, 1))
    model = ThresholdVoteClassifier().fit(X, np.arange(178) // 89, viewpoints=views)
    first, second = views[model.stored_indices_].reshape(2, 25, 2)
    assert_array_equal(first, second)
    gaps = [angular_error(first, [view] * 25).min() for view in views[:89]]
    assert max(gaps) < 25


def test_automatic_choice_stores_one_view_of_each_look():
    random = np.random.default_rng(0)
    look = np.r_[np.repeat([0, 1, 2], [30, 3, 2]), np.repeat([3, 4, 5], [2, 9, 9])]
    X = 20 * np.eye(6)[look] + random.normal(size=(55, 6))
    model = ThresholdVoteClassifier(n_stored_views=3).fit(X, look // 3)
    assert sorted(look[model.stored_indices_]) == [0, 1, 2, 3, 4, 5]


def test_similar_objects_store_the_same_views_even_when_shuffled():
    random = np.random.default_rng(0)
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    maps = random.normal(size=(2, 12)) + random.normal(0, 0.02, (4, 2, 12))
    X = np.vstack(ring @ maps + random.normal(size=(4, 1, 12)))
    order = random.permutation(160)
    model = ThresholdVoteClassifier(n_stored_views=7).fit(X[order], order // 40)
    assert len(set(order[model.stored_indices_] % 40)) == 7


@pytest.mark.parametrize("n", [300, 299])
@pytest.mark.parametrize("with_viewpoints", [False, True])
def test_the_order_of_the_rows_changes_nothing(n, with_viewpoints):
    (X, y), random = clusters(7, n), np.random.default_rng(0)
    azimuths, queries = random.integers(30, size=n) * 12, random.normal(size=(50, 12))
    stored, scores = [], []
    for order in (np.arange(n), random.permutation(n)):
        viewpoints = azimuths[order] if with_viewpoints else None
        model = ThresholdVoteClassifier(false_alarm_rate=0.02)
        model.fit(X[order], y[order], viewpoints=viewpoints)
        stored.append(set(order[model.stored_indices_]))
        scores.append(model.decision_function(queries))
    assert stored[0] == stored[1]
    assert_allclose(*scores)


def test_an_object_is_not_outvoted_for_having_fewer_views():
    random = np.random.default_rng(0)
    many, few = random.normal(size=(25, 8)), 1.2 + random.normal(0, 0.1, (1, 8))
    far = 9 + random.normal(size=(200, 8))
    X, y = np.vstack([many, few, far]), np.repeat(["many", "few", "far"], [25, 1, 200])
    model = ThresholdVoteClassifier(false_alarm_rate=0.006).fit(X, y)
    assert model.predict(few).tolist() == ["few"]


@pytest.mark.parametrize(
    ("extras", "message"),
    [
        ({"viewpoints": np.zeros(5)}, "5 entries for 6"),
        ({"stored": [0, 1, 2]}, "one boolean for each"),
        ({"stored": np.arange(6) < 2}, r"no view of \[2\]"),
        ({"y": [1] * 6}, "one class"),
    ],
)
def test_bad_input_is_refused(extras, message):
    X, y = clusters(0, 6)
    with pytest.raises(ValueError, match=message):
        ThresholdVoteClassifier().fit(X, **{"y": y} | extras)
