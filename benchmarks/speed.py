"""The speed of every public operation, beside what a user could pick instead.

Run ``python benchmarks/speed.py DATA [TABLE ...]``, where DATA holds chairs/ and
coil-20-proc/. It needs the extras "benchmarks" and "dino". The plot goes to build/.
"""

import argparse
import copy
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import recognition
import speed_peers as peers
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from speed_cores import cores
from speed_tools import best_time, chairs, header, peak_megabytes, row

import skviews
from skviews._evaluation.methods import Method, default_methods, measure
from skviews.datasets import make_scenes, view_sphere
from skviews.model_selection import ViewpointSplit

#: How many pictures, their side, and their colour.
INPUTS = [(1, 256, 0.75), (10_000, 64, 0.75), (500, 256, "teal"), (50, 1024, "teal")]
#: Slow operations see only this many of the pictures.
FEW = 100


def fitted_operations(train):
    """Map names to (function of pictures, how many of them to give it)."""
    X, y, views = train.images, train.target, train.viewpoints
    models = {name: each.model for name, each in default_methods().items()}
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
        *default_methods().values(),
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


def search(model, grid, X, views):
    """Give the least error of a grid search on three folds of viewpoints."""
    found = GridSearchCV(model, grid, cv=ViewpointSplit(3), n_jobs=-1, refit=False)
    return 1 - found.fit(X, views.target, groups=views.viewpoints).best_score_


def timed(run):
    """Give the cells for a search's best time, and for the error that it found."""
    errors = []
    seconds = best_time(lambda: errors.append(run()))
    return f"{seconds:.2f}", f"{errors[0]:.1%}"


def searches(data):
    """Print the time of a grid search of four settings on three folds."""
    views = recognition.render(data, view_sphere(25), masks=False)
    ours = {name: each.model for name, each in default_methods().items()}
    costs = {"svc__C": [1, 10, 100, 1000]}
    header("`GridSearchCV`, 12 fits", "Time, s", "Best error")
    for name, model, grid in [
        (
            "Threshold vote",
            ours["vote"],
            {"thresholdvoteclassifier__false_alarm_rate": [1e-3, 3e-3, 1e-2, 3e-2]},
        ),
        ("SVM", ours["svm"], {"onevsrestsvc__C": costs["svc__C"]}),
        ("LCV", skviews.LCVTemplateClassifier(), {"n_candidates": [1, 2, 4, 10]}),
        ("`ViewRecognizer`", skviews.ViewRecognizer(), {"max_roll": [0, 5, 10, 15]}),
        ("Peer: OpenCV gradients, SVC", peers.with_svm(peers.opencv_gradients), costs),
        ("Peer: HOG, SVC", peers.with_svm(peers.skimage_hog), costs),
    ]:
        row(name, *timed(partial(search, model, grid, views.images, views)))

    def embed_and_search():
        return search(SVC(), {"C": costs["svc__C"]}, peers.dino(views.images), views)

    row("Peer: DINOv2-small once, then SVC", *timed(embed_and_search))


def scenes(_):
    """Print the time that `locate` takes; scenes.py sets it against its peers."""
    train, test = chairs(445, 128, "teal", "equal"), chairs(50, 128, "teal")
    model = skviews.ViewRecognizer().fit(train.images, train.target, train.viewpoints)
    model.locate(test.images[0])  # It loads or compiles.
    header("`locate`", "First call, s", "Warm, s", "Peak")
    for width, height in (640, 480), (1920, 1080):
        colour = make_scenes(test, 1, shape=(height, width), random_state=0).images[0]
        for kind, scene in ("grey", peers.grey(colour)), ("colour", colour):
            run = partial(copy.deepcopy(model).locate, scene)  # A copy has no caches.
            first, warm = best_time(run, 0), best_time(run)
            peak = f"{peak_megabytes(run):.0f} MB"
            row(f"{width} x {height}, {kind}", f"{first:.2f}", f"{warm:.2f}", peak)


def processes(_):
    # A child's peak memory starts from its parent's, so a small process launches them.
    with tempfile.TemporaryDirectory() as folder:
        for step in ("prepare", "answers", "start-up"):
            script = Path(__file__).with_name("speed_processes.py")
            subprocess.run([sys.executable, script, step, folder], check=True)


def main():
    steps = operations, error_against_time, searches, scenes, cores, processes
    tables = {step.__name__: step for step in steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=tables, help=", ".join(tables))
    arguments = parser.parse_args()
    for name in arguments.tables:
        tables[name](arguments.data)


if __name__ == "__main__":
    main()
