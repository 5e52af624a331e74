"""Parallel maps on one machine: the number of threads, nesting, errors and stopping."""

import os
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config
from sklearn import config_context, get_config
from threadpoolctl import threadpool_info, threadpool_limits

from skviews._core.parallel import map_chunks, map_items
from skviews._core.threads import single_threaded


def uses_threads(n_jobs):
    threads = map_items(lambda _: threading.get_ident(), range(4), n_jobs=n_jobs)
    return set(threads) != {threading.get_ident()}


def library_threads(_=None):
    pools = [p for p in threadpool_info() if p.get("threading_layer") == "pthreads"]
    return {cv2.getNumThreads(), *(pool["num_threads"] for pool in pools)}


@pytest.fixture
def two_cores(monkeypatch):
    """Let every library use two threads, whatever the machine and its variables."""
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    with threadpool_limits(2):
        yield
    cv2.setNumThreads(before)


@pytest.mark.parametrize("n_jobs", [1, 2, -1, None])
@pytest.mark.parametrize(
    "config",
    [
        {},
        {"backend": "multiprocessing"},
        {"backend": "multiprocessing", "n_jobs": 2},
        {"backend": "sequential"},
        {"require": "sharedmem"},
        {"prefer": "processes"},
    ],
    ids=str,
)
def test_chunks_come_back_in_order_under_any_configuration(n_jobs, config):
    rows = np.arange(50).reshape(25, 2)
    with parallel_config(**config):
        joined = map_chunks(lambda chunk: -chunk, rows, chunk_size=4, n_jobs=n_jobs)
    np.testing.assert_array_equal(joined, -rows)


def test_the_default_uses_the_threads_that_blas_may(two_cores):
    assert uses_threads(None)
    with single_threaded():
        assert uses_threads(None)
    with threadpool_limits(1, "blas"):
        assert not uses_threads(None)
        assert uses_threads(2)


@pytest.mark.parametrize("config", [{}, {"backend": "threading"}])
def test_only_none_follows_joblibs_setting(two_cores, config):
    with threadpool_limits(1), parallel_config(n_jobs=2, **config):
        assert uses_threads(None)
        assert not uses_threads(1)
    with parallel_config(n_jobs=1, **config):
        assert not uses_threads(None)
        assert uses_threads(2)


def test_processes_work_when_they_are_asked_for():
    with parallel_config(backend="loky", n_jobs=2):
        owners = set(map_items(lambda _: os.getpid(), range(4), n_jobs=None))
    assert os.getpid() not in owners


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_worker_starts_no_threads(backend):
    def stays_in_its_thread():
        threads = map_items(lambda _: threading.get_ident(), range(4), n_jobs=2)
        return set(threads) == {threading.get_ident()}

    assert not stays_in_its_thread()
    assert all(Parallel(2, backend)(delayed(stays_in_its_thread)() for _ in range(2)))


@pytest.mark.parametrize("n_items", [1, 4])
def test_libraries_have_one_thread_until_the_last_holder_leaves(two_cores, n_items):
    assert library_threads() == {2}
    assert list(map_items(library_threads, [0] * n_items, n_jobs=None))[-1] == {1}
    assert library_threads() == {2}
    with single_threaded():
        list(map_items(abs, [0] * n_items, n_jobs=None))
        assert library_threads() == {1}
    assert library_threads() == {2}


def test_callers_that_overlap_leave_the_limits_as_they_were(two_cores):
    entered, may_leave = threading.Event(), threading.Event()

    @single_threaded()
    def outlast():
        entered.set()
        may_leave.wait(10)

    other = threading.Thread(target=outlast)
    with single_threaded():
        other.start()
        entered.wait(10)
    may_leave.set()
    other.join()
    assert library_threads() == {2}


def test_threads_share_scikit_learns_configuration():
    with config_context(assume_finite=True):
        seen = map_items(lambda _: get_config()["assume_finite"], range(2), n_jobs=2)
        assert list(seen) == [True, True]


def test_the_first_error_is_raised_in_its_turn():
    later_one_failed = threading.Event()

    def work(item):
        if item == 1:
            later_one_failed.wait(10)
        if item == 3:
            later_one_failed.set()
        if item > 0:
            raise ValueError(f"bad item {item}")
        return item

    results = map_items(work, range(4), n_jobs=2)
    assert next(results) == 0
    with pytest.raises(ValueError, match="bad item 1"):
        next(results)


def test_closing_cancels_the_rest_quietly():
    started, release = [], threading.Event()

    def work(item):
        started.append(item)
        if item > 0:
            release.wait()

    before = set(threading.enumerate())
    results = map_items(work, range(1000), n_jobs=2)
    next(results)
    workers = set(threading.enumerate()) - before
    results.close()
    release.set()
    for thread in workers:
        thread.join(10)
    assert len(started) < 10


IN_A_PROCESS = """
import multiprocessing, time
from skviews._core.parallel import map_items

def work():
    print(len(list(map_items(time.sleep, [0.02] * 40, n_jobs=2))), flush=True)

work()
process = multiprocessing.get_context("fork").Process(target=work)
process.start()
process.join()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_process_that_has_run_a_map_ends():
    command = [sys.executable, "-c", IN_A_PROCESS]
    assert subprocess.check_output(command, timeout=60).split() == [b"40", b"40"]
