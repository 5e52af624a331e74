"""What the benchmarks share: a clock, and rows of Markdown."""

from time import perf_counter


def best_time(function, seconds=1.0):
    """Time `function` for about `seconds`: at least twice, unless it is far slower."""
    times = []
    while not times or sum(times) < seconds * (10 if len(times) < 2 else 1):
        start = perf_counter()
        function()
        times.append(perf_counter() - start)
    return min(times)


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
