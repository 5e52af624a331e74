import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skviews._core.cache import Cache


def test_threads_that_miss_at_once_compute_once():
    cache, calls = Cache(None), []

    def compute():
        calls.append(time.sleep(0.05))
        return cache.get("inner", lambda: 6) * 7

    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: cache.get("outer", compute), range(4)))
    assert (values, len(calls)) == ([42] * 4, 1)


def test_a_failure_is_not_kept():
    cache = Cache(None)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: 1) == 1


def test_the_least_recently_used_value_goes_first():
    cache, computed = Cache(250_000), []
    for key in "abacab":
        cache.get(key, lambda key=key: computed.append(key) or np.zeros(10**5, "u1"))
    assert computed == [*"abcb"]
