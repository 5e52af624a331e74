"""The speed of every public operation, beside what a user could pick instead.

Run ``python benchmarks/speed.py DATA [TABLE ...]``, where DATA holds chairs/ and
coil-20-proc/. It needs the extras "benchmarks" and "dino". The plot goes to build/.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
import recognition
import speed_peers as peers
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

import skviews
from skviews._evaluation.methods import Method, default_methods, measure
from skviews.datasets import make_chair_meshes, make_chairs, render_views, view_sphere

#: How many pictures, their side, and their colour.
INPUTS = [(1, 256, 0.75), (10_000, 64, 0.75), (500, 256, "teal"), (50, 1024, "teal")]
#: Slow operations see only this many of the pictures.
FEW = 100


def best_time(function, seconds=1.0):
    """Time `function` at least twice, or once if slow, and for about `seconds`."""
    times = []
    while sum(times) < seconds or (len(times) < 2 and sum(times) < 3):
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


def fitted_operations(train):
    """Map names to (function of pictures, how many of them to give it)."""
    X, y, views = train.images, train.target, train.viewpoints
    models = {name: each.model for name, each in default_methods(-1, -1).items()}
    lcv, recognizer = (models[k][0].fit(X, y, views) for k in ("lcv", "recognizer"))
    operations = {
        f"`{step.__name__}`": (step(n_jobs=-1).fit(X, y).transform, None)
        for step in (
            skviews.OrientedFilterFeatures,
            skviews.ObjectCropper,
            skviews.ViewDescriptor,
        )
    }
    return operations | {
        "Vote, `predict`": (models["vote"].fit(X, y).predict, None),
        "SVM, `predict`": (models["svm"].fit(X, y).predict, None),
        "LCV, `predict`": (lcv.predict, FEW),
        "`ViewRecognizer.predict`": (recognizer.predict, None),
        "The same in a `Pipeline`": (make_pipeline(recognizer).predict, None),
        "`ViewRecognizer.recognize`": (recognizer.recognize, FEW),
        "Peer: OpenCV, threshold and crop": (peers.opencv_crop, None),
        "Peer: OpenCV, pooled gradients": (peers.opencv_gradients, None),
        "Peer: scikit-image, HOG": (peers.skimage_hog, 10 * FEW),
        "Peer: HOG and `SVC`": (
            peers.with_svm(peers.skimage_hog).fit(X, y).predict,
            FEW,
        ),
        "Peer: DINOv2-small": (peers.dino, 16),
    }


def operations(_):
    """Print milliseconds a picture, and the memory that 10,000 pictures take."""
    table, memory = {}, {}
    for n, side, colour in INPUTS:
        pictures = chairs(n, side, colour).images
        train = chairs(200, side, colour, "equal")
        for name, (function, most) in fitted_operations(train).items():
            run = partial(function, pictures[:most])
            function(pictures[:1])  # It loads, compiles or builds an index.
            each = best_time(run, 0.3) / len(pictures[:most])
            table.setdefault(name, []).append(f"{each * 1e3:.3g}")
            if n == 10_000 and most is None and not name.startswith("Peer"):
                memory[name] = f"{peak_megabytes(run):.0f} MB"
    kinds = [f"{n:,} x {s}, {'grey' if c == 0.75 else 'colour'}" for n, s, c in INPUTS]
    header("ms a picture", *kinds, "Peak, 10,000")
    for name, times in table.items():
        row(name, *times, memory.get(name, ""))


def contenders():
    inside = FunctionTransformer(partial(peers.dino, side=112))
    others = {
        "ViewRecognizer on DINOv2": make_pipeline(
            skviews.ViewRecognizer(features=inside)
        ),
        "Pixels, 1-NN": peers.with_nearest(peers.pixels),
        "OpenCV gradients, SVC": peers.with_svm(peers.opencv_gradients),
        "HOG, SVC": peers.with_svm(peers.skimage_hog),
        "DINOv2-small, SVC": peers.with_svm(peers.dino),
    }
    return [
        *default_methods(-1, -1).values(),
        *(Method(*pair) for pair in others.items()),
    ]


def error_against_time(data):
    train, test = next(recognition.turntable_splits(data / "coil-20-proc", 4, 1))
    tasks = {
        "COIL-20, 4 views": (train, recognition.take(test, slice(None, None, 2))),
        "Chairs, 25 views": (
            recognition.render(data, view_sphere(25)),
            recognition.new_chair_views(data, 24),
        ),
    }
    header("Method", *(c for t in tasks for c in (f"{t}: wrong", "Fit, s", "ms each")))
    figure, axes = plt.subplots(
        1, 2, figsize=(11, 4), sharex=True, layout="constrained"
    )
    for number, method in enumerate(contenders()):
        cells = []
        for ax, (task, split) in zip(axes, tasks.items(), strict=True):
            result = measure(method, *split)
            wrong, each = result.wrong, result.seconds_per_picture * 1e3
            cells.append(f"{wrong.sum()}/{len(wrong)} | {result.fit_seconds:.1f}")
            cells.append(f"{each:.3g}")
            marker = "o" if number < 5 else "X"
            ax.plot(each, 100 * wrong.mean(), marker, ms=9, label=method.name)
            ax.set(title=task, xscale="log", xlabel="ms a picture", ylabel="error, %")
        row(method.name, *cells)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    Path("build").mkdir(exist_ok=True)
    figure.savefig("build/error-against-time.png", dpi=90)


def cores(_):
    train, test = chairs(445, 256, 0.75, "equal"), chairs(8000, 256, 0.75).images
    X, y, meshes = train.images, train.target, make_chair_meshes(10)

    def method(estimator, name, pictures):
        fitted = pickle.dumps(estimator.fit(X, y))  # A copy starts with empty caches.
        return lambda n: getattr(pickle.loads(fitted).set_params(n_jobs=n), name)(
            pictures
        )

    def search(jobs):
        svm = default_methods(jobs)["svm"].model
        GridSearchCV(svm, {"onevsrestsvc__C": np.logspace(-1, 2, 8)}, n_jobs=jobs).fit(
            X, y
        )

    def render(jobs):
        render_views(meshes, view_sphere(200), renderer="software", n_jobs=jobs)

    recognizer = skviews.ViewRecognizer()
    header("One core against two", "One, s", "Two, s", "Ratio")
    for name, job in {
        "`OrientedFilterFeatures`": method(
            skviews.OrientedFilterFeatures(), "transform", test
        ),
        "`ViewDescriptor`": method(skviews.ViewDescriptor(), "transform", test),
        "`ViewRecognizer.fit`": lambda n: (
            clone(recognizer).set_params(n_jobs=n).fit(X, y)
        ),
        "`ViewRecognizer.predict`": method(recognizer, "predict", test),
        "LCV, `predict`": method(skviews.LCVTemplateClassifier(), "predict", test[::8]),
        "Software rendering": render,
        "`GridSearchCV`, with `n_jobs` inside too": search,
    }.items():
        with threadpool_limits(1):
            one = best_time(partial(job, 1))
        job(2)  # It starts the workers.
        two = best_time(partial(job, 2))
        row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x")


def processes(_):
    # A child's peak memory starts from its parent's, so a small process launches them.
    with tempfile.TemporaryDirectory() as folder:
        for step in ("prepare", "report"):
            script = Path(__file__).with_name("speed_processes.py")
            subprocess.run([sys.executable, script, step, folder], check=True)


def main():
    tables = {t.__name__: t for t in (operations, error_against_time, cores, processes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=tables, help=", ".join(tables))
    arguments = parser.parse_args()
    for name in arguments.tables:
        tables[name](arguments.data)


if __name__ == "__main__":
    main()
