"""numba's cache on disk, made to notice changes outside a kernel's own file."""

import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import joblib
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import is_jitted


class KernelCache(FunctionCache):
    """Keyed also by the kernels and constants that are compiled into a kernel."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        digest = joblib.hash(list(_ingredients(self._py_func, seen=set())))
        return *super()._index_key(sig, codegen), digest


def _ingredients(function: Callable, seen: set) -> Iterator[Any]:
    """Yield the constants that `function` reaches, and the files of its callees."""
    for value in _named_values(function):
        if isinstance(value, int | float | complex | tuple | np.generic | np.ndarray):
            yield value
        elif is_jitted(value) and value not in seen:
            seen.add(value)
            yield Path(inspect.getfile(value.py_func)).read_bytes()
            yield from _ingredients(value.py_func, seen)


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
