"""The choice between the two renderers, each imported only when it is used."""

import functools
import importlib
import os
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import trimesh
from numpy.typing import NDArray

from skviews._core.camera import Camera
from skviews.datasets._rendering.studio import Studio
from skviews.datasets._rendering.surface import Surface

Draw = Callable[[Studio, Surface, NDArray, NDArray], Iterator[tuple[NDArray, NDArray]]]

MODULES = {"pyrender": "opengl", "software": "software"}
ADVICE = "On Debian or Ubuntu it needs the packages libegl1, libgl1 and libxrender1."


def choose_renderer(renderer: str) -> str:
    """Settle "auto", and refuse "pyrender" where it cannot start."""
    if renderer == "auto":
        return _best_renderer(os.getpid())
    if renderer == "pyrender" and (failure := _pyrender_failure(os.getpid())):
        raise RuntimeError(f'{failure} {ADVICE} renderer="software" needs nothing.')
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
            f'renderer="software" to silence this. {ADVICE}',
            RuntimeWarning,
            stacklevel=5,
        )
    return "software" if failure else "pyrender"


@functools.cache
def _pyrender_failure(process: int) -> str | None:
    """Try to draw a box, and say what went wrong."""
    camera = Camera(size=8, field_of_view=30, distance=4)
    studio = Studio(camera, light=np.eye(3)[2], background=np.zeros(1, np.uint8))
    box = Surface.from_mesh(trimesh.creation.box())
    white, from_the_front = np.ones((1, 1)), np.eye(3)[None]
    try:
        list(drawing_function("pyrender")(studio, box, white, from_the_front))
    except Exception as error:  # A missing library or driver fails in many ways.
        return f"pyrender cannot start ({error!r})."
    return None
