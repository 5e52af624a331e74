"""Learn all that finds meshes in clutter: two networks, and the weights after them.

    python training/clutter.py [scan] [comparison] [weights]

On one core the networks take about 10 minutes to simulate for, 20 and 30 to train, and
the weights 5.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
import torch
from clutter_weights import fit_scan, fit_steps, follow, make_trials
from comparison import train_comparison
from scan import train_scan
from scene_data import make_data

from skviews import detection
from skviews.detection.clutter.weights import Weights

FOLDER = Path(detection.__file__).parent
SEED, N_THINGS, N_SCENES = 0, 1500, 2600
NETWORKS = {"scan": (train_scan, 9000), "comparison": (train_comparison, 19_000)}


def learn_networks(names):
    """Train networks on one set of scenes, and write their weights as they go."""
    data = make_data(N_THINGS, N_SCENES, SEED)
    for name in names:
        train, n_steps = NETWORKS[name]
        for weights in train(data, n_steps, SEED):
            np.savez_compressed(FOLDER / f"{name}.npz", **weights)


def learn_weights():
    """Fit the weights to the networks, on scenes that those have not seen."""
    trials = list(make_trials(np.random.default_rng(SEED + 1)))
    scan = fit_scan(trials)
    steps = fit_steps([each for trial in trials for each in follow(trial, scan)])
    learnt = {
        k: v.round(3).tolist() for k, v in Weights(scan, *steps)._asdict().items()
    }
    lines = ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in learnt.items())
    (FOLDER / "clutter" / "weights.json").write_text(f"{{\n{lines}\n}}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", default=[*NETWORKS, "weights"])
    stages = parser.parse_args().stages
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    if names := [name for name in stages if name != "weights"]:
        learn_networks(names)
    if "weights" in stages:
        learn_weights()


if __name__ == "__main__":
    main()
