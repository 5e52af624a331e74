"""What the benchmarks share: a clock, and rows of Markdown."""

import argparse
from pathlib import Path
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


def print_tables(description, *functions):
    """Call the functions that the command line names, or all, with its data folder."""
    tables = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help=", ".join(tables))
    arguments = parser.parse_args()
    for name in arguments.tables or tables:
        tables[name](arguments.data)
