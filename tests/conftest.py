"""Fixtures that tests of several packages share."""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """Give a function that finds a real data set, or skips the test without it."""

    def find(name):
        folder = Path(__file__).parents[2] / "shared" / "data" / name
        if not folder.is_dir():
            pytest.skip(f"the real data set {name} is not in ../shared/data")
        return folder

    return find
