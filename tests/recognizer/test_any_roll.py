import os
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from skviews import ViewRecognizer
from skviews._core.viewpoints import angle_between
from skviews._rendering.geometry_map import EDGE, EDGE_COS, EDGE_SIN, NORMAL_X, NORMAL_Y
from skviews.datasets import make_part_meshes, render_views, view_sphere
from skviews.detection.gradients import INTERNAL_WEIGHT, gradient_map
from skviews.recognizer._photos.combination import RIDGE, combine
from skviews.recognizer._photos.edge_costs import match_edges
from skviews.recognizer._photos.registration import Registration
from skviews.recognizer._photos.retrieval import ViewRetriever
from skviews.recognizer._views import StoredViews

PARTS = make_part_meshes(14)
Y, X = np.mgrid[:96, :96] - 47.5


def render(meshes, viewpoints, **options):
    return render_views(meshes, viewpoints, 128, "software", masks=False, **options)


def disc(x, y, radius):
    return (radius + 0.5 - np.hypot(X - x, Y - y)).clip(0, 1)


def crop(cover, shade=0.6):
    levels = np.rint(255 * np.array([cover * shade, cover])).astype(np.uint8)
    return levels[0, ..., None], levels[1]


def blob(seed):
    places = np.random.default_rng(seed).uniform(-22, 22, (5, 2))
    cover = np.max([disc(x, y, 14) for x, y in places], axis=0)
    return crop(cover * (1 - disc(*places[0], 5)))


def turned(planes, roll, stretch=1.0):
    """Roll a crop counter-clockwise, and stretch it along x."""
    matrix = cv2.getRotationMatrix2D((47.5, 47.5), roll, 1)
    matrix[0] = stretch * matrix[0] + [0, 0, 47.5 * (1 - stretch)]
    image, mask = (cv2.warpAffine(plane, matrix, (96, 96)) for plane in planes)
    return image[..., None], mask


def retriever_of(crops, codes, max_roll=180):
    images, masks = map(np.array, zip(*crops, strict=True))
    codes, n = np.array(codes), len(codes)
    views = StoredViews(images, masks, codes, np.full((n, 2), np.nan), np.ones(n))
    return ViewRetriever(views, codes, max_roll)


@pytest.fixture(scope="module")
def model():
    train = render(PARTS, view_sphere(178, hemisphere="full"))
    return ViewRecognizer(max_roll=180).fit(
        train.images, train.target, train.viewpoints
    )


@pytest.fixture(scope="module")
def tumbled():
    random = np.random.default_rng(0)
    elevations = random.uniform(20, 70, 8) * np.resize([1, -1], 8)
    viewpoints = np.column_stack([random.uniform(0, 360, 8), elevations])
    return render(PARTS, viewpoints, roll=random.uniform(-180, 180, 8), light=(40, 20))


@pytest.mark.parametrize("inner", [0.3, 0.55, 0.9])
def test_edges_lie_on_the_true_circles_whichever_face_is_brighter(inner):
    shade = 0.6 + (inner - 0.6) * disc(3.3, -2.1, 12)
    geometry = gradient_map(*crop(disc(0, 0, 40), shade))
    is_outer = np.hypot(X, Y) > 30
    for x, y, radius, weight in (0, 0, 40, 1), (3.3, -2.1, 12, INTERNAL_WEIGHT):
        own = geometry * (is_outer == (radius == 40))[..., None]
        edges, offsets = own[..., EDGE], X - x + 1j * (Y - y)
        assert edges.sum() == pytest.approx(weight * 2 * np.pi * radius, rel=0.05)
        assert np.average(abs(offsets), weights=edges) == pytest.approx(radius, abs=0.1)
        doubled = own[..., EDGE_COS] + 1j * own[..., EDGE_SIN]
        radial = np.exp(2j * np.angle(offsets))
        assert np.vdot(radial, doubled).real > 0.97 * edges.sum()
    assert (geometry[..., NORMAL_X] * X + geometry[..., NORMAL_Y] * Y >= 0).all()


def test_noise_and_smooth_shading_make_few_edges():
    noise = np.random.default_rng(0).normal(0, 0.03, X.shape)
    edges = gradient_map(*crop(disc(0, 0, 40), 0.6 + noise))[..., EDGE]
    assert edges[np.hypot(X, Y) < 37].sum() < 60  # Of 4,300 pixels.
    edges = gradient_map(*crop(disc(0, 0, 40), 0.5 + X.clip(-12, 12) / 40))[..., EDGE]
    assert not edges[(abs(X) < 8) & (abs(Y) < 35)].any()


@pytest.mark.parametrize("seed", range(4))
def test_rolls_are_found_counter_clockwise_and_mirrors_are_not(seed):
    image, mask = blob(seed)
    retriever = retriever_of([(image[::-1], mask[::-1]), (image, mask)], [0, 1])
    for roll in (90, -90, 26, -176):
        found = match_edges(retriever, *turned((image, mask), roll))
        assert found.roll == pytest.approx(roll, abs=1)
        assert found.costs[1] < 0.05 * found.costs[0]


def test_the_roll_stays_within_max_roll():
    found = match_edges(retriever_of([blob(0)], [0], 50), *turned(blob(0), 90))
    assert abs(found.roll) <= 50
    assert found.costs[0] > 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_combination_is_the_minimum_that_a_general_optimiser_finds(seed):
    offsets = np.random.default_rng(seed).normal(0.3, 1, (5, 12))
    distances = np.sum(offsets[:4] ** 2, axis=1)
    ridges = RIDGE * distances**2 / distances.min()
    truth = minimize(
        lambda w: np.sum((w @ offsets[:4]) ** 2) + ridges @ w**2,
        np.full(4, 0.25),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    cost, weights = combine(offsets @ offsets.T, np.arange(5) < 4)
    assert cost == pytest.approx(truth.fun, rel=1e-3)
    assert_allclose(weights, [*truth.x, 0], atol=2e-3)


def test_registration_undoes_a_small_affine_map_but_not_a_hole():
    image, mask = blob(1)
    registration = Registration(gradient_map(image, mask))
    y, x = np.unravel_index(
        cv2.distanceTransform(mask, cv2.DIST_L2, 5).argmax(), X.shape
    )
    drilled = crop(mask / 255 * (1 - disc(x - 47.5, y - 47.5, 4)))
    same, other = (
        np.sum(registration.difference(gradient_map(*turned(c, -40, 0.95)), 43) ** 2)
        for c in ((image, mask), drilled)
    )
    assert same < 0.005
    assert other > 0.02


def test_uneven_catalogues_and_empty_crops_give_finite_costs():
    empty, full = crop(np.zeros_like(X)), crop(np.ones_like(X))
    retriever = retriever_of([blob(0), blob(1), blob(2), empty, full], [1, 0, 1, 2, 1])
    for query, code in ((blob(1), 0), (blob(2), 1), (empty, 2), (full, 1)):
        costs = match_edges(retriever, *query).costs
        assert np.isfinite(costs).all()
        assert costs.argmin() == code


def test_the_kernel_stays_in_bounds():
    script = """
import numpy as np
from skviews.detection.gradients import gradient_map
noise = np.random.default_rng(0).integers(0, 256, (12, 15, 4), np.uint8)
for mask in noise[..., 3], np.full((12, 15), 255, np.uint8):
    assert np.isfinite(gradient_map(noise[..., :3], mask)).all()
"""
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_parts_are_named_and_posed_at_any_roll_under_another_light(model, tumbled):
    answers = model.recognize(tumbled.images)
    assert np.mean(answers.label == tumbled.target) > 0.95
    assert answers.known.mean() > 0.85
    levers = np.char.startswith(tumbled.target, "lever")  # They have no symmetry.
    viewpoints = np.column_stack([answers.azimuth, answers.elevation])
    assert np.median(angle_between(viewpoints, tumbled.viewpoints)[levers]) < 4
    assert np.median(abs((answers.roll - tumbled.roll + 180) % 360 - 180)[levers]) < 4


def test_other_things_are_unknown(model, new_chair_views):
    assert model.recognize(new_chair_views.images[::4]).known.mean() < 0.2


def test_answers_survive_batching_pickling_and_saving(model, tumbled, tmp_path):
    pictures = tumbled.images[::12]
    expected = model.predict_proba(pictures)
    assert_allclose(model.predict_proba(pictures[3:4]), expected[3:4], atol=1e-4)
    model.save(tmp_path / "parts.skviews")
    loaded = ViewRecognizer.load(tmp_path / "parts.skviews")
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert_allclose(copy.predict_proba(pictures), expected, atol=1e-4)


def test_colour_parts_objects_of_one_shape():
    lever, colours = list(PARTS.values())[2], ["darkred", "navy"]

    def painted(viewpoints, **options):
        sets = [render(lever, viewpoints, color=c, **options).images for c in colours]
        return np.concatenate(sets), np.repeat(colours, len(viewpoints))

    model = ViewRecognizer(max_roll=180).fit(*painted(view_sphere(40)))
    pictures, names = painted(view_sphere(4, "random", random_state=0), roll=120)
    assert_array_equal(model.predict(pictures), names)
