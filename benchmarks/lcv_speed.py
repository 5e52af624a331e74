"""The speed of equation 3 and of a match, against their peers, on one core.

Run ``python benchmarks/lcv_speed.py COIL20``. The peers work on the same landmarks,
triangles and pictures, and their sums of squares are printed to show it.
"""

import argparse
from time import process_time
from timeit import repeat

import cv2
import numpy as np
from lcv import PAPER_OBJECTS, around
from skimage.transform import PiecewiseAffineTransform, warp
from threadpoolctl import threadpool_limits

from skviews import LCVTemplateClassifier
from skviews.datasets import load_images


class Peer:
    """The likelihood's sum of squares for one pair and target, on a black ground."""

    def __init__(self, pair, target):
        self.pair, self.target = pair, np.float32(target / 255)
        self.images = np.float32(pair.images / 255)
        self.centre = (len(target) - 1) / 2
        self.sources = np.hstack(pair.vertices)
        self.design = np.column_stack(
            [np.ones(len(self.sources)), self.sources - self.centre]
        )
        self.pixels = np.indices(target.shape, np.float32)

    def __call__(self, coefficients):
        places = self.design @ coefficients.reshape(2, 5).T + self.centre
        first, second = self.warp(places)
        w1, w2 = self.pair.weights(coefficients)
        return cv2.norm(
            cv2.addWeighted(first, w1, second, w2, 0), self.target, cv2.NORM_L2SQR
        )


class ScikitImage(Peer):
    def warp(self, places):
        return [
            warp(image, PiecewiseAffineTransform.from_estimate(places, vertices))
            for image, vertices in zip(self.images, self.pair.vertices, strict=True)
        ]


class Remap(Peer):
    """OpenCV draws each triangle's number, and NumPy turns those into maps."""

    def warp(self, places):
        corners = places[self.pair.triangles]
        owner = np.full(self.target.shape, len(corners), np.int32)
        for index, triangle in enumerate(np.int32(corners * 16)):
            cv2.fillConvexPoly(owner, triangle, index, shift=4)
        rows = np.concatenate([corners, np.ones((len(corners), 3, 1))], axis=2)
        affine = np.linalg.solve(rows, self.sources[self.pair.triangles])
        table = np.float32([*affine, np.full((3, 4), -9)]).reshape(-1, 12).T
        along_x, along_y, shift = table.take(owner, axis=1).reshape(3, 4, *owner.shape)
        maps = along_x * self.pixels[1] + along_y * self.pixels[0] + shift
        return self.remap(maps)

    def remap(self, maps):
        self.maps = maps
        return [
            cv2.remap(self.images[i], *maps[2 * i : 2 * i + 2], cv2.INTER_LINEAR)
            for i in (0, 1)
        ]


def milliseconds(function, *arguments, number=1):
    times = repeat(
        lambda: function(*arguments), timer=process_time, number=number, repeat=5
    )
    return 1e3 * min(times) / number


def time_evaluation(training, targets):
    model = LCVTemplateClassifier.from_paper("gauss-newton").fit(*training)
    for label, target in zip(PAPER_OBJECTS, targets, strict=True):
        match = model.match(target, label)
        cost, best = match.objective, match.coefficients
        ours = milliseconds(cost, best, number=200)
        squares = 2 * cost.noise_std**2 * cost.neg_log_likelihood(best)
        print(
            f"{label}, {len(match.pair.triangles)} triangles: "
            f"{ours:.3f} ms, sum {squares:.1f}"
        )
        for kind, number in ((ScikitImage, 1), (Remap, 20)):
            peer = kind(match.pair, target)
            theirs = milliseconds(peer, best, number=number)
            print(
                f"  {kind.__name__}: {theirs:.2f} ms, {theirs / ours:.0f}x, "
                f"sum {peer(best):.1f}"
            )
        alone = milliseconds(peer.remap, peer.maps, number=200)
        print(f"  the two calls of cv2.remap alone, maps given: {alone:.3f} ms")


def time_match(training, targets):
    default, de = (
        LCVTemplateClassifier(optimizer=name).fit(*training)
        for name in ("gauss-newton", "de")
    )
    for label, target in zip(PAPER_OBJECTS, targets, strict=True):
        start = process_time()
        match = default.match(target, label)
        first = 1e3 * (process_time() - start)
        ours = milliseconds(default.match, target, label, number=5)
        start = process_time()
        evolved = de.match(target, label)
        theirs = 1e3 * (process_time() - start)
        bare = evolved.n_evaluations * milliseconds(
            match.objective, match.coefficients, number=200
        )
        print(
            f"{label}: {ours:.1f} ms ({first:.1f} with correspondence), "
            f"to {match.neg_log_posterior:.2f}; "
            f"DE {theirs:.0f} ms, {theirs / ours:.0f}x, "
            f"to {evolved.neg_log_posterior:.2f}; "
            f"its evaluations alone {bare / ours:.0f}x"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coil", help="the folder coil-20-proc")
    data = around(load_images(parser.parse_args().coil), PAPER_OBJECTS)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        time_evaluation(*data)
        time_match(*data)


if __name__ == "__main__":
    main()
