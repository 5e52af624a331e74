"""Measure `ViewRecognizer.locate` on cluttered scenes, alone or beside OpenCV.

Times are CPU seconds; run it with OMP_NUM_THREADS=1. LINE-2D needs
opencv-contrib-python-headless in place of opencv-python-headless.
"""

import argparse
import time
from functools import partial

import numpy as np
from scene_sets import catalogue, hits

from skviews import ViewRecognizer
from skviews.datasets import make_scenes
from skviews.metrics import angular_error

#: The catalogues, and the size at which meshes are rendered.
SETS = {
    "coil-20": ("coil-20", 128),
    "coil-100": ("coil-100", 128),
    "chairs-256": ("chairs", 256),
    "chairs-128": ("chairs", 128),
}
#: The sizes at which `make_scenes` pastes.
SCALES = 0.6, 1.6
CONDITIONS = {"clutter": {}, "hidden": {"hidden": 0.25}, "empty": {"n_objects": 0}}


def run(find, scenes):
    """Give what `find` returns for each scene, and its mean time after a first call."""
    find(scenes.images[0])
    start = time.process_time()
    found = [find(image) for image in scenes.images]
    return found, (time.process_time() - start) / len(found)


def assign(labels, boxes, scenes, index):
    """Give the object that each detection is the first to find, or -1."""
    objects = []
    for row in hits(labels, boxes, scenes, index):
        objects.append(next((k for k in np.flatnonzero(row) if k not in objects), -1))
    return objects


def report(name, model, scenes):
    found, seconds = run(partial(model.locate, scales=SCALES), scenes)
    errors, doubts, false = [], [], 0
    for index, detections in enumerate(found):
        labels, boxes = [d.label for d in detections], [d.box for d in detections]
        for one, k in zip(
            detections, assign(labels, boxes, scenes, index), strict=True
        ):
            false += k < 0
            if k >= 0:
                truth = scenes.viewpoints[index][[k]]
                errors.append(angular_error(truth, [[one.azimuth, one.elevation]])[0])
                doubts.append(one.viewpoint_std)
    right, total = len(errors), sum(map(len, scenes.target))
    line = f"{name}: {false} false in {len(found)} scenes, {seconds:.2f} s a scene"
    if right:
        line += (
            f", recall {right}/{total} = {right / total:.1%}, precision "
            f"{right / (right + false):.1%}, median error {np.median(errors):.1f}°, "
            f"{np.less(errors, 2 * np.array(doubts)).mean():.0%} within 2 std"
        )
    print(line, flush=True)


def f1_scores(found, scenes):
    """Give F1 at every threshold, the lowest last."""
    outcomes = []
    for index, detections in enumerate(found):
        scores, labels, boxes = ([one[k] for one in detections] for k in range(3))
        objects = assign(labels, boxes, scenes, index)
        outcomes += [(score, k >= 0) for score, k in zip(scores, objects, strict=True)]
    scores, right = np.array(sorted(outcomes, reverse=True) or [(0, 0)]).T
    f1 = 2 * right.cumsum() / (sum(map(len, scenes.target)) + np.arange(len(right)) + 1)
    return f1[np.append(np.diff(scores) < 0, True)]


def compare(name, model, scenes):
    """Give each peer the threshold that is best on these scenes; keep our default."""
    import cv2
    from scene_peers import PEERS

    def locate(scene):
        return [(one.score, one.label, one.box) for one in model.locate(scene, SCALES)]

    cv2.setNumThreads(1)
    found, seconds = run(locate, scenes)
    print(f"{name}, skviews: F1 {f1_scores(found, scenes)[-1]:.2f}, {seconds:.2f} s")
    for peer, build in PEERS.items():
        found, seconds = run(build(model.views_), scenes)
        best = f1_scores(found, scenes).max()
        print(f"{name}, {peer}: F1 {best:.2f}, {seconds:.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--scenes", type=int, default=60, help="for each condition")
    parser.add_argument("--peers", action="store_true", help="compare, in clutter")
    arguments = parser.parse_args()
    for name in arguments.sets:
        kind, size = SETS[name]
        train, test, distractors = catalogue(kind, 0, size)
        model = ViewRecognizer().fit(train.images, train.target, train.viewpoints)
        for seed, (condition, options) in enumerate(CONDITIONS.items()):
            scenes = make_scenes(
                test,
                arguments.scenes,
                distractors=distractors,
                random_state=seed,
                **options,
            )
            if arguments.peers:
                compare(name, model, scenes)
                break
            report(f"{name}, {condition}", model, scenes)


if __name__ == "__main__":
    main()
