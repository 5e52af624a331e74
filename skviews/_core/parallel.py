"""Parallel maps with a progress bar, on whichever backend joblib is set to."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from tqdm import tqdm

Result = TypeVar("Result")


def map_items(
    function: Callable[[Any], Result],
    items: Sequence[Any] | NDArray,
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
    prefer: Literal["threads", "processes"] = "threads",
) -> Iterator[Result]:
    """Yield ``function(item)`` for each item, in order.

    `progress` is the title of the bar, or None for no bar. Bind further arguments with
    `functools.partial`, so that the work can travel to other processes.
    """
    run = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    results = run(delayed(function)(item) for item in items)
    if progress is None:
        return results
    return iter(tqdm(results, desc=progress, total=len(items), leave=False))


def map_chunks(
    function: Callable[[Any], NDArray],
    rows: Sequence[Any] | NDArray,
    *,
    chunk_size: int,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> NDArray:
    """Apply `function` to slices of `rows`, and join its results, a row for a row.

    Only the slices in hand are read, so `rows` may be a memory-mapped stack.
    """
    if len(rows) <= chunk_size:
        return function(rows)
    starts = range(0, len(rows), chunk_size)
    chunks = [rows[start : start + chunk_size] for start in starts]
    results = map_items(function, chunks, n_jobs=n_jobs, progress=progress)
    for result, start in zip(results, starts, strict=True):
        if start == 0:
            joined = np.empty((len(rows), *result.shape[1:]), result.dtype)
        joined[start : start + chunk_size] = result
    return joined
