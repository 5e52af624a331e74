"""The two renderers agree, and OpenGL survives however it is called."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from sklearn.neighbors import KNeighborsClassifier

from skviews.datasets import load_meshes, make_chairs, render_views, view_sphere

BOTH = ("pyrender", "software")
PRELUDE = """
import sys, trimesh
from skviews.datasets import render_views
def draw(**options):
    return render_views(trimesh.creation.box(), [30], 16, **options).masks.sum()
"""


def run(script, **environment):
    return subprocess.run(
        [sys.executable, "-W", "always::RuntimeWarning", "-c", PRELUDE + script],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )


def assert_alike(first, second):
    shared, either = first.masks & second.masks, first.masks | second.masks
    assert (shared.sum(axis=(1, 2)) / either.sum(axis=(1, 2))).min() >= 0.98
    assert abs(first.images - second.images.astype(np.int16)).mean() < 0.1


@pytest.mark.usefixtures("opengl")
def test_they_agree_on_the_real_chairs(real_data):
    meshes, views = load_meshes(real_data("chairs")), view_sphere(3, hemisphere="full")
    assert_alike(*(render_views(meshes, views, renderer=name) for name in BOTH))


@pytest.mark.usefixtures("opengl")
@pytest.mark.parametrize(
    "options",
    [
        {"field_of_view": 0.1, "size": 101},
        {"field_of_view": 150, "roll": 33},
        {"distance": 1.01, "light": (120, -20), "color": "teal", "background": 0.1},
    ],
)
def test_they_agree_whatever_the_options(options):
    options = {"size": 128, "hemisphere": "full"} | options
    assert_alike(*(make_chairs(3, 4, renderer=name, **options) for name in BOTH))


@pytest.mark.usefixtures("opengl")
def test_a_model_trained_on_one_recognises_the_other():
    sets = [make_chairs(5, 20, size=48, renderer=name) for name in BOTH]
    for train, test in (sets, sets[::-1]):
        model = KNeighborsClassifier(1).fit(
            train.images.reshape(100, -1) / 255, train.target
        )
        assert model.score(test.images.reshape(100, -1) / 255, test.target) == 1


@pytest.mark.usefixtures("opengl")
def test_opengl_in_threads_and_worker_processes():
    def draw(size):
        return make_chairs(2, 4, size=size, renderer="pyrender").images

    sizes = [16, 40, 24, 33] * 2
    expected = list(map(draw, sizes))
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_equal(list(threads.map(draw, sizes)), expected)
    np.testing.assert_equal(Parallel(2)(map(delayed(draw), sizes)), expected)


@pytest.mark.usefixtures("opengl")
def test_a_forked_child_falls_back_instead_of_hanging():
    result = run("""
import multiprocessing
expected = draw()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(draw) == expected
""")
    assert "forked" in result.stderr


def test_without_opengl_auto_warns_once_and_pyrender_raises():
    script = """
expected = draw(renderer="software")
assert "OpenGL" not in sys.modules
assert draw() == draw() == expected
try:
    draw(renderer="pyrender")
except RuntimeError as error:
    print(error)
"""
    result = run(script, PYOPENGL_PLATFORM="none")
    assert result.stderr.count("Using the software renderer") == 1
    assert "pyrender cannot start" in result.stdout


@pytest.mark.usefixtures("opengl")
@pytest.mark.parametrize("module", ["pyrender", "OpenGL.GL"])
def test_opengl_imported_first_is_named_as_the_cause(module, monkeypatch):
    monkeypatch.delenv("PYOPENGL_PLATFORM", raising=False)
    script = f"""
import {module}, os
assert draw() == draw(renderer="software")
assert "PYOPENGL_PLATFORM" not in os.environ
"""
    warning = run(script).stderr
    assert "Set PYOPENGL_PLATFORM=egl before importing" in warning
    assert "install" not in warning
    if module == "pyrender":  # The advice works.
        run("import pyrender; draw(renderer='pyrender')", PYOPENGL_PLATFORM="egl")


@pytest.mark.usefixtures("opengl")
def test_a_failed_start_leaves_the_environment_as_it_was(monkeypatch):
    monkeypatch.delenv("PYOPENGL_PLATFORM", raising=False)
    script = """
import os
expected, before = draw(renderer="software"), dict(os.environ)
assert draw() == expected
assert dict(os.environ) == before
assert "OpenGL.platform" not in sys.modules
"""
    warning = run(script, EGL_DEVICE_ID="99").stderr
    assert "Invalid device" in warning
    assert "install" not in warning


@pytest.mark.usefixtures("opengl")
def test_only_a_missing_library_is_to_be_installed():
    script = """
import ctypes.util
find = ctypes.util.find_library
ctypes.util.find_library = lambda name: None if name == "EGL" else find(name)
draw()
"""
    assert "install libegl1." in run(script, EGL_DEVICE_ID="99").stderr
