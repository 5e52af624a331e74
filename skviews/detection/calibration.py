"""Probabilities and a threshold for one catalogue, from simulated photos of it."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.spatial.transform import Rotation
from scipy.special import expit, log_expit, logsumexp, softmax

from skviews._core.parallel import map_items
from skviews._io.sources import NamedPicture
from skviews._rendering.photos import simulate_photo
from skviews._rendering.shapes import Shape, make_shape
from skviews.detection.matching import search_group
from skviews.detection.retrieval import Retriever
from skviews.detection.templates import Sampling
from skviews.detection.weights import shipped_weights
from skviews.detection.windows import Picture

#: The photos that are tried: so many and so many more for each mesh, up to a limit.
LEAST_TRIALS, TRIALS_EACH, MOST_TRIALS = 24, 6, 400
PHOTO_SIZE = 112
#: One photo in this many shows a stranger: a mesh stretched by a factor in this range.
STRANGER_EVERY, STRETCH = 4, (1.4, 2.0)
#: The share of strangers that a score expects among a user's pictures.
STRANGER_SHARE = 0.1
#: The trials move the shipped weights' log temperature and log odds by about this much.
TEMPERATURE_STD, OFFSET_STD = 0.3, 1.0
#: The threshold admits this share of wrong answers and strangers, within its bounds.
WRONG_SHARE, THRESHOLD_BOUNDS = 0.03, (0.5, 0.8)


class Calibration(NamedTuple):
    """What fits the shipped weights to a catalogue."""

    #: Divides the objects' log likelihoods.
    temperature: float = 1.0
    #: Adds to the log odds that an object is no stranger.
    offset: float = 0.0
    #: The score from which an object is known.
    threshold: float = 0.5


def calibrate(
    retriever: Retriever, sampling: Sampling, seed: int, **work: Any
) -> Calibration:
    """Recognise simulated photos, and fit the answers to the truth."""
    n_objects = len(retriever.models)
    n = min(LEAST_TRIALS + TRIALS_EACH * n_objects, MOST_TRIALS)
    codes = np.resize(np.random.default_rng(seed).permutation(n_objects), n)
    is_known = np.arange(n) * STRANGER_EVERY >= n
    trials = list(zip(codes.tolist(), is_known.tolist(), range(n), strict=True))
    results = map_items(partial(_try, retriever, sampling, seed), trials, **work)
    logits, presences = map(np.array, zip(*results, strict=True))

    temperature = _fit_temperature(logits[is_known], codes[is_known])
    weights = np.where(
        is_known, 1, STRANGER_SHARE / (1 - STRANGER_SHARE) * (STRANGER_EVERY - 1)
    )
    offset = _fit_offset(presences, is_known, weights)
    probabilities = softmax(logits / temperature, axis=1)
    scores = expit(presences + offset) * probabilities.max(axis=1)
    is_right = is_known & (probabilities.argmax(axis=1) == codes)
    return Calibration(
        temperature, offset, _choose_threshold(scores, is_right, weights)
    )


def simulated_picture(
    shape: Shape, random: np.random.Generator, size: int = PHOTO_SIZE, **options: Any
) -> tuple[Picture, NDArray]:
    """Give a photo that the shape nearly fills, and the shape's pose in it."""
    photo = simulate_photo(shape, size, random.uniform(0.8, 1.0), random, **options)
    named = NamedPicture(photo.pixels, photo.pixels.shape[:2], "a simulated photo")
    return Picture.from_named(named, None), photo.pose


def stretched(shape: Shape, factor: float, direction: NDArray) -> Shape:
    """Give a shape that is longer along a unit vector."""
    vertices = shape.vertices + (factor - 1) * np.outer(
        shape.vertices @ direction, direction
    )
    vertices /= np.linalg.norm(vertices, axis=1).max()
    return make_shape(vertices, shape.faces, shape.colors)


def _try(
    retriever: Retriever, sampling: Sampling, seed: int, trial: tuple[int, bool, int]
) -> tuple[NDArray, float]:
    """Give the objects' log likelihoods in one photo, and the best one's presence."""
    code, is_known, number = trial
    random, model = np.random.default_rng([seed, number]), retriever.models[code]
    shape = model.shape
    if not is_known:
        direction = Rotation.random(random_state=random).as_matrix()[0]
        shape = stretched(shape, random.uniform(*STRETCH), direction)
    rotation = sampling.random_rotation(random)
    picture, _ = simulated_picture(
        shape, random, keep_colors=model.has_colors, rotation=rotation
    )
    (search,) = search_group(retriever, shipped_weights(), [picture])
    return search.logits(), search.presence(search.hypotheses[0])


def _fit_temperature(logits: NDArray, codes: NDArray) -> float:
    def cost(log_temperature: float) -> float:
        scaled = logits * np.exp(-log_temperature)
        own = scaled[np.arange(len(codes)), codes] - logsumexp(scaled, axis=1)
        # The floor keeps a photo in which nothing shows from deciding the fit.
        prior = 0.5 * (log_temperature / TEMPERATURE_STD) ** 2
        return prior - np.logaddexp(own, np.log(1e-3)).sum()

    return float(np.exp(minimize_scalar(cost, bounds=(-2, 2)).x))


def _fit_offset(presences: NDArray, is_known: NDArray, weights: NDArray) -> float:
    def cost(offset: float) -> float:
        odds = np.where(is_known, 1, -1) * (presences + offset)
        return 0.5 * (offset / OFFSET_STD) ** 2 - weights @ log_expit(odds)

    return float(minimize_scalar(cost, bounds=(-5, 5)).x)


def _choose_threshold(scores: NDArray, is_right: NDArray, weights: NDArray) -> float:
    order = np.argsort(-scores)
    wrong = np.cumsum((~is_right * weights)[order]) / np.cumsum(weights[order])
    lowest = scores[order][wrong <= WRONG_SHARE].min(initial=1)
    return float(np.clip(lowest, *THRESHOLD_BOUNDS))
