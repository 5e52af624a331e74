import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from skviews import ViewRecognizer
from skviews._core.viewpoints import angle_between
from skviews._core.warping import rolling
from skviews.datasets import make_part_meshes, render_views, view_sphere
from skviews.recognizer._any_roll import RollAligner, blending, signatures
from skviews.recognizer._any_roll.edges import IS_OUTLINE, find_edges
from skviews.recognizer._any_roll.overlay import Overlay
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


def aligner_of(crops, codes, max_roll=180):
    images, masks = map(np.array, zip(*crops, strict=True))
    codes, n = np.array(codes), len(codes)
    views = StoredViews(images, masks, codes, np.full((n, 2), np.nan), np.ones(n))
    return RollAligner(views, codes, max_roll)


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


def test_edges_lie_on_the_true_circles_whichever_face_is_brighter():
    for inner in (0.3, 0.9):
        shade = 0.6 + (inner - 0.6) * disc(3.3, -2.1, 12)
        edges = find_edges(*crop(disc(0, 0, 40), shade))
        outline, crease = (
            edges[edges[:, IS_OUTLINE] == 1],
            edges[edges[:, IS_OUTLINE] == 0],
        )
        assert_allclose(np.hypot(*outline[:, :2].T), 40, atol=0.2)
        assert_allclose(np.hypot(*(crease[:, :2] - (3.3, -2.1)).T), 12, atol=0.2)
        assert np.hypot(*outline[:, 2:4].T).sum() == pytest.approx(80 * np.pi, rel=0.05)
        assert (np.sum(outline[:, :2] * outline[:, 2:4], axis=1) < 0).all()


def test_noise_and_smooth_shading_make_few_creases():
    noise = np.random.default_rng(0).normal(0, 0.03, X.shape)
    edges = find_edges(*crop(disc(0, 0, 40), 0.6 + noise))
    assert np.sum(edges[:, IS_OUTLINE] == 0) < 150  # Of 5,000 pixels.
    edges = find_edges(*crop(disc(0, 0, 40), 0.5 + np.clip(X, -12, 12) / 40))
    assert (abs(edges[edges[:, IS_OUTLINE] == 0, 0]) > 8).all()


@pytest.mark.parametrize("seed", range(4))
def test_quarter_turns_are_found_counter_clockwise_and_mirrors_are_not(seed):
    image, mask = blob(seed)
    aligner = aligner_of([(image[::-1], mask[::-1]), (image, mask)], [0, 1])
    for turns, roll in ((1, 90), (3, -90)):
        found = aligner.align(np.rot90(image, turns), np.rot90(mask, turns))
        assert list(found.codes) == [1, 0]
        assert found.rolls[0, 0] == roll
        assert found.costs[0] < 0.01 * found.costs[1]


def test_the_roll_stays_within_max_roll():
    image, mask = blob(0)
    found = aligner_of([(image, mask)], [0], 50).align(np.rot90(image), np.rot90(mask))
    assert abs(found.rolls).max() <= 50
    assert found.costs[0] > 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_blend_is_the_minimum_that_a_general_optimiser_finds(seed):
    offsets = np.random.default_rng(seed).normal(0.3, 1, (5, 12))
    distances = np.sum(offsets[:4] ** 2, axis=1)
    ridges = blending.RIDGE * distances**2 / distances.min()
    truth = minimize(
        lambda w: np.sum((w @ offsets[:4]) ** 2) + ridges @ w**2,
        np.full(4, 0.25),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    cost = blending.blend((offsets @ offsets.T)[None], np.arange(5)[None] < 4)
    assert cost[0] == pytest.approx(truth.fun, rel=1e-3)


def test_an_overlay_undoes_a_small_affine_map_but_not_a_hole():
    image, mask = blob(1)
    edges, (frame,) = find_edges(image, mask), signatures.find_frames(mask[None])[0]
    overlay = Overlay(edges, frame)
    askew = rolling(2) @ np.diag([1.02, 0.98]) @ frame + [0, 0, 0.01]
    drilled = find_edges(*crop(mask / 255 * (1 - disc(*(edges[0, :2] + (0, 8)), 4))))
    assert np.sum(overlay.offset(edges, askew) ** 2) < 0.005
    assert np.sum(overlay.offset(drilled, askew) ** 2) > 0.02


def test_uneven_catalogues_and_empty_crops_give_finite_costs():
    empty, full = crop(np.zeros_like(X)), crop(np.ones_like(X))
    aligner = aligner_of([blob(0), blob(1), blob(2), empty, full], [1, 0, 1, 2, 1])
    for query, code in ((blob(1), 0), (blob(2), 1), (empty, 2), (full, 1)):
        found = aligner.align(*query)
        assert np.isfinite(found.costs).all()
        assert found.codes[0] == code
    assert aligner.align(*blob(2), without=2).costs[0] > 0.02


def test_kernels_stay_in_bounds():
    script = """
import numpy as np
from skviews.recognizer._any_roll import drawing, edges, signatures
noise = np.random.default_rng(0).integers(0, 256, (12, 12, 4), np.uint8)
for mask in noise[..., 3], np.full((12, 12), 255, np.uint8):
    found = edges.find_edges(noise[..., :3], mask)
    drawing.square_map(found, np.eye(2, 3), 6)
    drawing.polar_map(np.vstack([found, [-1, 0, 1, 0, 1]]), np.eye(2, 3), 3, 8)
signed = signatures.from_crops(noise[None, ..., :1], noise[None, ..., 3])[1]
signatures.cross_spectra(signatures.pack(signed), np.array([0]), signed[0])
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
