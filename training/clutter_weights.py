"""Learn the weights that rank places and that verify candidates, on simulated scenes.

The things and scenes are new to the networks. Some things are strangers.
"""

from dataclasses import replace
from itertools import takewhile

import cv2
import numpy as np
from scene_data import measure, random_scene, random_things, vary_tone
from scipy.optimize import minimize
from scipy.special import expit
from tqdm import trange

from skviews._io.sources import NamedPicture
from skviews._rendering.shapes import make_shape
from skviews.detection.clutter.cells import scan_cells
from skviews.detection.clutter.finder import Finder
from skviews.detection.clutter.measures import MEASURES
from skviews.detection.clutter.meshes import FindableMesh
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.search import SceneSearch
from skviews.detection.templates import Sampling
from skviews.detection.windows import Picture, pinhole
from skviews.pose.meshes import MeshModel
from skviews.pose.symmetries import find_symmetries

N_CATALOGUES, N_KNOWN, N_STRANGERS, N_SCENES, SIZE = 5, 8, 8, 6, (320, 320)
#: A pose is right within this many degrees.
RIGHT = 25
#: The weight of the prior, against one candidate, for measures of unit variance. It
#: spreads the weight over like measures, any one of which a real photo may upset.
RIDGE = 200
#: A real thing departs from its mesh by about this share of its radius.
SHAPE_ERROR = 0.02


def make_trials(random):
    """Yield a finder and a scene, with the truth about each known thing in it."""
    for _ in trange(N_CATALOGUES, desc="Catalogues"):
        things = random_things(N_KNOWN + N_STRANGERS, random)
        things = [things[i] for i in random.permutation(len(things))]
        models = [
            MeshModel(s, np.zeros(3), 1, find_symmetries(s))
            for s, _ in things[:N_KNOWN]
        ]
        finder = Finder([FindableMesh(model, Sampling()) for model in models]).prepared(
            1
        )
        for _ in range(N_SCENES):
            chosen = random.permutation(len(things))[:12]
            radius = random.uniform(26, 55)
            made = random_scene(
                [_imperfect(things[i], random) for i in chosen], random, SIZE, radius
            )
            named = NamedPicture(
                _through_webcam(made.pixels, random), SIZE, "a simulated scene"
            )
            scene = Scene(Picture.from_named(named, pinhole(made.intrinsics)))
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
        cosines = scanner.similarities(
            cells, np.log(radii.T) + np.array([[-9], [9]]), 1
        )
        for code, priors in enumerate(scanner.priors(scene, cells)):
            rows.append(np.c_[priors, cosines[:, code]])
            hits.append(is_at(cells.centroids, cells.radii, truth.get(code)))
    return _logistic(np.vstack(rows), np.concatenate(hits))[:-1]


def follow(trial, scan_weights):
    """Refine a first wave with no cuts. Yield each one's measures and errors."""
    finder, scene, radii, truth = trial
    cells = scan_cells(scene, radii, 1)
    proposals = finder.scanner.propose(scene, cells, radii, scan_weights, 1)
    search = SceneSearch(scene, finder.objects, proposals, None, 1)
    for each in search.first_wave()[0]:
        steps = each.look, each.advance, each.advance, each.finish
        rows = list(
            takewhile(lambda row: row is not None, (step().measures for step in steps))
        )
        if len(rows) == len(steps):
            yield rows, *errors(each, truth.get(each.code))


def errors(candidate, truth):
    """Tell whether a candidate is right, and whether it is at least on its object."""
    if truth is None:
        return False, False
    true = replace(candidate, rotation=np.eye(3), pose=truth[2], zoom=1)
    (x, y, radius), (u, v, second) = true.circle, candidate.circle
    is_on = np.hypot(x - u, y - v) < 0.3 * radius and abs(np.log(radius / second)) < 0.2
    return is_on and candidate.angle_to(true) < RIGHT, is_on


def fit_steps(followed):
    """Give the weights of the first look, of later ones, and of the last.

    A wrong pose of the right object may look like the right one, so it is left out.
    """
    rows, is_right, is_on = map(np.array, zip(*followed, strict=True))
    rows, is_right = rows[is_right | ~is_on, :, :-1], is_right[is_right | ~is_on]
    rows[:, -1, -1] = 0  # A pose that is given has no proposal.
    later = rows[:, 1:-1].reshape(-1, rows.shape[2]), is_right.repeat(rows.shape[1] - 2)
    sets = (rows[:, 0], is_right), later, (rows[:, -1], is_right)
    signs = [-1 if name == "motion" else 1 for name in MEASURES[:-1]]
    return [_calibrated(_logistic(*each, RIDGE, signs), *each) for each in sets]


def _imperfect(thing, random):
    """Bend and tint a thing, as a scanned or simplified mesh is never quite true."""
    vertices, faces, _, colors = thing.shape
    waves = np.sin(vertices @ random.normal(0, 3, (3, 4)) + random.uniform(0, 7, 4))
    bent = vertices + waves @ random.normal(0, SHAPE_ERROR / 2, (4, 3))
    tint = np.exp(random.normal(0, 0.06, 3))
    return thing._replace(shape=make_shape(bent, faces, (colors * tint).clip(0, 1)))


def _through_webcam(pixels, random):
    """Blur a picture, its hues most, and sharpen it until edges have halos."""
    soft = cv2.GaussianBlur(vary_tone(pixels, random), (0, 0), random.uniform(0.4, 1))
    planes = cv2.cvtColor(soft, cv2.COLOR_RGB2YCrCb)
    smooth = cv2.GaussianBlur(planes, (0, 0), 1.3)
    gain = random.uniform(0, 1)
    smooth[..., 0] = cv2.addWeighted(planes, 1 + gain, smooth, -gain, 0)[..., 0]
    return cv2.cvtColor(smooth, cv2.COLOR_YCrCb2RGB)


def _calibrated(weights, rows, hits):
    """Undo the prior's shrinking of the log odds, but keep the weights' proportions."""
    slope, intercept = _logistic((rows @ weights[:-1])[:, None], hits)
    return np.r_[slope * weights[:-1], intercept]


def _logistic(rows, hits, ridge=1.0, signs=None):
    """Give the weights and then the intercept. Any `signs` are those of the weights."""
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 1e-9
    design = np.c_[(rows - mean) / scale, np.ones(len(rows))]

    def cost(weights):
        odds, prior = design @ weights, np.r_[ridge * weights[:-1], 0]
        loss = np.logaddexp(0, odds).sum() - odds[hits].sum() + prior @ weights / 2
        return loss, (expit(odds) - hits) @ design + prior

    signs = np.zeros(len(scale)) if signs is None else signs
    bounds = [(0 if s > 0 else None, 0 if s < 0 else None) for s in [*signs, 0]]
    *weights, intercept = minimize(
        cost, np.zeros(len(bounds)), jac=True, bounds=bounds
    ).x
    return np.r_[weights / scale, intercept - weights @ (mean / scale)]
