import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from skviews import LCVTemplateClassifier
from skviews._core.cache import OVERHEAD, Cache
from skviews._core.viewpoints import angle_between
from skviews.datasets import load_images
from skviews.lcv._search import pairs_of


def test_it_names_held_out_views_and_places_them_between_stored_ones(model, held_out):
    assert_array_equal(model.predict(held_out.images), held_out.target)
    errors = angle_between(
        model.predict_viewpoint(held_out.images), held_out.viewpoints
    )
    assert np.median(errors) < 2  # The nearest stored view is 7 degrees away.


def test_probabilities_and_correlations_agree_with_the_answer(model, held_out):
    X, y = held_out.images[::4], held_out.target[::4]
    probabilities, correlations = model.predict_proba(X), model.correlation(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert ((probabilities > 0) & (probabilities < 1)).all()
    for scores in (probabilities, correlations):
        assert_array_equal(model.classes_[scores.argmax(axis=1)], y)


def test_twins_share_the_probability(turn):
    X = np.tile(turn.images[:2], (2, 1, 1))
    model = LCVTemplateClassifier().fit(X, list("aabb"))
    assert_allclose(model.predict_proba(turn.images[2:]), [[0.5, 0.5]], atol=1e-3)


@pytest.mark.parametrize("unknown", ["not a chair at all", -1])
def test_what_no_model_explains_is_unknown(train, held_out, unknown):
    model = LCVTemplateClassifier(min_correlation=0.85, unknown_label=unknown)
    model.fit(train.images, train.target, train.viewpoints)
    stripes = np.pad(255 * (np.indices((60, 60))[0] // 6 % 2), 18, constant_values=255)
    answers = model.predict([held_out.images[0], stripes.astype(np.uint8)])
    assert answers.tolist() == [held_out.target[0], unknown]


def test_azimuths_may_count_either_way(model, train, held_out):
    mirrored = clone(model).fit(train.images, train.target, train.viewpoints * (-1, 1))
    found = mirrored.predict_viewpoint(held_out.images[:6]) * (-1, 1)
    assert (
        angle_between(found, model.predict_viewpoint(held_out.images[:6])).max() < 0.01
    )


@pytest.mark.parametrize("way", [1, -1])
def test_a_turntable_needs_neither_its_elevation_nor_its_direction(render, way):
    stored, between = np.arange(0, 360, 24), np.arange(9, 360, 48)
    train, test = (
        render([[a, 28] for a in azimuths]) for azimuths in (stored, between)
    )
    model = LCVTemplateClassifier().fit(train.images, train.target, way * stored)
    found = model.predict_viewpoint(test.images)
    assert_array_equal(found[:, 1], 0)
    assert np.median(angle_between(found, np.outer(way * between, [1, 0]))) < 1.5


def test_neighbours_pair_up_by_viewpoint_or_by_likeness(render):
    azimuths = np.array([30, 10, 50, 20, 40])
    views = render([[azimuth, 25] for azimuth in azimuths])
    adjacent = [(0, 3), (0, 4), (1, 3), (2, 4)]
    model = LCVTemplateClassifier().fit(views.images, views.target, azimuths)
    assert pairs_of(model._search.catalogue, 0) == adjacent
    assert_array_equal(model.pair(views.target[0], 2).images, views.images[[1, 3]])
    with pytest.raises(IndexError, match="has 4 pairs"):
        model.pair(views.target[0], 4)

    model.fit(views.images, views.target)
    by_likeness = pairs_of(model._search.catalogue, 0)
    assert set(adjacent) <= set(by_likeness)
    assert len(by_likeness) <= 5
    with pytest.raises(ValueError, match="needs the viewpoints"):
        model.predict_viewpoint(views.images)


def test_repeated_opposite_blank_and_lone_views_all_work(render):
    views = render([[0, 10], [0, 10], [180, 0], [20, 20]], n=2)
    X = np.concatenate([views.images[:5], np.full((2, 96, 96), 255, np.uint8)])
    y = ["a"] * 4 + ["lone"] + ["blank"] * 2
    for viewpoints in (views.viewpoints[:7], None):
        model = LCVTemplateClassifier().fit(X, y, viewpoints)
        assert model.predict(X).tolist() == y


def test_colour_tells_twins_apart_and_grey_pictures_still_match(render):
    red, blue = (
        render([[50, 35], [70, 35], [61, 35]], color=color).images
        for color in [(0.8, 0.3, 0.3), (0.3, 0.45, 0.8)]
    )
    model = LCVTemplateClassifier().fit(
        [*red[:2], *blue[:2]], ["red"] * 2 + ["blue"] * 2
    )
    assert model.predict([red[2], blue[2]]).tolist() == ["red", "blue"]
    assert model.match(red[2]).image.shape == (96, 96, 3)
    grey = red.mean(axis=-1) / 255
    assert model.match(grey[2]).correlation > 0.95
    assert (
        LCVTemplateClassifier().fit(grey[:2], [0, 0]).match(red[2]).correlation > 0.95
    )


def test_the_ground_may_change_between_fit_and_match(model, render):
    view = render([[70, 35]], background="black")
    match = model.match(view.images[0])
    assert match.label == view.target[0]
    assert match.correlation > 0.95


def test_the_form_of_the_pictures_does_not_matter(fit_turn, turn):
    expected = fit_turn().predict_viewpoint(turn.images[2:])
    images = turn.images
    for X, shape in [
        (images / 255, None),
        (images * np.uint16(257), None),
        (images.reshape(3, -1), (64, 64)),
    ]:
        model = LCVTemplateClassifier(image_shape=shape).fit(
            X[:2], [0, 0], turn.viewpoints[:2]
        )
        assert_allclose(model.predict_viewpoint(X[2:]), expected, atol=0.01)
        assert_allclose(model.match(X[2]).viewpoint, expected[0], atol=0.01)


def test_large_oblong_pictures_give_coefficients_in_their_own_pixels(render):
    views = render([[50, 35], [70, 35], [58, 35]], size=301)
    images = np.pad(views.images, [(0, 0), (0, 0), (40, 7)], constant_values=255)
    model = LCVTemplateClassifier().fit(images[:2], [0, 0], views.viewpoints[:2])
    match = model.match(np.roll(images[2], 12, axis=0))
    assert match.image.shape == (301, 348)
    assert match.correlation > 0.95
    assert match.coefficients[5] == pytest.approx(12, abs=1)


def test_tiny_pictures_match_their_nearest_view():
    X = np.random.default_rng(0).normal(size=(6, 3))
    model = LCVTemplateClassifier().fit(X, list("aabbcc"))
    match = model.match(X[3] + 0.01)
    assert match.label == "b"
    assert_allclose(match.image, X[3:4], atol=1e-5)


def test_fit_keeps_the_views_and_pickles_nothing_derived(train, held_out):
    model = LCVTemplateClassifier().fit(
        train.images, train.target, train.viewpoints, masks=train.masks
    )
    assert np.shares_memory(model._search.catalogue.pictures, train.images)
    before = pickle.dumps(model)
    expected = model.predict_proba(held_out.images[:3])
    assert pickle.dumps(model) == before
    assert_array_equal(
        pickle.loads(before).predict_proba(held_out.images[:3]), expected
    )


def test_answers_depend_on_neither_order_nor_threads(model, train, held_out):
    expected = model.predict_viewpoint(held_out.images)
    fresh = (
        clone(model)
        .set_params(n_jobs=2)
        .fit(train.images, train.target, train.viewpoints)
    )
    with ThreadPoolExecutor(2) as pool:
        forwards, backwards = pool.map(
            fresh.predict_viewpoint, [held_out.images, held_out.images[::-1]]
        )
    assert_allclose(forwards, expected)
    assert_allclose(backwards[::-1], expected)


def test_the_cache_drops_what_was_used_longest_ago():
    cache, computed = Cache(2 * (800 + OVERHEAD)), []
    for key in "abacab":
        cache.get(key, lambda key=key: computed.append(key) or np.zeros(100))
    assert computed == list("abcb")
    assert cache.nbytes <= cache.max_bytes


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_slices_viewpoints_and_landmarks(render, routing):
    views = render([[10, 20], [30, 20], [20, 20]], n=2, landmarks=60)
    extras = {"viewpoints": views.viewpoints, "landmarks": views.landmarks}
    with config_context(enable_metadata_routing=routing):
        result = cross_validate(
            LCVTemplateClassifier(),
            views.images,
            views.target,
            params=extras,
            cv=[([0, 1, 3, 4], [2, 5])],
            return_estimator=True,
        )
    assert result["test_score"] == 1
    pair = result["estimator"][0].pair(views.target[3])
    assert_array_equal(pair.landmarks, views.landmarks[3:5])
    assert_array_equal(pair.viewpoints, views.viewpoints[3:5])


GOOD = np.array([[20, 20], [40, 22], [30, 31], [21, 45], [44, 41], [33, 50.0]])
HIDDEN = np.full((6, 2), np.nan)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ([*GOOD[:4], *HIDDEN[:2], *HIDDEN], "too few: 4"),
        ([*GOOD, GOOD[0], *HIDDEN[1:]], "duplicate"),
        ([*GOOD[:, [0, 0]], *HIDDEN], "collinear"),
        ([*GOOD, [64, 3], *HIDDEN[1:]], "out of the frame"),
        ([*GOOD, [np.inf, 3], *HIDDEN[1:]], "out of the frame"),
        ([*HIDDEN, *GOOD], "share are too few: 0"),
    ],
)
def test_bad_landmarks_are_errors_that_name_the_object(turn, second, message):
    landmarks = [[*GOOD, *HIDDEN]] * 3 + [second]
    with pytest.raises(ValueError, match=f"object 'stool'.*{message}"):
        LCVTemplateClassifier().fit(
            turn.images[[0, 1, 0, 1]],
            ["chair"] * 2 + ["stool"] * 2,
            landmarks=landmarks,
        )


@pytest.mark.parametrize(
    ("params", "extras", "message"),
    [
        ({"bounds": [[1, 0]] * 10}, {}, "bounds must be"),
        ({"x0": [0, 1]}, {}, "x0 must be"),
        ({"min_correlation": 0.9}, {}, "unknown_label"),
        ({}, {"viewpoints": [0]}, "viewpoints has 1"),
        ({}, {"landmarks": np.zeros((2, 5))}, "landmarks must have the shape"),
        ({}, {"masks": np.ones((2, 8, 8))}, "masks must have the shape"),
        ({}, {"masks": np.full((2, 64, 64), np.nan)}, "masks must hold"),
    ],
)
def test_bad_arguments_of_fit_are_named(turn, params, extras, message):
    with pytest.raises(ValueError, match=message):
        LCVTemplateClassifier(**params).fit(turn.images[:2], [0, 0], **extras)


@pytest.fixture(scope="module")
def coil(real_data):
    return load_images(real_data("coil-20-proc"))


def test_coil_is_synthesised_from_views_40_degrees_apart(coil):
    azimuth = coil.viewpoints[:, 0]
    odd = np.array([int(name[3:]) % 2 == 1 for name in coil.target])  # Tuned nothing.
    basis, target = odd & np.isin(azimuth, [20, 340]), odd & (azimuth == 0)
    model = LCVTemplateClassifier().fit(
        coil.images[basis], coil.target[basis], azimuth[basis]
    )
    scores = model.correlation(coil.images[target])
    assert_array_equal(model.classes_[scores.argmax(axis=1)], coil.target[target])
    assert scores.max(axis=1).mean() > 0.975
    assert scores.max(axis=1).min() > 0.93


def test_coil_is_recognised_and_placed_from_8_views(coil):
    azimuth = coil.viewpoints[:, 0]
    stored, test = azimuth % 45 == 0, azimuth % 90 == 15
    model = LCVTemplateClassifier().fit(
        coil.images[stored], coil.target[stored], azimuth[stored]
    )
    assert model.score(coil.images[test], coil.target[test]) >= 0.975
    errors = angle_between(
        model.predict_viewpoint(coil.images[test]), coil.viewpoints[test]
    )
    assert np.median(errors) < 2
