"""How ViewRecognizer grows from 100 to 1,000 built-in chairs of 89 views each.

Run ``python benchmarks/catalogue_size.py``. It writes 6 GB of pictures to a temporary
folder. Times are CPU seconds on one core.
"""

import argparse
import tempfile
import tracemalloc
from copy import copy
from pathlib import Path
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from skviews import ViewRecognizer
from skviews._core.nearest import ViewIndex
from skviews.datasets import make_chairs

N_VIEWS, N_TESTS = 89, 2000


def timed(function, *arguments):
    start = process_time()
    return function(*arguments), process_time() - start


def search_exhaustively(model):
    for member in model._photos.ensemble.members:
        member.model.index_ = ViewIndex(member.model.index_.rows)


def measure(train, n_objects, options):
    rows = slice(n_objects * N_VIEWS)
    data = train.images[rows], train.target[rows], train.viewpoints[rows]
    test = make_chairs(
        n_objects, N_TESTS // n_objects, "random", random_state=0, **options
    )
    model, fit = timed(ViewRecognizer().fit, *data)
    labels, predict = timed(model.predict, test.images)
    _, singly = timed(lambda: [model.predict(x[None]) for x in test.images[::10]])
    _, recognize = timed(model.recognize, test.images[::10])
    extra = make_chairs(1, random_state=1, **options)
    added = extra.images, ["added"] * N_VIEWS, extra.viewpoints
    _, add = timed(copy(model).partial_fit, *added)
    search_exhaustively(model)
    exact = model.predict(test.images)
    tracemalloc.start()  # It slows Python down, so memory gets a fit of its own.
    ViewRecognizer().fit(*data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"| {n_objects:,} | {fit:.0f} s | {add:.2f} s | {peak / 1e9:.2f} GB "
        f"| {predict / N_TESTS * 1e3:.2f} ms | {singly / N_TESTS * 1e4:.2f} ms "
        f"| {recognize / N_TESTS * 1e4:.1f} ms | {np.mean(labels != test.target):.2%} "
        f"| {np.mean(exact != test.target):.2%} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--size", type=int, default=256, help="in pixels")
    arguments = parser.parse_args()
    options = {"size": arguments.size, "renderer": "software", "masks": False}
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        stack = Path(scratch, "views.npy")
        train = make_chairs(max(arguments.objects), memmap=stack, n_jobs=-1, **options)
        ViewRecognizer().fit(train.images[:9], train.target[:9], train.viewpoints[:9])
        print(
            "| Objects | Fit | Adding one | Fit's peak | predict | One at a time "
            "| recognize | Error | Exhaustive |\n" + "|---" * 9 + "|"
        )
        for n_objects in arguments.objects:
            measure(train, n_objects, options)


if __name__ == "__main__":
    main()
