"""Learn the weights that rank hypotheses, settle close calls and reject strangers.

    python training/weights.py

Each catalogue holds families of like solids. Some photos show details that the mesh
lacks, as real parts do, and some pictures are clean renders.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit, logsumexp
from sklearn.linear_model import LogisticRegression, QuantileRegressor
from solids import random_family, to_shape, to_trimesh, with_details
from tqdm import trange

from skviews._io.sources import read_named
from skviews.datasets import make_part_meshes, render_views, view_sphere
from skviews.detection import weights as shipped
from skviews.detection.calibration import STRANGER_SHARE, simulated_picture
from skviews.detection.matching import EDGES, MEASURES, Search
from skviews.detection.placement import tilt_std
from skviews.detection.retrieval import Retriever
from skviews.detection.templates import MeshObject, Sampling
from skviews.detection.weights import Weights
from skviews.detection.windows import Picture
from skviews.pose.meshes import MeshModel

SEED, N_CATALOGUES, N_FAMILIES, N_PARTS, PHOTOS_A_MESH = 2, 8, 8, 14, 7
PHOTO_SIZE, DETAILED_SHARE, CLEAN_SHARE = 144, 0.8, 0.15
#: The weights of the priors, against one photo, for measures of unit variance. They
#: spread the weight over like measures, any one of which a real photo may upset.
RIDGE, PRESENCE_RIDGE = 10.0, 100.0
#: A pose is right within this many degrees.
RIGHT = 15


class Trial(NamedTuple):
    """A picture's search, and the truth."""

    search: Search
    code: int
    rotation: np.ndarray
    is_render: bool
    #: The objects of its family.
    relatives: np.ndarray

    def errors(self, hypotheses):
        """Give each one's error in degrees, which is infinite for another object."""
        truths = (
            self.rotation @ self.search.retriever.models[self.code].symmetries.rotations
        )
        traces = np.array(
            [np.einsum("kij,ij->k", truths, h.pose[:3, :3]).max() for h in hypotheses]
        )
        angles = np.degrees(np.arccos(((traces - 1) / 2).clip(-1, 1)))
        return np.where([each.code == self.code for each in hypotheses], angles, np.inf)

    def hits(self, hypotheses):
        """Mark the right poses, or failing those the right object."""
        errors = self.errors(hypotheses)
        return errors < RIGHT if errors.min() < RIGHT else np.isfinite(errors)


def make_trials(random):
    """Yield the first looks at pictures of one random catalogue."""
    solids = [solid for _ in range(N_FAMILIES) for solid in random_family(random)]
    parts = make_part_meshes(N_PARTS, random_state=random.integers(100, 2**31))
    meshes = [*map(to_trimesh, solids), *parts.values()]
    models = [MeshModel.from_mesh(mesh) for mesh in meshes]
    objects = [MeshObject.from_model(model, Sampling()) for model in models]
    retriever = Retriever.build(objects, Sampling())
    kinds = [name.partition("_")[0] for name in parts]
    families = np.r_[np.repeat(range(N_FAMILIES), len(solids) // N_FAMILIES), kinds]
    blank = Weights(np.zeros(len(MEASURES)), *[np.zeros(0)] * 4)
    for code in np.repeat(range(len(meshes)), PHOTOS_A_MESH).tolist():
        shape = models[code].shape
        if code < len(solids) and random.random() < DETAILED_SHARE:
            mesh = to_trimesh(with_details(solids[code], random))
            shape = to_shape(mesh.vertices, mesh.faces)
        if is_render := random.random() < CLEAN_SHARE:
            viewpoint = view_sphere(1, "random", "full", random.integers(2**31))
            options = {
                "roll": random.uniform(0, 360),
                "light": random.uniform(-50, 50, 2),
            }
            view = render_views(meshes[code], viewpoint, renderer="software", **options)
            picture = Picture.from_named(read_named(view.images[0], "a render"), None)
            pose = view.poses[0]
        else:
            picture, pose = simulated_picture(shape, random, PHOTO_SIZE)
        yield Trial(
            Search.first_look(retriever, blank, picture),
            code,
            pose[:3, :3],
            is_render,
            families == families[code],
        )


def fit_ranking(tables, hits):
    """Give the weights under which a softmax over each table's rows picks its hits."""
    kept = [i for i, hit in enumerate(hits) if hit.any() and not hit.all()]
    length = max(len(hits[i]) for i in kept)
    rows = np.array(
        [
            np.resize(tables[i] - tables[i].mean(axis=0), (length, tables[i].shape[1]))
            for i in kept
        ]
    )
    is_row = np.arange(length) < np.array([[len(hits[i])] for i in kept])
    is_hit = np.array([np.resize(hits[i], length) for i in kept]) & is_row
    scale = rows[is_row].std(axis=0)

    def cost(weights):
        logits = rows / scale @ weights
        own = logsumexp(logits, axis=1, b=is_hit) - logsumexp(logits, axis=1, b=is_row)
        return RIDGE / 2 * weights @ weights - np.logaddexp(own, np.log(1e-3)).sum()

    return minimize(cost, np.zeros(len(scale))).x / scale


def fit_presence(trials):
    """Tell a picture's own object from the best that is left without it.

    That is the best of another family, and a close relative where it differs plainly.
    """
    rows, is_own, weights = [], [], []
    for search, code, *_, relatives in trials:
        first = search.hypotheses[0]
        other = next(each for each in search.hypotheses if each.code != code)
        if first.code != code:
            continue
        stranger = search.best_of(np.where(relatives, -1, search.matches.best).argmax())
        rows += [search.presence_measures(each) for each in (first, stranger, other)]
        is_own += [True, False, False]
        weights += [1, 0.75, 0.25 * (first.logit > other.logit + 3)]
    measures = np.array(rows)[:, :-1]
    scale = measures.std(axis=0)
    model = LogisticRegression(C=1 / PRESENCE_RIDGE, max_iter=1000).fit(
        measures / scale, is_own, weights
    )
    return np.r_[model.coef_[0] / scale, model.intercept_ - logit(STRANGER_SHARE)]


def fit_edge_error(trials):
    """Scale the standard deviations, so that twice them holds 9 errors in 10."""
    measures, ratios = [], []
    for trial in trials[::4]:
        first = trial.search.hypotheses[0]
        trial.search.polish(first)
        if (error := trial.errors([first])[0]) < RIGHT:
            measures.append([first.measures[EDGES]])
            ratios.append(np.log(error / 2 / tilt_std(first.information, False) + 1e-3))
    model = QuantileRegressor(quantile=0.9, alpha=0).fit(measures, ratios)
    return np.r_[model.intercept_, model.coef_]


def fit_weights(trials):
    """Fit each set of weights, given those before it."""
    lists = [trial.search.hypotheses for trial in trials]
    tables = [np.array([each.measures for each in found]) for found in lists]
    ranking = fit_ranking(tables, list(map(Trial.hits, trials, lists)))
    clean = np.quantile(
        [t.search.matches.window.sharpness for t in trials if t.is_render], 0.02
    )
    for (search, *_), table in zip(trials, tables, strict=True):
        search.weights = search.weights._replace(ranking=ranking, clean=clean)
        search.rank(list(search.hypotheses), table @ ranking)
    presence = fit_presence(trials)
    calls = [(t, last) for t in trials if (last := t.search.last_finalists())]
    close_call = fit_ranking(
        [trial.search.close_call_measures(last) for trial, last in calls],
        [trial.hits(last) for trial, last in calls],
    )
    return Weights(ranking, close_call, presence, fit_edge_error(trials), clean)


def main():
    random = np.random.default_rng(SEED)
    trials = [trial for _ in trange(N_CATALOGUES) for trial in make_trials(random)]
    learnt = {k: v.round(3).tolist() for k, v in fit_weights(trials)._asdict().items()}
    lines = ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in learnt.items())
    Path(shipped.__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
