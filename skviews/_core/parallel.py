"""Parallel maps with a progress bar, on whichever backend joblib is set to.

Only the outermost level is parallel: inside a worker, as of a grid search, a map is a
plain loop, and beside our threads BLAS starts none of its own.
"""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, nullcontext, suppress
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import LokyBackend, ThreadingBackend, get_active_backend
from numpy.typing import NDArray
from tqdm import tqdm

from skviews._core import processes
from skviews._core.blas import single_threaded_blas

Result = TypeVar("Result")
Items = Sequence[Any] | NDArray

#: The seconds of work that repay starting processes, and using those already started.
WORTH_COLD, WORTH_WARM = 3.0, 0.4
_worth_processes = WORTH_COLD


def map_items(
    function: Callable[[Any], Result],
    items: Items,
    *,
    n_jobs: int | None = 1,
    progress: str | None = None,
    holds_gil: bool = False,
) -> Generator[Result, None, None]:
    """Yield ``function(item)`` for each item, in order; closing cancels the rest.

    `n_jobs` of 1 is a plain loop, and None leaves it to `joblib.parallel_config`.
    `progress` is the title of the bar, or None for no bar. Bind what all items share
    to `function`, with `functools.partial`: a cluster's workers get that only once.
    Threads would slow work that `holds_gil`, so a long job of it gets processes.
    """
    with closing(_results(function, items, n_jobs, holds_gil)) as results:
        if progress is None:
            yield from results
        else:
            yield from tqdm(results, desc=progress, total=len(items), leave=False)


def map_chunks(
    function: Callable[[Any], NDArray],
    rows: Items,
    *,
    chunk_size: int,
    n_jobs: int | None = 1,
    progress: str | None = None,
    holds_gil: bool = False,
) -> NDArray:
    """Apply `function` to slices of `rows`, and join its results, a row for a row.

    Only the slices in hand are read, so `rows` may be a memory-mapped stack.
    """
    if len(rows) <= chunk_size:
        return function(rows)
    starts = range(0, len(rows), chunk_size)
    chunks = [rows[start : start + chunk_size] for start in starts]
    results = map_items(
        function, chunks, n_jobs=n_jobs, progress=progress, holds_gil=holds_gil
    )
    with closing(results):
        for result, start in zip(results, starts, strict=True):
            if start == 0:
                joined = np.empty((len(rows), *result.shape[1:]), result.dtype)
            joined[start : start + chunk_size] = result
    return joined


def _results(
    function: Callable, items: Items, n_jobs: int | None, holds_gil: bool
) -> Generator:
    """Work here, on a cluster, or in joblib's threads or processes."""
    prefer = "processes" if holds_gil else "threads"
    backend, _ = get_active_backend(prefer=prefer)
    run = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    if run.n_jobs == 1 or len(items) < 2 or backend.nesting_level > 0:
        yield from map(function, items)
    elif hasattr(backend, "client"):
        yield from _results_from_cluster(run, backend.client, function, items)
    elif holds_gil and isinstance(backend, LokyBackend):
        yield from _results_from_processes(run, function, items)
    else:
        in_threads = isinstance(backend, ThreadingBackend)
        with single_threaded_blas() if in_threads else nullcontext():
            yield from _run(run, map(delayed(function), items))


def _results_from_processes(
    run: Parallel, function: Callable, items: Items
) -> Generator:
    """Work here until the rest promises to repay handing it to processes."""
    global _worth_processes
    quickest = math.inf
    for done, item in enumerate(items):
        # The first item may compile or fill caches, so it is no measure on its own.
        if done > 1 and quickest * (len(items) - done) > _worth_processes:
            _worth_processes = WORTH_WARM
            with processes.shared(function) as stand_in:
                yield from _run(run, map(delayed(stand_in), items[done:]))
            return
        start = perf_counter()
        result = function(item)
        quickest = min(quickest, perf_counter() - start)
        yield result


def _results_from_cluster(
    run: Parallel, client: Any, function: Callable, items: Items
) -> Generator:
    from skviews._core import cluster  # It imports Dask, which is optional.

    if cluster.is_worker():
        yield from map(function, items)
    else:
        with cluster.allow_large_tasks():
            yield from _run(run, cluster.make_calls(client, function, items))


def _run(run: Parallel, calls: Iterable) -> Generator:
    """Yield joblib's results. If we are closed, stop it as an error would: quietly."""
    results = run(calls)
    try:
        for result in results:  # noqa: UP028 (``yield from`` would close it first)
            yield result
    finally:
        with suppress(CancelledError):
            results.throw(CancelledError())
