"""Kernels are cached on disk where that is possible, and never stale."""

import errno
import importlib
import os
import sys

import numba
import numpy as np
import pytest
from numba.core.event import install_recorder

from skviews._core.compiled import kernel

OUTER = """
from skviews._core.compiled import kernel
from loops import inner
from loops.inner import step

@kernel
def answer():
    return (lambda: step() * inner.SCALE)()
"""
INNER = """
from skviews._core.compiled import inline, kernel
from loops.constants import OFFSET, SCALE

@inline
def step():
    return shifted(1)

@kernel
def shifted(value, by=0):
    return value + OFFSET + by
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
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return folder


def run_afresh():
    """Give the kernel's answer, and whether it was compiled for that."""
    with install_recorder("numba:compile") as recorder:
        result = importlib.import_module("loops.outer").answer(), bool(recorder.buffer)
    for name in [name for name in sys.modules if name.split(".")[0] == "loops"]:
        del sys.modules[name]
    return result


def test_only_an_edit_that_matters_compiles_again(loops):
    assert run_afresh() == (30, True)
    for name, old, new, expected in [
        ("constants.py", "7", "8", (30, False)),
        ("constants.py", "2", "3", (40, True)),
        ("constants.py", "10", "100", (400, True)),
        ("inner.py", "by=0", "by=1", (500, True)),
    ]:
        file = loops / name
        file.write_text(file.read_text().replace(old, new))
        assert run_afresh() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache lies elsewhere")
def test_kernels_run_with_nowhere_to_cache(loops, monkeypatch):
    # A file in the folder's place stops even root, who ignores permissions.
    (loops / "__pycache__").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(loops / "__pycache__"))
    assert [run_afresh(), run_afresh()] == [(30, True)] * 2


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[: len(data) // 2], lambda _: b"garbage\n" * 9],
    ids=["empty", "cut short", "garbage"],
)
def test_a_damaged_cache_is_passed_over_and_then_replaced(loops, files, damage):
    run_afresh()
    (file,) = loops.rglob(files)
    file.write_bytes(damage(file.read_bytes()))
    assert [run_afresh() for _ in range(3)] == [(30, True), (30, True), (30, False)]


def test_kernels_run_on_a_full_disk(loops, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "replace", no_space)
    assert run_afresh() == (30, True)
    assert not list(loops.rglob("*.nb?"))


@kernel
def count_and_fail(calls):
    calls[0] += 1
    raise ValueError("no good")


def test_a_kernel_that_raises_is_not_run_again():
    calls = np.zeros(1)
    with pytest.raises(ValueError, match="no good"):
        count_and_fail(calls)
    assert calls[0] == 1
