"""pyrender without a display, with our lighting, for any thread to borrow.

Importing this module loads OpenGL, and raises where that cannot be done.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews.datasets._rendering.settings import AMBIENT, HEADLIGHT, KEY_LIGHT

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")

import pyrender
from OpenGL import EGL, GL
from pyrender.shader_program import ShaderProgramCache

_HOME_PROCESS = os.getpid()
# Contexts are kept for good, because deleting one breaks the others.
_idle: deque[pyrender.OffscreenRenderer] = deque()


class _FlatRenderer(pyrender.Renderer):
    """Lights faces and not pixels, and reads no depth: several times less work."""

    to_key_light: NDArray

    def __init__(self) -> None:
        super().__init__(1, 1)
        self._program_cache = ShaderProgramCache(Path(__file__).with_name("shaders"))

    def _bind_lighting(self, scene: Any, program: Any, node: Any, flags: int) -> None:
        program.set_uniform("to_key_light", self.to_key_light)
        program.set_uniform("strengths", np.array([AMBIENT, HEADLIGHT, KEY_LIGHT]))

    def _read_main_framebuffer(self, scene: Any, flags: int) -> NDArray:
        width, height = self._main_fb_dims
        frame = 0, 0, width, height
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._main_fb_ms)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, self._main_fb)
        GL.glBlitFramebuffer(*frame, *frame, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._main_fb)
        pixels = GL.glReadPixels(*frame, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[::-1]


@contextmanager
def borrow_renderer(
    shape: tuple[int, int], light: NDArray
) -> Iterator[pyrender.OffscreenRenderer]:
    """Lend this thread a renderer whose `render` gives one RGBA picture."""
    if os.getpid() != _HOME_PROCESS:
        raise RuntimeError("OpenGL hangs in a process that was forked after it started")
    try:
        offscreen = _idle.pop()
    except IndexError:
        offscreen = pyrender.OffscreenRenderer(1, 1)
        offscreen._renderer = _FlatRenderer()
    offscreen.viewport_height, offscreen.viewport_width = shape
    offscreen._renderer.to_key_light = light
    try:
        yield offscreen
    finally:
        # A context can be current in only one thread at a time.
        EGL.eglReleaseThread()
        _idle.append(offscreen)
