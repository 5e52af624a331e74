"""Every figure of Zografos and Buxton (2008), from COIL-20.

Run ``python benchmarks/lcv.py COIL20``. It takes about five minutes, nearly all of them
in differential evolution, and writes the figures to ``build/lcv``.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.interpolate import griddata

from skviews import LCVTemplateClassifier, plotting
from skviews.datasets import load_images
from skviews.lcv import ViewPair

PAPER_OBJECTS = ["obj1", "obj3", "obj5", "obj7", "obj9"]


def around(coil, objects, centre=0):
    """Give the arguments of `fit` for views 20 degrees either side, and the targets."""
    turn = (coil.viewpoints[:, 0] - centre + 180) % 360 - 180

    def find(name, angle):
        return np.flatnonzero((coil.target == name) & (turn == angle))[0]

    basis = [find(name, angle) for name in objects for angle in (-20, 20)]
    targets = coil.images[[find(name, 0) for name in objects]]
    return (coil.images[basis], coil.target[basis], coil.viewpoints[basis]), targets


def all_objects(coil):
    return sorted(np.unique(coil.target).tolist(), key=lambda name: (len(name), name))


def heat_map(model, targets, objects):
    scores = model.correlation(targets)[:, np.searchsorted(model.classes_, objects)]
    right = (scores.argmax(axis=1) == range(len(objects))).sum()
    print(f"The right model comes first for {right} of {len(objects)} pictures")
    return plotting.CorrelationDisplay(scores, objects, objects).plot()


def contact_sheet(model, targets, objects):
    figure, axes = plt.subplots(4, 5, figsize=(15, 7), layout="constrained")
    for ax, target, name in zip(axes.flat, targets, objects, strict=False):
        match = model.match(target, name)
        ax.imshow(np.hstack([target / 255, match.image]), cmap="gray", vmin=0, vmax=1)
        ax.set(title=f"{name}, r = {match.correlation:.3f}", xticks=[], yticks=[])
    return figure


def repeated_runs(training, targets, optimizer, n_runs, **params):
    """Give the ``(runs, objects)`` correlations under the paper's protocol."""
    runs = []
    for seed in range(n_runs):
        model = LCVTemplateClassifier.from_paper(optimizer, random_state=seed, **params)
        model.fit(*training)
        runs.append(
            [
                model.match(*each).correlation
                for each in zip(targets, PAPER_OBJECTS, strict=True)
            ]
        )
    return np.array(runs)


def solved(training, targets):
    """Give the correlation of `solve`, with the landmarks tracked into each target.

    COIL has no true landmarks, so they are carried over from a pair made of the first
    basis view and the target.
    """
    model = LCVTemplateClassifier().fit(*training)
    scores = []
    for name, target in zip(PAPER_OBJECTS, targets, strict=True):
        pair = model.pair(name)
        link = ViewPair(pair.images[0], target, viewpoints=[-20, 0]).landmarks
        tracked = griddata(link[0], link[1], pair.landmarks[0])
        synthesis = pair.synthesize(pair.solve(tracked))
        scores.append(np.corrcoef(synthesis.ravel(), target.ravel())[0, 1])
    return scores


def compare_optimizers(training, targets, n_runs):
    runs = {
        "de": repeated_runs(training, targets, "de", n_runs),
        "simplex": repeated_runs(training, targets, "simplex", n_runs),
        "simplex, annealed": repeated_runs(
            training, targets, "simplex", n_runs, anneal=True
        ),
        "gauss-newton": repeated_runs(training, targets, "gauss-newton", 1),
        "simplex, no prior": repeated_runs(
            training, targets, "simplex", n_runs, prior=None
        ),
        "simplex, annealed, no prior": repeated_runs(
            training, targets, "simplex", n_runs, anneal=True, prior=None
        ),
        "gauss-newton, no prior": repeated_runs(
            training, targets, "gauss-newton", 1, prior=None
        ),
    }
    truth = np.vstack([*runs.values(), solved(training, targets)]).max(axis=0)
    display = plotting.OptimizerComparisonDisplay(runs, PAPER_OBJECTS, truth=truth)
    print("Ground truth", truth.round(3))
    for name, rates in display.success_rates.items():
        print(
            f"{name:<29}{runs[name].mean(axis=0).round(3)}{rates.mean():>6.0%} succeed"
        )
    return display.plot()


def figures(coil, n_runs):
    """Yield the name and the figure of each plot."""
    training, targets = around(coil, PAPER_OBJECTS)
    paper = LCVTemplateClassifier.from_paper("gauss-newton").fit(*training)
    first = paper, targets[0], PAPER_OBJECTS[0]
    yield "synthesis", plotting.SynthesisDisplay.from_estimator(*first).figure_
    yield (
        "slice",
        plotting.ObjectiveSliceDisplay.from_estimator(*first, reach=3).figure_,
    )
    simplex = LCVTemplateClassifier.from_paper("simplex").fit(*training)
    yield "heat_map_5", heat_map(simplex, targets, PAPER_OBJECTS).figure_
    display = plotting.PosteriorDisplay.from_estimator(*first)
    print(display.posterior)
    yield "posterior", display.figure_

    objects = all_objects(coil)
    everything, frontal = around(coil, objects)
    default = LCVTemplateClassifier().fit(*everything)
    yield "heat_map_20", heat_map(default, frontal, objects).figure_
    yield "contact_sheet", contact_sheet(default, frontal, objects)
    yield "optimizers", compare_optimizers(training, targets, n_runs).figure_


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coil", help="the folder coil-20-proc")
    parser.add_argument("--runs", type=int, default=10, help="runs of each optimiser")
    parser.add_argument("--output", type=Path, default=Path("build/lcv"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, figure in figures(load_images(arguments.coil), arguments.runs):
        figure.savefig(arguments.output / f"{name}.png", dpi=110)
        plt.close(figure)


if __name__ == "__main__":
    main()
