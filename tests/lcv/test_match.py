"""Equation 3, its optimisers, and matches in harder pictures."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, optimize

from skviews import LCVTemplateClassifier
from skviews._core.viewpoints import angle_between
from skviews.datasets import render_views
from skviews.lcv import LCVPrior
from skviews.lcv._pair import draw
from skviews.lcv._views import pixel_grid

MIDDLE = np.array([0, 0.5, 0, 0.5, 0, 0, 0, 0.5, 0, 0.5])


def test_the_objective_is_equation_3(fit_turn, turn):
    prior = LCVPrior(MIDDLE, np.linspace(0.1, 1, 10))
    model = fit_turn(prior=prior, noise_std=0.2, rigid=False, fit_brightness=False)
    cost, pair = model.objective(turn.images[2], "chair"), model.pair("chair")
    for point in MIDDLE + np.random.default_rng(0).normal(0, 0.2, (5, 10)):
        likelihood = (
            np.square(turn.images[2] / 255 - pair.synthesize(point)).sum() / 0.08
        )
        surprise = np.square((point - prior.mean) / prior.std).sum() / 2
        assert cost.neg_log_likelihood(point) == pytest.approx(likelihood, rel=1e-4)
        assert cost.neg_log_prior(point) == pytest.approx(surprise)
        assert cost(point) == pytest.approx(likelihood + surprise, rel=1e-4)
    assert fit_turn(prior=None).objective(turn.images[2]).neg_log_prior(point) == 0


def test_a_match_reports_its_own_synthesis(fit_turn, turn):
    model, target = fit_turn(fit_brightness=False), turn.images[2]
    match = model.match(target)
    assert_allclose(match.image, match.pair.synthesize(match.coefficients), atol=1e-6)
    assert match.correlation == pytest.approx(
        np.corrcoef(match.image.ravel(), target.ravel())[0, 1]
    )
    assert match.neg_log_posterior == model.objective(target, "chair")(
        match.coefficients
    )
    assert (match.mask & turn.masks[2]).sum() > 0.85 * (
        match.mask | turn.masks[2]
    ).sum()


@pytest.mark.parametrize("rigid", [True, False])
def test_known_coefficients_and_brightness_are_recovered(fit_turn, rigid):
    model = fit_turn(rigid=rigid)
    pair = model.pair("chair")
    landmarks = 0.93 * np.tensordot([0.3, 0.7], pair.landmarks, 1) + (4, 0.5)
    coefficients = pair.solve(landmarks)
    planes = draw(pair.basis, coefficients, pixel_grid((64, 64)))
    match = model.match(0.7 * planes[0] + 0.1 * planes[1] + 1 - planes[1])
    assert match.converged
    assert match.correlation > 0.997
    assert_allclose([match.gain, match.offset], [0.7, 0.1], atol=0.03)
    assert pair.weights(match.coefficients)[1] == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(
    ("optimizer", "budget"), [("gauss-newton", 200), ("simplex", 1000), ("de", 12000)]
)
def test_the_papers_protocol_finds_the_optimum(fit_turn, turn, optimizer, budget):
    best = fit_turn().match(turn.images[2]).correlation
    paper = LCVTemplateClassifier.from_paper(
        optimizer, max_evaluations=budget, anneal=True
    )
    match = fit_turn(paper).match(turn.images[2])
    assert match.correlation > 0.98 * best
    assert match.n_evaluations <= budget
    assert (match.gain, match.offset) == (1, 0)


def test_from_paper_has_the_papers_settings():
    de, simplex = map(LCVTemplateClassifier.from_paper, ("de", "simplex"))
    assert (de.max_evaluations, de.population_size, simplex.max_evaluations) == (
        20000,
        100,
        1000,
    )
    assert_array_equal(np.ptp(de.bounds, axis=1), [10, 2, 2, 2, 2] * 2)
    assert_array_equal(simplex.x0, [1, 1, 0.5, 1, 0.5, 1, 1, 0.9, 0.5, 1.4])
    assert not any(
        [de.rigid, de.fit_brightness, de.n_candidates, de.max_size, simplex.anneal]
    )


def test_annealing_leads_the_simplex_out_of_the_papers_start(fit_turn, turn):
    def reached(**params):
        models = (
            LCVTemplateClassifier.from_paper("simplex", random_state=seed, **params)
            for seed in range(3)
        )
        return sum(fit_turn(m).match(turn.images[2]).neg_log_posterior for m in models)

    assert reached(anneal=True) < reached()


def test_gauss_newton_ends_where_a_thorough_search_does(fit_turn, turn):
    def powell(cost, x0, bounds):
        return optimize.minimize(cost, x0, method="Powell", options={"maxfev": 3000})

    ours, thorough = (
        fit_turn(optimizer=o).match(turn.images[2]) for o in ("gauss-newton", powell)
    )
    assert ours.neg_log_posterior < 1.01 * thorough.neg_log_posterior
    assert ours.n_evaluations < thorough.n_evaluations / 10


@pytest.mark.parametrize("optimizer", ["gauss-newton", "simplex", "de"])
def test_bounds_budgets_and_seeds_hold(fit_turn, turn, optimizer):
    bounds = MIDDLE[:, None] + [0.02, 0.1]
    first, second = (
        fit_turn(optimizer=optimizer, bounds=bounds, max_evaluations=40).match(
            turn.images[2]
        )
        for _ in range(2)
    )
    assert_array_equal(first.coefficients, first.coefficients.clip(*bounds.T))
    assert_array_equal(first.coefficients, second.coefficients)
    assert first.n_evaluations <= 40


@pytest.mark.parametrize(
    "params",
    [
        {"max_evaluations": 1, "x0": MIDDLE * 1.3},
        {"x0": MIDDLE + 900 * np.eye(10)[0], "prior": None},
        {"x0": np.zeros(10), "prior": None, "rigid": False},
        {"optimizer": lambda cost, x0, bounds: np.full(10, np.nan)},
    ],
)
def test_a_failed_search_says_so(fit_turn, turn, params):
    match = fit_turn(**params).match(turn.images[2])
    assert match.converged is False
    figures = [
        match.correlation,
        match.neg_log_posterior,
        match.roll,
        match.viewpoint_std,
    ]
    assert np.isfinite([*figures, *match.coefficients, *match.viewpoint]).all()


@pytest.mark.parametrize("loss", ["squared", "robust"])
@pytest.mark.parametrize("kind", ["white", "black", "noise", "dot"])
def test_a_picture_of_nothing_gives_a_finite_failure(fit_turn, kind, loss):
    picture = {
        "white": np.ones((64, 64)),
        "black": np.zeros((64, 64)),
        "noise": np.random.default_rng(0).random((64, 64)),
        "dot": np.pad([[0.0]], (9, 54), constant_values=1),
    }[kind]
    match = fit_turn().match(picture, loss=loss)
    assert not match.converged
    assert np.isfinite(
        [match.correlation, match.masked_correlation, *match.image.ravel()]
    ).all()


def test_a_lone_view_is_an_affine_template(render):
    view = render([[30, 20]])
    model = LCVTemplateClassifier().fit(view.images, ["chair"], view.viewpoints)
    matrix = np.array([[0.95, 0.06], [-0.03, 1.08]])
    inverse = np.linalg.inv(matrix)[::-1, ::-1]
    target = ndimage.affine_transform(
        view.images[0] / 255, inverse, 47.5 - inverse @ [47.5, 47.5], order=1, cval=1
    )
    match = model.match(target)
    rows = match.coefficients.reshape(2, 5)
    assert_allclose(rows[:, 1:3] + rows[:, 3:], matrix, atol=0.005)
    assert_allclose(match.viewpoint, [30, 20])


@pytest.mark.parametrize("roll", [-150, -40, 8, 90])
def test_roll_is_refined_from_a_rough_start(model, train, render, roll):
    view = render([[70, 35]], roll=roll)
    near = int(angle_between(train.viewpoints[:60], [70, 35]).argmin())
    match = model.match(view.images[0], near=near, roll=roll + 7)
    assert match.roll == pytest.approx(roll, abs=1.5)
    assert angle_between(match.viewpoint, [70, 35]) < 3
    assert 0 < match.viewpoint_std < 3


@pytest.mark.parametrize("roll", [-130, 50, 180])
def test_a_rolled_object_is_found_without_a_start(model, render, roll):
    views = render([[70, 35]], n=3, roll=roll)
    assert_array_equal(model.predict(views.images), views.target)
    matches = [model.match(image) for image in views.images]
    assert max(abs((m.roll - roll + 180) % 360 - 180) for m in matches) < 8
    assert np.median(angle_between([m.viewpoint for m in matches], [70, 35])) < 4


@pytest.mark.parametrize(
    "mesh", [trimesh.creation.box((1, 2, 3)), trimesh.creation.uv_sphere()]
)
def test_viewpoint_std_covers_the_look_alike_views_of_a_symmetric_object(mesh):
    stored, new = (
        render_views(mesh, [[a, 25] for a in azimuths], 64, "software")
        for azimuths in (range(0, 360, 20), range(7, 360, 30))
    )
    model = LCVTemplateClassifier().fit(stored.images, stored.target, stored.viewpoints)
    matches = [model.match(image) for image in new.images]
    errors = angle_between([match.viewpoint for match in matches], new.viewpoints)
    assert errors.max() > 60
    assert (errors < [2 * match.viewpoint_std for match in matches]).mean() > 0.85


def in_a_scene(view, top, left):
    random = np.random.default_rng(0)
    scene = ndimage.gaussian_filter(random.random((260, 340)), 2)
    scene = 0.85 + 0.1 * (scene - scene.mean()) / scene.std()
    mask = np.zeros(scene.shape, bool)
    mask[top:, left:][: len(view.masks[0]), : len(view.masks[0])] = view.masks[0]
    scene[mask] = view.images[0][view.masks[0]] / 255
    rows, columns = np.nonzero(mask)
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    return scene.clip(0, 1), mask, box


@pytest.mark.parametrize("size", [72, 150])
def test_a_box_finds_the_object_in_a_larger_cluttered_scene(model, render, size):
    view = render([[130, 30]], size=size)
    scene, mask, box = in_a_scene(view, 90, 170)
    match = model.match(scene, box=box + np.array([2, -2, 3, 1]), loss="robust")
    assert match.label == view.target[0]
    assert match.image.shape == scene.shape
    assert (match.mask & mask).sum() > 0.85 * (match.mask | mask).sum()
    assert angle_between(match.viewpoint, [130, 30]) < 3


@pytest.mark.parametrize("target", [[10, 83], [100, 86], [205, 80], [290, 84]])
def test_near_the_pole_a_match_starts_as_its_stored_view_lies(render, target):
    views = render([[0, 82], [120, 82], [240, 82]])
    model = LCVTemplateClassifier().fit(views.images, views.target, views.viewpoints)
    scene, mask, box = in_a_scene(render([target]), 60, 40)
    near = int(angle_between(views.viewpoints, target).argmin())
    # From above, a step in azimuth turns the picture clockwise by as much.
    roll = views.viewpoints[near, 0] - target[0]
    match = model.match(scene, near=near, roll=roll, box=box, loss="robust")
    assert (match.mask & mask).sum() > 0.85 * (match.mask | mask).sum()


def test_the_robust_loss_sees_past_something_in_front(model, train, render):
    scene, mask, box = in_a_scene(render([[130, 30]]), 60, 40)
    scene[box[1] + 10 : box[1] + 35, : box[0] + 25] = 0
    near = int(angle_between(train.viewpoints[:60], [130, 30]).argmin())
    errors = {
        loss: (model.match(scene, near=near, box=box, loss=loss).mask ^ mask).sum()
        for loss in ("robust", "squared")
    }
    assert errors["robust"] < min(0.2 * mask.sum(), errors["squared"])


@pytest.mark.parametrize(
    "box", [(-40, -40, 3, 3), (0, 0, 2, 2), (-900, -900, 900, 900), (95, 0, 99, 96)]
)
def test_any_box_that_touches_the_picture_gives_a_finite_match(model, held_out, box):
    match = model.match(held_out.images[0], box=box, loss="robust")
    assert np.isfinite([*match.coefficients, match.residual, match.correlation]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.ones((50, 50))}, "starting box"),
        ({"image": np.ones((2, 96, 96))}, "must have the shape"),
        ({"image": np.full((96, 96), np.nan)}, "NaN"),
        ({"label": "sofa"}, "'sofa' is not among"),
        ({"near": 180}, "near must index"),
        ({"loss": "huber"}, "loss must be"),
        ({"roll": np.nan}, "roll must be"),
        ({"box": (9, 9, 5, 20)}, "box must be"),
        ({"box": (200, 0, 240, 40)}, "outside"),
        ({"mask": np.ones((9, 9))}, "masks must have the shape"),
    ],
)
def test_bad_arguments_of_match_are_named(model, held_out, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.match(**{"image": held_out.images[0]} | arguments)
