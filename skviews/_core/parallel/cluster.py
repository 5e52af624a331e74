"""Work on a Dask cluster, in a form that outlives any one worker.

joblib would send the function again with each batch, and park large arguments on one
worker, to be lost with it. Here the function is the result of a task of its own, which
each worker fetches once, and the items travel inside their tasks. The scheduler keeps
every task until it is done with, so it can run again whatever a dead worker held.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import dask
from distributed import Client, get_worker
from joblib import delayed


def is_worker() -> bool:
    """Tell whether this code runs in a task of the cluster."""
    try:
        get_worker()
    except ValueError:
        return False
    return True


def make_calls(client: Client, function: Callable, items: Iterable) -> Iterator:
    """Yield joblib's calls of `function` on each item."""
    shared = client.submit(partial(_identity, function), pure=False)
    return (delayed(partial(_call_on, item))(shared) for item in items)


def allow_large_tasks() -> Any:
    """Give a context in which Dask does not advise parking the data on workers."""
    return dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})


def _identity(function: Callable) -> Callable:
    return function


def _call_on(item: Any, function: Callable) -> Any:
    return function(item)
