"""The choice between the two renderers, each imported only when it is used."""

import ctypes.util
import functools
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import trimesh
from numpy.typing import NDArray

from skviews.datasets._rendering.framing import centred_camera
from skviews.datasets._rendering.settings import RenderSettings
from skviews.datasets._rendering.surface import Surface
from skviews.geometry import make_poses

Draw = Callable[
    [RenderSettings, Surface, NDArray, NDArray], Iterator[tuple[NDArray, NDArray]]
]

MODULES = {"pyrender": "opengl", "software": "software"}
#: The libraries that pyrender loads, and Debian's packages of them.
PACKAGES = {"EGL": "libegl1", "GL": "libgl1", "Xrender": "libxrender1"}


def choose_renderer(renderer: str) -> str:
    """Resolve "auto", and refuse "pyrender" where it cannot start."""
    if renderer == "auto":
        return _best_renderer(os.getpid())
    if renderer == "pyrender" and (failure := _pyrender_failure(os.getpid())):
        raise RuntimeError(f'{failure} renderer="software" needs nothing.')
    return renderer


def drawing_function(renderer: str) -> Draw:
    """Give the `draw` of "pyrender" or "software"."""
    return importlib.import_module(f"{__package__}.{MODULES[renderer]}").draw


# The answers are kept for each process, as a forked child cannot use its parent's GL.
@functools.cache
def _best_renderer(process: int) -> str:
    if failure := _pyrender_failure(process):
        warnings.warn(
            f"{failure} Using the software renderer, whose pictures are alike; pass "
            'renderer="software" to silence this.',
            RuntimeWarning,
            stacklevel=5,
        )
    return "software" if failure else "pyrender"


@functools.cache
def _pyrender_failure(process: int) -> str | None:
    """Try to draw a box, and say what went wrong."""
    if obstacle := _platform_obstacle():
        return f"pyrender cannot start: {obstacle}."
    shape, black = (8, 8), np.zeros(1, np.uint8)
    settings = RenderSettings(centred_camera(shape, 30), shape, np.eye(3)[2], black)
    box = Surface.from_mesh(trimesh.creation.box())
    white, ahead = np.ones((1, 1)), make_poses(np.eye(3), [[0, 0, 4]])
    try:
        with _undone_on_failure():
            list(drawing_function("pyrender")(settings, box, white, ahead))
    except Exception as error:  # A missing library or driver fails in many ways.
        return f"pyrender cannot start ({error!r}).{_installation_advice()}"
    return None


def _platform_obstacle() -> str | None:
    """Say why PyOpenGL, which keeps the platform it first loads, will not use EGL."""
    if sys.platform != "linux":
        return "it runs without a display only on Linux"
    if (chosen := os.environ.get("PYOPENGL_PLATFORM", "egl")) != "egl":
        return f"PYOPENGL_PLATFORM is {chosen!r}, and skviews needs 'egl'"
    loaded = getattr(sys.modules.get("OpenGL.platform"), "PLATFORM", None)
    if loaded is not None and type(loaded).__name__ != "EGLPlatform":
        return (
            "pyrender or OpenGL was already imported for a display. Set "
            "PYOPENGL_PLATFORM=egl before importing them"
        )
    return None


@contextmanager
def _undone_on_failure() -> Iterator[None]:
    """After an error, leave the program free to start OpenGL in its own way."""
    variables = {
        name: os.environ.get(name) for name in ("PYOPENGL_PLATFORM", "DISPLAY")
    }
    modules = set(sys.modules)
    try:
        yield
    except BaseException:
        for name, value in variables.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        for name in set(sys.modules) - modules:
            if name.partition(".")[0] in ("OpenGL", "pyrender"):
                del sys.modules[name]
        raise


def _installation_advice() -> str:
    """Name the packages of the libraries that are really absent."""
    missing = [
        PACKAGES[name] for name in PACKAGES if not ctypes.util.find_library(name)
    ]
    return f" On Debian or Ubuntu, install {', '.join(missing)}." if missing else ""
