"""Kernels are cached on disk where that is possible, and never stale."""

import importlib
import sys

import numba
import pytest

OUTER = """
from skviews._core.compiled import kernel
from loops import inner
from loops.inner import step

@kernel
def answer():
    return sum([step() * inner.SCALE for _ in range(1)])
"""
INNER = """
from skviews._core.compiled import inline
from loops.constants import OFFSET, SCALE

@inline
def step():
    return 1 + OFFSET
"""


@pytest.fixture
def loops(tmp_path, monkeypatch):
    """Give the folder of a small package of kernels."""
    folder = tmp_path / "loops"
    folder.mkdir()
    (folder / "outer.py").write_text(OUTER)
    (folder / "inner.py").write_text(INNER)
    (folder / "constants.py").write_text("OFFSET, SCALE, UNUSED = 2, 10, 7")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return folder


def run_afresh():
    """Give the kernel's answer, and whether it was compiled for that."""
    kernel = importlib.import_module("loops.outer").answer
    result = kernel(), not kernel.stats.cache_hits
    for name in [name for name in sys.modules if name.split(".")[0] == "loops"]:
        del sys.modules[name]
    return result


def test_only_an_edit_that_matters_compiles_again(loops):
    assert run_afresh() == (30, True)
    for name, old, new, expected in [
        ("constants.py", "7", "8", (30, False)),
        ("constants.py", "2", "3", (40, True)),
        ("constants.py", "10", "100", (400, True)),
        ("inner.py", "1 +", "2 +", (500, True)),
    ]:
        file = loops / name
        file.write_text(file.read_text().replace(old, new))
        assert run_afresh() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache lies elsewhere")
def test_kernels_run_with_nowhere_to_cache(loops, monkeypatch):
    # A file in the folder's place stops even root, who ignores permissions.
    (loops / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(loops / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert [run_afresh(), run_afresh()] == [(30, True)] * 2
