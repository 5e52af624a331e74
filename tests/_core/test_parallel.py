"""Parallel maps on one machine: nesting, BLAS, and stopping."""

import os
import threading

import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from skviews._core.parallel import map_chunks, map_items


def thread_of(_):
    return threading.get_ident()


def blas_threads(_=None):
    return {
        pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
    }


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_chunks_come_back_in_order(n_jobs):
    rows = np.arange(50).reshape(25, 2)
    joined = map_chunks(np.negative, rows, chunk_size=4, n_jobs=n_jobs)
    np.testing.assert_array_equal(joined, -rows)


def test_only_none_follows_joblibs_setting():
    here = {threading.get_ident()}
    with parallel_config(backend="threading", n_jobs=2):
        assert set(map_items(thread_of, range(4))) == here
        assert not set(map_items(thread_of, range(4), n_jobs=None)) & here


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_worker_starts_no_threads(backend):
    def stays_in_its_thread():
        threads = map_items(lambda _: threading.get_ident(), range(4), n_jobs=2)
        return set(threads) == {threading.get_ident()}

    assert not stays_in_its_thread()
    assert all(Parallel(2, backend)(delayed(stays_in_its_thread)() for _ in range(2)))


def test_blas_has_one_thread_until_the_last_map_ends():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        first, second = (map_items(blas_threads, range(2), n_jobs=2) for _ in range(2))
        assert [next(first), next(second), *first] == [{1}] * 3
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}


def test_closing_cancels_the_rest_quietly():
    started, release = [], threading.Event()

    def work(item):
        started.append(item)
        if item > 0:
            release.wait()

    results = map_items(work, range(1000), n_jobs=2)
    next(results)
    busy = set(threading.enumerate())
    results.close()
    release.set()
    for thread in busy - {threading.current_thread()}:
        if "(worker)" in thread.name:
            thread.join(10)
    assert len(started) < 10


def test_short_work_that_holds_the_gil_stays_here():
    owners = map_items(lambda _: os.getpid(), range(40), n_jobs=2, holds_gil=True)
    assert set(owners) == {os.getpid()}
