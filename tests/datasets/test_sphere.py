import numpy as np
import pytest
from scipy import stats

from skviews._core.viewpoints import angle_between, to_directions
from skviews.datasets import view_sphere


@pytest.mark.parametrize(("hemisphere", "area"), [("upper", 2), ("full", 4)])
@pytest.mark.parametrize("n", [25, 89, 400])
def test_equal_views_are_neither_crowded_nor_leave_gaps(n, hemisphere, area):
    views = view_sphere(n, hemisphere=hemisphere)
    spacing = np.degrees(np.sqrt(area * np.pi / n))
    assert np.sort(angle_between(views[:, None], views))[:, 1].min() > 0.8 * spacing
    probes = view_sphere(1000, "random", hemisphere, random_state=0)
    assert angle_between(probes[:, None], views).min(axis=1).max() < 1.15 * spacing
    assert ((views[:, 0] >= 0) & (views[:, 0] < 360)).all()


@pytest.mark.parametrize(("hemisphere", "lowest"), [("upper", 0), ("full", -1)])
def test_random_views_are_uniform_by_area(hemisphere, lowest):
    x, y, _ = to_directions(view_sphere(4000, "random", hemisphere, random_state=0)).T
    # By Archimedes, each coordinate of a uniform point on a sphere is uniform.
    assert stats.kstest(x, stats.uniform(-1, 2).cdf).pvalue > 0.01
    assert stats.kstest(y, stats.uniform(lowest, 1 - lowest).cdf).pvalue > 0.01


def test_the_seed_decides_random_views():
    first, same, other = (view_sphere(5, "random", random_state=s) for s in (1, 1, 2))
    assert (first == same).all()
    assert (first != other).all()


@pytest.mark.parametrize(
    "bad",
    [{"n": 0}, {"n": 2.5}, {"n": 10**12}, {"sampling": "even"}, {"hemisphere": 1}],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"'{next(iter(bad))}' parameter"):
        view_sphere(**{"n": 5} | bad)
