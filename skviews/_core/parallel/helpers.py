"""Helper processes, which outlive a job and remember the models that they were sent."""

import gc
import math
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from joblib.externals.loky import (
    BrokenProcessPool,
    ProcessPoolExecutor,
    process_executor,
)

from skviews._core.parallel.parcels import Parcel

#: A helper leaves after this many idle seconds, and comes back when it is needed.
IDLE_SECONDS = 300
#: The functions that it keeps, with their caches: enough for a pipeline's steps.
N_REMEMBERED = 3
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}

#: By the process that started them, as a forked child must start its own, and number.
_helpers: dict[tuple[int, int], ProcessPoolExecutor] = {}
_lock = threading.Lock()
_remembered: dict[bytes, Callable] = {}


class Brief(NamedTuple):
    """A job's function, which a helper opens only if its digest is new."""

    digest: bytes
    function: Parcel
    #: The caller's working folder, for relative paths.
    folder: Path


def run(number: int, brief: Brief, item: Parcel | None) -> Any:
    """Wait for a helper to do an item or, given none, only to start and get ready."""
    key = os.getpid(), number
    try:
        with _lock:
            if is_new := key not in _helpers:
                _helpers[key] = ProcessPoolExecutor(
                    1, timeout=IDLE_SECONDS, initializer=_settle_in, env=ONE_THREAD
                )
            result = _helpers[key].submit(_do, brief, item)
        if is_new:
            # Registered after loky's own hook, it runs before that one waits for them.
            threading._register_atexit(dismiss)  # type: ignore[attr-defined]
        return result.result()
    except BrokenProcessPool:
        with _lock:
            _helpers.pop(key, None)
        raise


def count() -> int:
    """Give the number of helpers that have been started."""
    with _lock:
        return sum(owner == os.getpid() for owner, _ in _helpers)


def dismiss() -> None:
    """Stop all helpers at once, whatever they are doing."""
    with _lock:
        for key in [key for key in _helpers if key[0] == os.getpid()]:
            _helpers.pop(key).shutdown(kill_workers=True)


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to heed.
    # loky would take a mapped model and its bounded caches for a leak.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf


def _do(brief: Brief, item: Parcel | None) -> Any:
    os.chdir(brief.folder)
    is_first = not _remembered
    function = _remembered.pop(brief.digest, None) or brief.function.open()
    _remembered[brief.digest] = function
    if len(_remembered) > N_REMEMBERED:
        del _remembered[next(iter(_remembered))]
    if is_first:
        gc.freeze()  # loky collects every second, which need not visit the imports.
    return None if item is None else function(item.open())
