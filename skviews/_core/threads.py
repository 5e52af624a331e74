"""Holding BLAS and OpenCV to one thread each, so that ours can use the cores.

Their own threads slow work on small pictures, above all when a core is busy elsewhere.
"""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import cv2
import joblib
from threadpoolctl import ThreadpoolController

#: The most threads that are used unasked. Each needs memory, and all share the GIL.
MAX_DEFAULT_THREADS = 8
#: How long an exiting program waits for threads that are still at work.
EXIT_SECONDS = 10

_lock = threading.RLock()
#: For each thread inside `single_threaded`, what was allowed when it entered.
_allowed: dict[threading.Thread, int] = {}


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit BLAS and OpenCV to one thread. It also serves as a decorator.

    Some libraries keep their limit for each thread, and others for the whole process.
    So a caller lowers, and later restores, only the limits that it finds above one.
    """
    thread = threading.current_thread()
    with ExitStack() as restore:
        if thread not in _allowed:
            with _lock:
                pools = _libraries().info()
                _allowed[thread] = _least(pools)
                restore.callback(_allowed.pop, thread)
                files = [p["filepath"] for p in pools if p["num_threads"] > 1]
                blas = _libraries().select(filepath=files).select(user_api="blas")
                restore.enter_context(blas.limit(limits=1))
                if (before := cv2.getNumThreads()) > 1:
                    restore.callback(cv2.setNumThreads, before)
                    cv2.setNumThreads(1)
        yield


def default_threads() -> int:
    """Give the number of threads that BLAS could use, were we not holding it to one.

    So ``OMP_NUM_THREADS``, `threadpoolctl` and a container's quota limit ours too.
    """
    with single_threaded():
        return min(_allowed[threading.current_thread()], joblib.cpu_count())


def _least(pools: list[dict]) -> int:
    threaded = [p for p in pools if p.get("threading_layer") != "disabled"]
    return min([MAX_DEFAULT_THREADS, *(pool["num_threads"] for pool in threaded)])


@cache
def _libraries() -> ThreadpoolController:
    """Find the libraries once, which takes milliseconds."""
    import sklearn.base  # noqa: F401 (it loads SciPy's BLAS, and OpenMP)

    return ThreadpoolController()


@atexit.register
def _wait_for_threads() -> None:
    """Let cancelled work end: a thread inside OpenCV aborts an exiting interpreter."""
    deadline = time.monotonic() + EXIT_SECONDS
    while any(t.daemon and t.is_alive() for t in list(_allowed)):
        if time.monotonic() > deadline:
            return
        time.sleep(0.01)
