"""Handing a function, and the model bound to it, to worker processes only once."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np

#: Arrays of this many bytes go in files of their own, which all workers map.
LARGE = 2**20


@contextmanager
def shared(function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
    """Give a small stand-in for `function`, which waits in a private folder meanwhile.

    A worker loads it on its first call and keeps it, with whatever it caches.
    """
    with TemporaryDirectory(prefix="skviews-", ignore_cleanup_errors=True) as scratch:
        files: list[Path] = []

        def stays_inline(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < LARGE:
                return True
            files.append(Path(scratch, str(len(files))))
            files[-1].write_bytes(buffer.raw())
            return False

        data = cloudpickle.dumps(function, protocol=5, buffer_callback=stays_inline)
        Path(scratch, "function").write_bytes(data)
        yield partial(_call, scratch, len(files))


def _call(folder: str, n_buffers: int, item: Any) -> Any:
    return _load(folder, n_buffers)(item)


@lru_cache(maxsize=1)
def _load(folder: str, n_buffers: int) -> Callable[[Any], Any]:
    # Copy-on-write maps stay writable, so no kernel compiles again for them.
    buffers = [np.memmap(Path(folder, str(i)), mode="c") for i in range(n_buffers)]
    return pickle.loads(Path(folder, "function").read_bytes(), buffers=buffers)
