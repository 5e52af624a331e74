import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

from skviews.lcv import LCVPrior, ViewPair
from skviews.lcv._prior import prior_moments


@pytest.mark.parametrize("baseline", [10, 40, 80])
def test_a_learnt_prior_agrees_with_the_closed_form(meshes, baseline):
    prior = LCVPrior.from_mesh(next(iter(meshes.values())), baseline=baseline)
    half = np.radians(baseline) / 2
    a1 = np.sin(half - np.linspace(-half, half, 999)) / np.sin(2 * half)
    linear = [1, 2, 3, 4, 6, 7, 8, 9]
    assert_allclose(
        prior.mean[linear], [a1.mean(), 0, a1.mean(), 0, 0, 0.5, 0, 0.5], atol=0.03
    )
    assert_allclose(prior.std[[1, 3]], a1.std(), atol=0.03)
    assert prior.std[[2, 4, 7, 9]].max() < prior.std[1] / 3


def test_the_shape_matters():
    ball = LCVPrior.from_mesh(trimesh.creation.icosphere())
    wedge = LCVPrior.from_mesh([[0, 0, 0], [4, 0, 0], [0, 1, 0], [0, 0, 9]])
    assert wedge.std[0] != pytest.approx(ball.std[0], rel=0.02)


def test_a_turn_about_the_horizontal_frees_b2_in_place_of_a1():
    box = trimesh.creation.box()
    upright, lying = (LCVPrior.from_mesh(box, axis=axis) for axis in (0, 90))
    assert_allclose(lying.std[[7, 9, 1, 3]], upright.std[[1, 3, 7, 9]], atol=1e-9)


@pytest.mark.parametrize(
    "ends", [([0, 0], [30, 0]), ([40, 10], [40, 40]), ([0, 60], [50, 70])]
)
def test_a_pairs_prior_is_centred_on_its_own_halfway_view(project, ends):
    disc = 1.0 * (np.hypot(*(np.indices((96, 96)) - 47.5)) < 40)
    pair = ViewPair(disc, disc, [project(end) for end in ends], viewpoints=ends)
    halfway = pair.solve(project(np.mean(ends, axis=0)))
    from_mesh = LCVPrior.from_mesh(trimesh.creation.box()).for_pair(pair)
    for prior in (LCVPrior(*prior_moments("auto", pair.basis)), from_mesh):
        assert np.abs((halfway - prior.mean) / prior.std).max() < 1
    fixed = LCVPrior(np.zeros(10), np.ones(10))
    assert fixed.for_pair(pair) is fixed


def test_a_narrow_prior_holds_the_answer(fit_turn, turn):
    mean = np.array([1, 0.9, 0, 0.1, 0, 0, 0, 0.5, 0, 0.5])
    model = fit_turn(prior=LCVPrior(mean, np.full(10, 1e-5)), rigid=False)
    assert_allclose(model.match(turn.images[2]).coefficients, mean, atol=1e-3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LCVPrior(np.zeros(9), np.ones(10)), "mean must be 10"),
        (lambda: LCVPrior(np.zeros(10), np.zeros(10)), "positive"),
        (lambda: LCVPrior.from_mesh(np.eye(3)), "flat"),
        (lambda: LCVPrior.from_mesh(np.full((9, 3), np.nan)), "finite"),
        (lambda: LCVPrior.from_mesh(trimesh.creation.box(), baseline=0), "baseline"),
    ],
)
def test_bad_priors_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
