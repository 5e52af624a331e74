"""Fixtures that tests of several packages share."""

from pathlib import Path

import pytest

from skviews.datasets import make_chairs


@pytest.fixture(scope="session")
def real_data():
    """Give a function that finds a real data set, or skips the test without it."""

    def find(name):
        folder = Path(__file__).parents[2] / "shared" / "data" / name
        if not folder.is_dir():
            pytest.skip(f"the real data set {name} is not in ../shared/data")
        return folder

    return find


@pytest.fixture(scope="session")
def chairs():
    """Give 24 equally spaced views of each of four built-in chairs."""
    return make_chairs(4, 24, size=64, renderer="software")


@pytest.fixture(scope="session")
def new_chair_views():
    """Give 10 random views of each of the same chairs."""
    return make_chairs(4, 10, "random", random_state=0, size=64, renderer="software")
