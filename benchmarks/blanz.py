"""The experiment of Blanz et al. (1996), with its ablations and figures.

Run ``python benchmarks/blanz.py MESHES``; without a folder it takes the built-in
chairs. The figures go to build/blanz/.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch

from skviews import OneVsRestSVC, OrientedFilterFeatures, ThresholdVoteClassifier
from skviews._evaluation.methods import Method, measure, svm_method, vote_method
from skviews._evaluation.splits import render_split
from skviews._evaluation.table import HEADER, result_row
from skviews.datasets import load_meshes, make_chair_meshes
from skviews.plotting import ViewSphereDisplay


def changed(method, **classifier):
    method.model[-1].set_params(**classifier)
    return method


def methods():
    """List the defaults, the paper's settings and ablations, and each departure off."""
    network = make_pipeline(
        OrientedFilterFeatures(filters=False), MLPClassifier(100, random_state=0)
    )
    plain = OrientedFilterFeatures.from_paper
    vote = make_pipeline(plain(), ThresholdVoteClassifier.from_paper())
    svm = make_pipeline(plain(filters=False), OneVsRestSVC.from_paper())
    return [
        vote_method("Threshold vote", 0.047),
        svm_method("SVM", 0.010),
        Method("Vote, from_paper", vote, 0.047),
        Method("SVM, from_paper", svm, 0.010),
        vote_method("Vote, r0 only", 0.21, edges=False),
        vote_method("Vote, no rescaling", None, rescale=False),
        svm_method("SVM, r0 only", 0.084, edges=False),
        svm_method("SVM, no rescaling", 0.016, rescale=False),
        Method("Network, one hidden layer", network, 0.10),
        vote_method("Vote, compress=False", None, compress=False),
        changed(vote_method('Vote, tie_break="view"', None), tie_break="view"),
        svm_method("SVM, compress=False", None, compress=False),
        changed(svm_method("SVM, coef0=0", None), coef0=0.0),
    ]


def shuffled(views):
    """Give the views in a random order, and without their viewpoints."""
    order = np.random.default_rng(0).permutation(len(views.target))
    return Bunch(
        images=views.images[order], target=views.target[order], viewpoints=None
    )


def draw_errors(results, test, folder):
    """Save the confusion matrices, and the errors on the viewing sphere."""
    size = (6 * len(results), 6)
    matrices, squares = plt.subplots(1, len(results), figsize=size, layout="tight")
    spheres, discs = plt.subplots(
        1, len(results), figsize=size, subplot_kw={"polar": True}, layout="tight"
    )
    for result, square, disc in zip(results, squares, discs, strict=True):
        ConfusionMatrixDisplay.from_predictions(
            test.target,
            result.predicted,
            ax=square,
            cmap="Reds",
            colorbar=False,
            include_values=False,
            xticks_rotation="vertical",
            im_kw={"vmax": 10},
        )
        ViewSphereDisplay(test.viewpoints, result.wrong).plot(disc)
        title = f"{result.method.name}: {result.wrong.sum()} errors"
        square.set_title(f"{title} (darkest: 10 or more)")
        disc.set_title(title)
    folder.mkdir(parents=True, exist_ok=True)
    matrices.savefig(folder / "confusion.png", dpi=80)
    spheres.savefig(folder / "errors-on-sphere.png", dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", nargs="?")
    folder = parser.parse_args().meshes
    meshes = load_meshes(folder) if folder else make_chair_meshes(random_state=0)
    train, test = render_split(meshes, n_jobs=-1)
    print(HEADER)
    results = []
    for method in methods():
        results.append(measure(method, train, test))
        print(result_row(results[-1]), flush=True)
    unordered = vote_method("Vote, shuffled, no viewpoints", None)
    print(result_row(measure(unordered, shuffled(train), test)))
    draw_errors(results[:2], test, Path("build/blanz"))


if __name__ == "__main__":
    main()
