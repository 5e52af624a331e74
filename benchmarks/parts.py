"""ViewRecognizer on machine parts that lie on any face at any angle.

python benchmarks/parts.py [--views N] [--floor]

It learns from the meshes or, with ``--views``, from so many pictures of each.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from skviews import ViewRecognizer
from skviews.datasets import make_part_meshes, render_views, view_sphere
from skviews.metrics import angular_error

OPTIONS = {"renderer": "software", "masks": False}


def tumble(meshes, n_views, seed):
    """Render each mesh from random directions, at random rolls."""
    random = np.random.RandomState(seed)
    viewpoints = [view_sphere(n_views, "random", "full", random) for _ in meshes]
    rolls = random.uniform(-180, 180, n_views * len(meshes))
    return render_views(meshes, viewpoints, roll=rolls, **OPTIONS)


def timed(function, *arguments):
    """Give a function's result, and the CPU seconds that it took."""
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def learn(meshes, n_views):
    """Give a fitted model and the seconds of `fit`."""
    if n_views is None:
        return timed(lambda: ViewRecognizer().fit(meshes=meshes))
    with TemporaryDirectory() as folder:
        viewpoints = view_sphere(n_views, hemisphere="full")
        memmap = Path(folder) / "views.npy"
        train = render_views(meshes, viewpoints, memmap=memmap, **OPTIONS)
        model = ViewRecognizer(max_roll=180)
        return timed(model.fit, train.images, train.target, train.viewpoints)


def report_names(model, test):
    """Print the errors, in all and by family, and the time."""
    model.predict(test.images[:20])
    probabilities, seconds = timed(model.predict_proba, test.images)
    hits = model.classes_[np.argsort(-probabilities)] == test.target[:, None]
    wrong, n = ~hits[:, 0], len(hits)
    for name, misses in (("error", wrong), ("top five", ~hits[:, :5].any(axis=1))):
        print(f"{name}: {misses.mean():.2%} ({misses.sum()} of {n})")
    families = np.char.partition(test.target, "_")[:, 0]
    print({str(f): f"{wrong[families == f].mean():.1%}" for f in np.unique(families)})
    level = abs(test.viewpoints[:, 1]) < 10
    print(f"error over 10 degrees from edge-on: {wrong[~level].mean():.2%}")
    sure = probabilities.max(axis=1) > 0.9
    print(f"error at probability over 0.9: {wrong[sure].mean():.2%}", end=" ")
    print(f"({sure.mean():.0%} of pictures)")
    print(f"predict: {1000 * seconds / n:.1f} ms a picture")


def report_poses(model, test):
    """Print the angles' errors for the levers, the one family with no symmetry."""
    levers = np.flatnonzero(np.char.startswith(test.target, "lever"))[::3]
    model.recognize(test.images[:2])
    answers, seconds = timed(model.recognize, test.images[levers])
    viewpoints = np.column_stack([answers.azimuth, answers.elevation])
    errors = {
        "viewpoint": angular_error(test.viewpoints[levers], viewpoints),
        "roll": abs((answers.roll - test.roll[levers] + 180) % 360 - 180),
    }
    for name, degrees in errors.items():
        median, most = np.percentile(degrees, [50, 90])
        print(f"{name} of {len(levers)} levers: median {median:.1f}, 90% {most:.1f}")
    print(f"known: {answers.known.mean():.0%}")
    print(f"recognize: {1000 * seconds / len(levers):.1f} ms a picture")


def report_floor(meshes, test):
    """Print how often a sibling, put in a part's place, gives the same picture."""

    def draw(name, poses):
        views = render_views(meshes[name], poses=poses, **OPTIONS)
        return views.images.astype(np.int16)

    twins = {0: np.zeros(len(test.target)), 20: np.zeros(len(test.target))}
    for name, mesh in meshes.items():
        own = test.target == name
        poses = test.poses[own]
        pictures = draw(name, poses)
        for other, sibling in meshes.items():
            same_plan = np.allclose(sibling.bounds[:, ::2], mesh.bounds[:, ::2], atol=1)
            if other != name and same_plan:
                changed = abs(draw(other, poses) - pictures) > 10
                for pixels, counts in twins.items():
                    counts[own] += changed.sum(axis=(1, 2)) <= pixels
    for pixels, counts in twins.items():
        print(
            f"a sibling differs by at most {pixels} pixels: {np.mean(counts > 0):.2%}; "
            f"a guess among them errs on {np.mean(counts / (counts + 1)):.2%}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--views", type=int, help="pictures to train on, of each")
    parser.add_argument("--tests", type=int, default=10, help="to test on, of each")
    parser.add_argument("--seed", type=int, default=1, help="of the parts and tests")
    parser.add_argument("--floor", action="store_true", help="count hidden differences")
    arguments = parser.parse_args()

    meshes = make_part_meshes(200, random_state=arguments.seed)
    test = tumble(meshes, arguments.tests, 1000 + arguments.seed)
    if arguments.floor:
        report_floor(meshes, test)
        return
    model, seconds = learn(meshes, arguments.views)
    print(f"fit: {seconds:.0f} s")
    report_names(model, test)
    report_poses(model, test)


if __name__ == "__main__":
    main()
