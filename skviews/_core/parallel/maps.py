"""The two maps, and their choice among threads, processes and a cluster."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import closing, nullcontext, suppress
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import LokyBackend, ThreadingBackend, get_active_backend
from numpy.typing import NDArray
from tqdm import tqdm

from skviews._core.parallel.blas import single_threaded_blas
from skviews._core.parallel.team import Items, work_as_team

Result = TypeVar("Result")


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
    Threads would slow work that `holds_gil`, so helper processes share that.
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
    """Work here, on a cluster, with helper processes, or in joblib's own workers."""
    prefer = "processes" if holds_gil else "threads"
    backend, _ = get_active_backend(prefer=prefer)
    run = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    if run.n_jobs == 1 or len(items) < 2 or backend.nesting_level > 0:
        yield from map(function, items)
    elif hasattr(backend, "client"):
        yield from _results_from_cluster(run, backend.client, function, items)
    elif holds_gil and isinstance(backend, LokyBackend):
        yield from work_as_team(function, items, backend.effective_n_jobs(run.n_jobs))
    else:
        in_threads = isinstance(backend, ThreadingBackend)
        with single_threaded_blas() if in_threads else nullcontext():
            yield from _run(run, map(delayed(function), items))


def _results_from_cluster(
    run: Parallel, client: Any, function: Callable, items: Items
) -> Generator:
    from skviews._core.parallel import cluster  # It imports Dask, which is optional.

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
