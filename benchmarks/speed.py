"""The speed of the defaults, beside what a user could pick instead.

``python benchmarks/speed.py`` prints the tables "operations" and "processes". Two
slower ones are made when named, with ``--data`` and the extra "dino":
"error_against_time", whose plot goes to build/, and "searches". Run it on an idle
machine, with no variable such as OMP_NUM_THREADS set.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import recognition
import speed_peers as peers
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from speed_tools import best_time, header, row
from threadpoolctl import threadpool_limits

import skviews
from skviews._evaluation.methods import Method, default_methods, measure
from skviews.datasets import (
    load_images,
    make_chair_meshes,
    make_chairs,
    make_scenes,
    render_views,
    save_images,
    view_sphere,
)
from skviews.model_selection import ViewpointSplit

RENDER = {"color": "teal", "renderer": "software"}


def chairs(n_views, sampling="equal"):
    """Render five built-in chairs."""
    return make_chairs(5, n_views, sampling, random_state=0, **RENDER)


@contextmanager
def busy_process():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def milliseconds(seconds):
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def time_row(name, run, count, alone=None):
    """Print the milliseconds for each of the `count` things that `run` does."""
    (alone or run)()  # It compiles, or builds an index.
    times = [best_time(run, 0.2)]
    with busy_process():
        times.append(best_time(run, 0.2))
    with threadpool_limits(1):
        times.append(best_time(run, 0.2))
    cells = [milliseconds(seconds / count) for seconds in times]
    row(name, *cells, milliseconds(best_time(alone, 0.1)) if alone else "")


def picture_row(name, function, pictures):
    run, alone = partial(function, pictures), partial(function, pictures[:1])
    time_row(name, run, len(pictures), alone)


def operations(_):
    meshes, train, test = make_chair_meshes(5), chairs(40), chairs(100, "random")
    X, y, views, new = train.images, train.target, train.viewpoints, test.images
    header("ms for each", "Defaults", "A core busy", "One thread", "One a call")
    render = partial(render_views, meshes, view_sphere(100), **RENDER)
    time_row("`render_views`, software", render, 500)
    with tempfile.TemporaryDirectory() as folder:
        save_images(train, Path(folder, "photos"))
        time_row("`load_images`", partial(load_images, Path(folder, "photos")), len(X))
    for name in "OrientedFilterFeatures", "ObjectCropper", "ViewDescriptor":
        picture_row(f"`{name}`", getattr(skviews, name)().fit(X, y).transform, new)
    for name, key in ("Vote", "vote"), ("SVM", "svm"):
        model = default_methods()[key].model.fit(X, y)
        picture_row(f"{name}: `predict`", model.predict, new)
    lcv = skviews.LCVTemplateClassifier().fit(X, y, views)
    picture_row("LCV: `predict`", lcv.predict, new[::8])

    scene = make_scenes(test, 1, random_state=0).images[0]
    photos, cad = skviews.ViewRecognizer(), skviews.ViewRecognizer()
    for name, model, fit, count, some in [
        ("Photos", photos, partial(photos.fit, X, y, views), len(X), new),
        ("Meshes", cad, partial(cad.fit, meshes=meshes), len(meshes), new[::16]),
    ]:
        time_row(f"{name}: `fit`", fit, count)
        picture_row(f"{name}: `predict`", model.predict, some)
        picture_row(f"{name}: `recognize`", model.recognize, some[:100])
        time_row(f"{name}: `locate`, 640 x 480", partial(model.locate, scene), 1)

    picture_row("Peer: OpenCV, threshold and crop", peers.opencv_crop, new)
    picture_row("Peer: OpenCV, pooled gradients", peers.opencv_gradients, new)
    picture_row("Peer: scikit-image, HOG", peers.skimage_hog, new)


def processes(_):
    header("A fresh process", "Time, s")
    with tempfile.TemporaryDirectory() as folder:
        train = chairs(40)
        model = skviews.ViewRecognizer().fit(
            train.images, train.target, train.viewpoints
        )
        model.save(Path(folder, "model"))
        save_images(chairs(200, "random"), Path(folder, "photos"))
        files = sorted(Path(folder).rglob("*.png"))
        command, cold = ["-m", "skviews"], {"NUMBA_CACHE_DIR": folder + "/compiled"}
        recognize = [*command, "recognize", Path(folder, "model")]
        for name, arguments, variables in [
            ("`import sklearn.svm`", ["-c", "import sklearn.svm"], {}),
            ("`import skviews`", ["-c", "import skviews"], {}),
            ("`skviews recognize`, one file", [*recognize, files[0]], {}),
            ("`skviews recognize`, 1,000 files", [*recognize, *files], {}),
            ("`skviews evaluate`, compiling first", [*command, "evaluate"], cold),
        ]:
            launch = partial(
                subprocess.check_output,
                [sys.executable, *arguments],
                env=os.environ | variables,
            )
            row(name, f"{best_time(launch, 0 if variables else 0.5):.2f}")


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


def main():
    steps = operations, processes, error_against_time, searches
    tables = {step.__name__: step for step in steps}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables)[:2])
    parser.add_argument("--data", type=Path, help="holds chairs/ and coil-20-proc/")
    arguments = parser.parse_args()
    for name in arguments.tables:
        tables[name](arguments.data)


if __name__ == "__main__":
    main()
