"""The sampler and its diagnostics, against distributions whose answer is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skviews import LCVTemplateClassifier, ObjectCropper
from skviews._core.viewpoints import angle_between
from skviews.lcv import LCVPrior
from skviews.lcv._posterior import effective_size, sample, split_r_hat

MIDDLE = np.array([0, 0.5, 0, 0.5, 0, 0, 0, 0.5, 0, 0.5])
short_chains = pytest.mark.filterwarnings("ignore:The chains are too short")


def test_the_sampler_finds_a_skewed_density_from_a_wrong_guess():
    def log_density(point):
        x, y = point
        return 3 * np.log(x) - x - (y - 2 * x) ** 2 / 2 if x > 0 else -np.inf

    chains = sample(log_density, np.array([3.0, 6.0]), 10 * np.eye(2), 20_000, 0)
    x, y = chains.reshape(-1, 2).T
    assert stats.kstest(x, stats.gamma(4).cdf).statistic < 0.03
    assert stats.kstest(y - 2 * x, stats.norm.cdf).statistic < 0.03


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_effective_size_is_that_of_an_autoregression(rho):
    noise = np.random.default_rng(0).normal(size=(4000, 8, 2))
    chains = signal.lfilter([1], [1, -rho], noise, axis=0)
    assert_allclose(effective_size(chains), 32_000 * (1 - rho) / (1 + rho), rtol=0.15)
    assert_allclose(split_r_hat(chains), 1, atol=0.01)


def test_r_hat_sees_chains_that_disagree_or_drift():
    chains = np.random.default_rng(0).normal(size=(500, 4, 2))
    chains[:, 0, 0] += 2
    chains[..., 1] += np.linspace(0, 3, 500)[:, None]
    assert (split_r_hat(chains) > 1.2).all()
    assert (effective_size(chains) < 50).all()


def test_a_flat_likelihood_gives_back_the_prior(fit_turn, turn):
    prior = LCVPrior(MIDDLE, np.linspace(0.05, 0.5, 10))
    model = fit_turn(prior=prior, noise_std=1e4, rigid=False)
    summary = model.sample_posterior(turn.images[2], n_samples=8000).summary()
    assert_allclose((summary.mean - prior.mean) / prior.std, 0, atol=0.1)
    assert_allclose(summary.std, prior.std, rtol=0.07)
    assert_allclose((summary.high - summary.low) / prior.std, 3.29, rtol=0.08)
    assert_allclose([summary.skewness, summary.kurtosis], 0, atol=0.4)


def test_the_best_model_of_a_grid_search_samples_well(render):
    views = render([[10, 25], [34, 25], [20, 25]], n=2)
    search = GridSearchCV(
        make_pipeline(ObjectCropper(size=64), LCVTemplateClassifier()),
        {"lcvtemplateclassifier__rigid": [True, False]},
        cv=[([0, 1, 3, 4], [2, 5])],
    ).fit(
        views.images, views.target, lcvtemplateclassifier__viewpoints=views.viewpoints
    )
    target = search.best_estimator_[0].transform(render([[27, 25]]).images)[0]
    posterior = search.best_estimator_[-1].sample_posterior(target)

    summary = posterior.summary()
    assert posterior.samples.shape == (10_000, 10)
    assert summary.ess.min() > 400
    assert summary.r_hat.max() < 1.05
    assert summary.cluster_centers.shape == (3, 10)
    assert_allclose(
        summary.cluster_shares @ summary.cluster_centers, summary.mean, atol=0.01
    )
    spread = np.sqrt(
        np.mean(angle_between(posterior.viewpoints, posterior.match.viewpoint) ** 2)
    )
    assert spread == pytest.approx(posterior.match.viewpoint_std, rel=0.4)
    assert np.median(angle_between(posterior.viewpoints, [27, 25])) < 2


@short_chains
def test_intervals_cover_the_truth_of_targets_drawn_from_the_model(fit_turn):
    random = np.random.default_rng(0)
    prior = LCVPrior(MIDDLE, [1, 0.05, 0.02, 0.05, 0.02, 1, 0.02, 0.02, 0.02, 0.02])
    model = fit_turn(prior=prior, rigid=False, background="white")
    covered = []
    for truth in random.normal(prior.mean, prior.std, (10, 10)):
        target = model.pair("chair").synthesize(truth) + random.normal(
            0, 0.05, (64, 64)
        )
        samples = model.sample_posterior(target, n_samples=600).samples
        low, high = np.quantile(samples, [0.05, 0.95], axis=0)
        covered.append((low < truth) & (truth < high))
    assert 0.8 < np.mean(covered) < 0.98


@pytest.mark.parametrize("elevations", [(25, 25), (20, 30)])
def test_azimuths_near_zero_do_not_wrap(render, elevations):
    views = render([[348, elevations[0]], [12, elevations[1]], [0, 25]], size=64)
    model = LCVTemplateClassifier(noise_std=1.0)
    model.fit(views.images[:2], [0, 0], views.viewpoints[:2])
    posterior = model.sample_posterior(views.images[2], n_samples=3000)
    azimuths = posterior.viewpoints[:, 0]
    assert 0.1 < (azimuths % 360 < 180).mean() < 0.9  # They do straddle zero.
    assert azimuths.std() < 10
    assert abs(azimuths.mean() - posterior.match.viewpoint[0]) < 3
    assert posterior.converged
    assert "too short" not in str(posterior.summary())


def test_a_short_chain_says_so_and_the_summary_is_a_table(fit_turn, turn):
    with pytest.warns(ConvergenceWarning, match="too short to trust"):
        posterior = fit_turn().sample_posterior(turn.images[2], n_samples=100)
    assert "converged=False" in repr(posterior)
    summary = posterior.summary()
    header, *rows = (line.split() for line in str(summary).splitlines())
    assert [row[0] for row in rows[:10]] == summary.name.tolist()
    for column in ("mean", "high"):
        printed = [float(row[header.index(column)]) for row in rows[:10]]
        assert_allclose(printed, summary[column], atol=1e-4)
    assert "too short" in " ".join(rows[-1])


@short_chains
def test_samples_follow_the_seed(fit_turn, turn):
    first, again, other = (
        fit_turn(random_state=seed)
        .sample_posterior(turn.images[2], n_samples=70)
        .samples
        for seed in (1, 1, 2)
    )
    assert first.shape == (70, 10)
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


@short_chains
@pytest.mark.parametrize("rigid", [False, True])
def test_without_a_prior_it_needs_bounds_and_keeps_to_them(fit_turn, turn, rigid):
    with pytest.raises(ValueError, match="needs bounds"):
        fit_turn(prior=None).sample_posterior(turn.images[2])
    bounds = LCVTemplateClassifier.from_paper("de").bounds
    model = fit_turn(prior=None, bounds=bounds, rigid=rigid)
    posterior = model.sample_posterior(turn.images[2], n_samples=3000)
    assert_array_equal(posterior.samples, posterior.samples.clip(*np.transpose(bounds)))
    assert posterior.r_hat.max() < 1.2
