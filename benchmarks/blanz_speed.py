"""The speed of Blanz et al.'s methods against their peers, on one core each.

Run ``python benchmarks/blanz_speed.py MESHES``; without a folder it takes the built-in
chairs. Each time is the best of several runs.
"""

import argparse
from timeit import repeat

import numpy as np
from scipy import ndimage
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from skviews import OneVsRestSVC, OrientedFilterFeatures, ThresholdVoteClassifier
from skviews._evaluation.splits import render_split
from skviews.datasets import load_meshes, make_chair_meshes


def plain_features(picture, filters):
    """Give v1..v4 as the paper has them, in float32 NumPy and SciPy."""
    ink = 1 - picture.astype(np.float32) / 255
    figure = ink > 0.04
    side = len(ink)
    centre = [figure.sum(a) @ np.arange(side) / figure.sum() for a in (1, 0)]
    ink = np.roll(ink, np.rint(side / 2 - np.array(centre)).astype(int), (0, 1))
    steps = [(0, 1), (1, 0), (1, 1), (1, -1)]
    images = np.stack([ink, *(abs(ink - np.roll(ink, s, (0, 1))) for s in steps)])
    cell = side // 16
    small = images.reshape(5, 16, cell, side).mean(2).reshape(5, 16, 16, cell).mean(3)
    blurred = [ndimage.convolve(small, k[None], mode="constant") for k in filters]
    return np.ravel(blurred)


def compare(task, ours, peer, runs=5):
    mine, theirs = (min(repeat(f, number=1, repeat=runs)) for f in (ours, peer))
    print(f"{task:<40}{mine * 1e3:>10.2f}{theirs * 1e3:>11.2f}{theirs / mine:>8.1f}x")


def time_features(pictures):
    features = OrientedFilterFeatures().fit(pictures)
    compare(
        f"Features, {len(pictures)} of {pictures.shape[1]} pixels",
        lambda: features.transform(pictures),
        lambda: [plain_features(picture, features.filters_) for picture in pictures],
    )


def time_svm(train, test):
    features = OrientedFilterFeatures(filters=False)
    X, queries = features.fit_transform(train.images), features.transform(test.images)
    ours = OneVsRestSVC()
    peer = OneVsRestClassifier(SVC(kernel="poly", degree=5, C=ours.C, coef0=ours.coef0))
    y = train.target
    compare(f"SVM fit, {len(X)}", lambda: ours.fit(X, y), lambda: peer.fit(X, y), 1)
    for rows in (queries, queries[:1]):
        task = f"SVM predict, {len(rows)}"
        compare(task, lambda q=rows: ours.predict(q), lambda q=rows: peer.predict(q), 1)
    agree = ours.predict(queries) == peer.predict(queries)
    print(f"  the same prediction for {agree.sum()} of {len(agree)}")


def time_vote(train, test):
    features = OrientedFilterFeatures()
    X, queries = features.fit_transform(train.images), features.transform(test.images)
    ours = ThresholdVoteClassifier().fit(X, train.target, viewpoints=train.viewpoints)
    stored = ours.stored_indices_
    peer = KNeighborsClassifier(1, algorithm="brute").fit(
        X[stored], train.target[stored]
    )
    for rows in (queries, queries[:1]):
        task = f"Vote predict, {len(rows)}"
        compare(task, lambda q=rows: ours.predict(q), lambda q=rows: peer.predict(q))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", nargs="?")
    folder = parser.parse_args().meshes
    meshes = load_meshes(folder) if folder else make_chair_meshes(random_state=0)
    train, test = render_split(meshes, renderer="software", n_jobs=-1)
    print(f"{'Task, pictures':<40}{'Ours, ms':>10}{'Peer, ms':>11}{'Ratio':>9}")
    with threadpool_limits(1):
        time_features(test.images[::5].copy())
        time_features(test.images[:1])
        time_features(test.images[::5, ::4, ::4].copy())
        time_features(test.images[::100].repeat(4, axis=1).repeat(4, axis=2))
        time_svm(train, test)
        time_vote(train, test)


if __name__ == "__main__":
    main()
