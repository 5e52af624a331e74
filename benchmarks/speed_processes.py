"""Times and peak memory of fresh processes: start-up, compilation and the command."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import skviews

PREDICT = """
import sys, skviews
print(*skviews.ViewRecognizer.load("model").set_params(n_jobs=-1).predict(sys.argv[1:]))
"""
#: What a user would write to name the files given after a pickled model.
SCRIPT = """
import pickle, sys, numpy as np
from PIL import Image
model = pickle.load(open(sys.argv[1], "rb"))
print(*model.predict(np.array([Image.open(file) for file in sys.argv[2:]])))
"""
#: The models that it is run on, by their files' names.
PICKLES = {
    "vote": "Threshold vote",
    "svm": "SVM",
    "lcv": "LCV",
    "gradients": "Peer: OpenCV gradients, SVC",
    "hog": "Peer: HOG, SVC",
    "dino": "Peer: DINOv2-small, SVC",
}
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
    """Give the cells for the best time of a Python process, and its peak memory."""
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
    seconds, megabytes = min(results)
    return f"{seconds:.2f} s | {megabytes:,.0f} MB"


def prepare(folder):
    """Save models of the built-in chairs, and 1,000 new pictures of them."""
    import speed_peers as peers
    from PIL import Image

    from skviews._evaluation.methods import default_methods

    make_chairs = skviews.datasets.make_chairs
    options = {"renderer": "software", "masks": False, "n_jobs": -1}
    train = make_chairs(**options)
    model = skviews.ViewRecognizer(n_jobs=-1).fit(
        train.images, train.target, train.viewpoints
    )
    model.set_params(n_jobs=None).save(folder / "model")
    models = {name: each.model for name, each in default_methods().items()}
    models["gradients"] = peers.with_svm(peers.opencv_gradients)
    models["hog"] = peers.with_svm(peers.skimage_hog)
    models["dino"] = peers.with_svm(peers.dino)
    for name in PICKLES:
        extras = {"lcvtemplateclassifier__viewpoints": train.viewpoints}
        models[name].fit(train.images, train.target, **extras if name == "lcv" else {})
        (folder / name).write_bytes(pickle.dumps(models[name]))
    for number, picture in enumerate(make_chairs(25, 40, "random", **options).images):
        Image.fromarray(picture).save(folder / f"{number}.png")


def report_answers(folder):
    """Time a process from its start to its answers for one file, and for 1,000."""
    files = [f"{number}.png" for number in range(1000)]
    # The peers' pickles name functions of speed_peers.py.
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    print("\n| A fresh process | One file | Its peak | 1,000 files | Its peak |")
    print("|---" * 5 + "|")
    for name, arguments in {
        "`skviews recognize`": ["-m", "skviews", "recognize", "model"],
        "`ViewRecognizer.predict`": ["-c", PREDICT],
        **{name: ["-c", SCRIPT, file] for file, name in PICKLES.items()},
    }.items():
        one = launch([*arguments, files[0]], folder, PYTHONPATH=path)
        many = launch([*arguments, *files], folder, runs=1, PYTHONPATH=path)
        print(f"| {name} | {one} | {many} |", flush=True)


def report_start_up(folder):
    cache = {"runs": 1, "NUMBA_CACHE_DIR": str(folder / "compiled")}
    print("\n| A fresh process | Time | Peak memory |\n|---|---|---|")
    for name, arguments, options in [
        ("`import sklearn.svm`", ["-c", "import sklearn.svm"], {}),
        ("`import skviews`", ["-c", "import skviews"], {}),
        ("`skviews evaluate`", ["-m", "skviews", "evaluate"], {"runs": 1}),
        ("Use every loop, first time", ["-c", EVERYTHING], cache),
        ("The same, already compiled", ["-c", EVERYTHING], cache),
    ]:
        print(f"| {name} | {launch(arguments, folder, **options)} |", flush=True)


if __name__ == "__main__":
    steps = {"prepare": prepare, "answers": report_answers, "start-up": report_start_up}
    steps[sys.argv[1]](Path(sys.argv[2]))
