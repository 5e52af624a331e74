"""Times and peak memory of fresh processes: start-up, compilation and the command."""

import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import skviews

PREDICT = "import skviews; skviews.ViewRecognizer.load('model').predict(['0.png'])"
#: Every compiled loop of the package runs in this.
EVERYTHING = """
import skviews as s
d = s.datasets.make_chairs(2, 8, size=64, renderer="software")
s.OrientedFilterFeatures().fit_transform(d.images)
photo = d.images[:1, ..., None] * [0.9, 0.8, 0.7] * d.images[0, :, :1, None] / 255**2
photo[0] *= [[[0.5 + x / 128] for x in range(64)]]
for roll in (15, 180):
    model = s.ViewRecognizer(max_roll=roll).fit(d.images, d.target, d.viewpoints)
    model.recognize(photo)
model.locate(d.images[0].repeat(2, 0).repeat(2, 1), scales=(1, 2))
"""


def launch(arguments, folder, runs=3, **environment):
    """Give the best time of a Python process, and its peak memory in MB."""
    results = []
    for _ in range(runs):
        start = perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise RuntimeError(f"{arguments} failed")
        results.append((perf_counter() - start, usage.ru_maxrss / 1024))
    return min(results)


def prepare(folder):
    """Save a model of the built-in chairs, and 1,000 new pictures of them."""
    from PIL import Image

    make_chairs = skviews.datasets.make_chairs
    options = {"renderer": "software", "masks": False, "n_jobs": -1}
    train = make_chairs(**options)
    model = skviews.ViewRecognizer(n_jobs=-1).fit(
        train.images, train.target, train.viewpoints
    )
    model.set_params(n_jobs=None).save(folder / "model")
    for number, picture in enumerate(make_chairs(25, 40, "random", **options).images):
        Image.fromarray(picture).save(folder / f"{number}.png")


def report(folder):
    cache = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    command = ["-m", "skviews"]
    print("\n| A fresh process | Time | Peak memory |\n|---|---|---|")
    for name, arguments, options in [
        ("`import sklearn.svm`", ["-c", "import sklearn.svm"], {}),
        ("`import skviews`", ["-c", "import skviews"], {}),
        ("Load a model, `predict` one file", ["-c", PREDICT], {}),
        (
            "`skviews recognize`, one file",
            [*command, "recognize", "model", "0.png"],
            {},
        ),
        ("The same, 1,000 files", [*command, "recognize", "model", "."], {"runs": 1}),
        ("`skviews evaluate`", [*command, "evaluate"], {"runs": 1}),
        ("Use every loop, first time", ["-c", EVERYTHING], {"runs": 1} | cache),
        ("The same, already compiled", ["-c", EVERYTHING], {"runs": 1} | cache),
    ]:
        seconds, megabytes = launch(arguments, folder, **options)
        print(f"| {name} | {seconds:.2f} s | {megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    {"prepare": prepare, "report": report}[sys.argv[1]](Path(sys.argv[2]))
