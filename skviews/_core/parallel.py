"""Ordered maps on `joblib.Parallel`, with a progress bar.

They use threads, unless `joblib.parallel_config` names a backend. Only the outermost
level is parallel: inside a worker, as of a grid search, a map is a plain loop.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from numpy.typing import NDArray
from sklearn import config_context, get_config
from tqdm import tqdm

from skviews._core.threads import default_threads, single_threaded

Items = Sequence[Any] | NDArray
Result = TypeVar("Result")


def map_items(
    function: Callable[[Any], Result],
    items: Items,
    *,
    n_jobs: int | None = 1,
    progress: str | None = None,
) -> Generator[Result, None, None]:
    """Yield ``function(item)`` for each item, in order; closing cancels the rest.

    `n_jobs` of 1 is a plain loop. With any other value BLAS and OpenCV get one thread
    each, and None follows `joblib.parallel_config`, or else `default_threads`.
    `progress` is the title of the bar, or None for no bar. Bind what all items share
    to `function`, with `functools.partial`: a cluster's workers get that only once.
    """
    with closing(_results(function, items, n_jobs)) as results:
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
) -> NDArray:
    """Apply `function` to slices of `rows`, and join its results, a row for a row.

    Only the slices in hand are read, so `rows` may be a memory-mapped stack.
    """
    if len(rows) <= chunk_size:
        (joined,) = map_items(function, [rows], n_jobs=n_jobs)
        return joined
    starts = range(0, len(rows), chunk_size)
    chunks = [rows[start : start + chunk_size] for start in starts]
    results = map_items(function, chunks, n_jobs=n_jobs, progress=progress)
    with closing(results):
        for result, start in zip(results, starts, strict=True):
            if start == 0:
                joined = np.empty((len(rows), *result.shape[1:]), result.dtype)
            joined[start : start + chunk_size] = result
    return joined


def _results(function: Callable, items: Items, n_jobs: int | None) -> Generator:
    if n_jobs == 1:
        yield from map(function, items)
        return
    with single_threaded():
        backend, _ = get_active_backend(prefer="threads")
        n_jobs = _count_jobs(backend, n_jobs) if len(items) > 1 else 1
        if n_jobs == 1:
            yield from map(function, items)
            return
        task = partial(_attempt, function, get_config())
        # The multiprocessing backend can neither stream results nor send a closure.
        name = None if backend.supports_return_generator else "threading"
        parallel = Parallel(n_jobs, name, prefer="threads", return_as="generator")
        if _is_dask(backend):
            yield from _run_on_cluster(parallel, backend.client, task, items)
        else:
            yield from _run(parallel, map(delayed(task), items))


def _count_jobs(backend: Any, n_jobs: int | None) -> int:
    if backend.nesting_level > 0 or (_is_dask(backend) and _in_dask_worker()):
        return 1
    if n_jobs is None:
        # Asked with a preference for threads, joblib forgets the configured number.
        _, n_jobs = get_active_backend(prefer=None)
    if n_jobs is not None:
        return n_jobs
    in_threads = getattr(backend, "uses_threads", False)
    return default_threads() if in_threads else backend.default_n_jobs


def _attempt(function: Callable, config: dict, item: Any) -> tuple[Any, Any]:
    """Give the result or the error, which joblib would raise out of turn."""
    try:
        with single_threaded(), config_context(**config):
            return function(item), None
    except Exception as error:
        return None, error


def _run(parallel: Parallel, calls: Iterable) -> Generator:
    outcomes = parallel(calls)
    try:
        for result, error in outcomes:
            if error is not None:
                raise error
            yield result
    finally:
        with suppress(CancelledError):  # `close` would warn of unused results.
            outcomes.throw(CancelledError())


def _is_dask(backend: Any) -> bool:
    return hasattr(backend, "client")


def _in_dask_worker() -> bool:
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True


def _run_on_cluster(
    parallel: Parallel, client: Any, task: Callable, items: Items
) -> Generator:
    """Send the function once to each worker, and each item inside its own task.

    joblib would send the function with every batch, and scatter large arguments to one
    worker. Scattered data are lost if that worker dies; a task is run again.
    """
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        shared = client.submit(lambda: task, pure=False)
        calls = (delayed(partial(_call_on, item))(shared) for item in items)
        yield from _run(parallel, calls)


def _call_on(item: Any, function: Callable) -> Any:
    return function(item)
