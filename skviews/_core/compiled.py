"""The one way in which skviews compiles an inner loop."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that loops vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, free of the GIL, and keep the result on disk.

    Indices are not checked, and each new dtype, memory layout or read-only flag
    compiles again: hand kernels C-contiguous arrays of few types.
    """
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # A read-only install and home: nowhere to cache.
        compiled._cache = KernelCache(function)
    if compiled is not function:  # It is, when compilation is switched off.
        compiled.get_call_template = partial(_by_type, compiled.get_call_template)
    return cast(Function, compiled)


def _by_type(resolve: Callable, arguments: tuple, keywords: dict) -> Any:
    """Spare numba compiling a kernel again for each constant that another passes it."""
    return resolve(tuple(map(numba.types.unliteral, arguments)), keywords)


def read_only(array: NDArray) -> NDArray:
    """Give a C-contiguous, read-only view, so a memory map compiles nothing new."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
