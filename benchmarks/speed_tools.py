"""What the tables of speed.py share: a clock, pictures, and rows of Markdown."""

import tracemalloc
from time import perf_counter

import recognition

from skviews.datasets import make_chairs


def best_time(function, seconds=1.0):
    """Time `function` for about `seconds`: at least twice, unless it is far slower."""
    times = []
    while not times or sum(times) < seconds * (10 if len(times) < 2 else 1):
        start = perf_counter()
        function()
        times.append(perf_counter() - start)
    return min(times)


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def chairs(n, side, colour, sampling="random"):
    options = {"size": side, "color": colour, "renderer": "software", "masks": False}
    data = make_chairs(5, -(-n // 5), sampling, random_state=0, n_jobs=-1, **options)
    return recognition.take(data, slice(n))
