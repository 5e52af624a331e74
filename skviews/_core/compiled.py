"""The one way in which skviews compiles an inner loop."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import joblib
import numba
import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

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
    compiles again: hand kernels C-contiguous arrays of few types. Other kernels can
    call it, and its `py_func` is the plain Python.
    """
    compiled = _Compiled(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return compiled.run(arguments, keywords)

    # A kernel that calls this one compiles it in, and so needs only its own cache.
    options: Any = _OPTIONS | {"no_cpython_wrapper": True}
    overload(call, jit_options=options, strict=False)(lambda *_, **__: function)
    vars(call)["py_func"] = function
    return cast(Function, call)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def read_only(array: NDArray) -> NDArray:
    """Give a C-contiguous, read-only view, so a memory map compiles nothing new."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class _Compiled:
    """A function under ``njit(cache=True)``, which does without a cache that fails."""

    def __init__(self, function: Callable) -> None:
        self._function = function
        self._dispatcher: Any = None
        self._lock = threading.Lock()

    def run(self, arguments: tuple, keywords: dict) -> Any:
        dispatcher = self._dispatcher or self._start()
        try:
            return dispatcher(*arguments, **keywords)
        except Exception as error:  # A damaged cache fails in many ways.
            types = tuple(map(numba.typeof, arguments))
            is_compiled = any(s[: len(types)] == types for s in dispatcher.signatures)
            if is_compiled and isinstance(error, OSError):  # It could not be saved.
                return dispatcher(*arguments, **keywords)
            if is_compiled or isinstance(error, numba.NumbaError):
                raise
        with suppress(OSError, RuntimeError):
            self._jit(cache=True).recompile()  # This empties a damaged index.
        self._dispatcher = self._jit(cache=False)
        return self._dispatcher(*arguments, **keywords)

    def _start(self) -> Any:
        with self._lock:
            if self._dispatcher is None:
                # numba notices an edit only in the function's own file. It names the
                # cache files after the function, so the name tells of all the rest.
                digest = joblib.hash(list(_dependencies(self._function, set())))
                self._function.__qualname__ += f"_{digest[:8]}"
                try:
                    self._dispatcher = self._jit(cache=True)
                except RuntimeError:  # There is no folder that can be written.
                    self._dispatcher = self._jit(cache=False)
        return self._dispatcher

    def _jit(self, *, cache: bool) -> Any:
        return numba.njit(cache=cache, **_OPTIONS)(self._function)


def _dependencies(function: Callable, seen: set) -> Iterator[Any]:
    """Yield the constants that `function` reaches, and the files of its callees."""
    for value in _named_values(function):
        if isinstance(value, int | float | complex | tuple | np.generic | np.ndarray):
            yield value
        elif hasattr(value, "py_func") and value not in seen:
            seen.add(value)
            yield Path(inspect.getfile(value.py_func)).read_bytes()
            yield from _dependencies(value.py_func, seen)


def _named_values(function: Callable) -> list[Any]:
    """Look up the names in `function`, among its globals and in our own modules."""
    names, own = list(_names(function.__code__)), function.__globals__
    package = function.__module__.partition(".")[0]
    modules = [own[name] for name in names if inspect.ismodule(own.get(name))]
    scopes = [own, *(vars(m) for m in modules if m.__name__.startswith(package))]
    return [scope[name] for scope in scopes for name in names if name in scope]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)
