"""Learn the weights that rank places and that verify candidates, on simulated scenes.

The things and scenes are new to the networks. A catalogue lacks some of a scene's things.
"""

import numpy as np
from scene_data import as_photo, measure, random_scene, random_things
from sklearn.linear_model import LogisticRegression
from tqdm import trange

from skviews._io.sources import NamedPicture
from skviews.detection.clutter import verification
from skviews.detection.clutter.cells import scan_cells
from skviews.detection.clutter.finder import Finder
from skviews.detection.clutter.meshes import FindableMesh
from skviews.detection.templates import Sampling
from skviews.detection.windows import Picture, pinhole
from skviews.pose.meshes import MeshModel
from skviews.pose.symmetries import find_symmetries

N_CATALOGUES, N_KNOWN, N_STRANGERS, N_SCENES, SIZE = 5, 8, 8, 6, (320, 320)
#: A pose is right within this many degrees.
RIGHT = 25


def make_trials(random):
    """Yield a finder and a scene, with the truth about each known thing in it."""
    for _ in trange(N_CATALOGUES, desc="Catalogues"):
        things = random_things(N_KNOWN + N_STRANGERS, random)
        things = [things[i] for i in random.permutation(len(things))]
        models = [
            MeshModel(s, np.zeros(3), 1, find_symmetries(s))
            for s, _ in things[:N_KNOWN]
        ]
        finder = Finder([FindableMesh(model, Sampling()) for model in models], 1)
        for _ in range(N_SCENES):
            chosen = random.permutation(len(things))[:12]
            radius = random.uniform(30, 55)
            made = random_scene([things[i] for i in chosen], random, SIZE, radius)
            named = NamedPicture(made.pixels, SIZE, "a simulated scene")
            scene = finder.scene(Picture.from_named(named, pinhole(made.intrinsics)))
            truth = {
                code: (*measure(made, i, things[code].shape)[:2], made.poses[i])
                for i, code in enumerate(chosen)
                if code < N_KNOWN
            }
            yield finder, scene, np.tile([10, 100], (finder.radii.shape[1], 1)), truth


def is_at(centroids, radii, truth):
    """Tell which places are those of a thing, which may be absent."""
    if truth is None:
        return np.zeros(np.shape(radii), bool)
    centroid, radius, _ = truth
    is_near = np.linalg.norm(centroids - centroid, axis=-1) < 0.5 * radius
    return is_near & (abs(np.log(radii / radius)) < 0.25)


def fit_scan(trials):
    """Tell the cells that lie on an object from the others."""
    rows, hits = [], []
    for finder, scene, radii, truth in trials:
        cells, scanner = scan_cells(scene, radii, 1), finder.scanner
        cosines = scanner.similarities(cells, np.log(radii.T) + [[-9], [9]], 1)
        for code, priors in enumerate(scanner.priors(scene, cells)):
            rows.append(np.c_[priors, cosines[:, code]])
            hits.append(is_at(cells.centroids, cells.radii, truth.get(code)))
    return _logistic(np.vstack(rows), np.concatenate(hits))[:-1]


def _logistic(rows, hits, strength=1.0):
    scale = rows.std(axis=0) + 1e-9
    model = LogisticRegression(C=1 / strength, max_iter=1000).fit(rows / scale, hits)
    return np.r_[model.coef_[0] / scale, model.intercept_]
