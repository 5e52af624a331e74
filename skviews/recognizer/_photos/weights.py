"""From measures of a crop to log odds. ``training/photos.py`` learns the weights."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer._photos.verification import BLOCKS, IS_COLOUR

#: The largest catalogues that the weights are learnt on. Larger ones count as these.
MOST_CLASSES = 20
#: The histograms whose residuals are averaged into one term.
FAMILIES = [
    ("area", "outline", "thickness"),
    ("edge", "internal edge", "weak gradient", "strong gradient"),
    ("gradient magnitude", "vertical gradient", "spot", "blob"),
    ("shade", "light"),
    ("hue", "colour"),
]
_IS_GRID = np.array([pooling == "grid" for pooling, _ in BLOCKS])
_NAMES = np.array([name for _, name in BLOCKS])
#: ``(blocks, terms)``: each family, the grid's outline, its other blocks, and all else.
_TERMS = np.column_stack(
    [
        *(np.isin(_NAMES, family) & ~_IS_GRID for family in FAMILIES),
        _IS_GRID & (_NAMES == "outline"),
        _IS_GRID & (_NAMES != "outline"),
        ~_IS_GRID,
    ]
)
_MEANS = _TERMS / _TERMS.sum(axis=0)


class Weights(NamedTuple):
    """An array multiplies the terms that a function here, or `Estimate`, gives."""

    #: For the log probability of a class, without edges and with.
    naming: NDArray
    naming_with_edges: NDArray
    #: For the log odds that a crop shows a candidate, and no stranger.
    known: NDArray
    known_with_edges: NDArray
    #: Of a lone local classifier's scores, for the log probability of a class.
    sharpness: NDArray
    #: The edge cost from which the edges' roll is less often right than the layout's.
    unreliable_cost: NDArray
    #: For the `Verifier.flip_gain` from which a crop is not known.
    flip_limit: NDArray
    #: For the log of the angle that nine local errors in ten stay within.
    local_error: NDArray
    #: How much worse than the best a possible viewpoint may fit; see `Estimate`.
    alike: NDArray


@cache
def shipped_weights() -> Weights:
    """Read the weights that come with the package."""
    saved = json.loads((files(__package__) / "weights.json").read_text("utf-8"))
    return Weights(**{name: np.array(values) for name, values in saved.items()})


class Measures(NamedTuple):
    """What is known of some crops, against all classes and against a few candidates."""

    #: ``(n, classes, 2)``: the local classifiers' scores, by appearance and by layout.
    scores: NDArray
    #: ``(n, classes)``; None unless edges are matched.
    edge_costs: NDArray | None
    #: ``(n, candidates)``: the classes that were verified, the likeliest first.
    candidates: NDArray
    #: ``(n, candidates, blocks)``: the crop's residuals, and `Profile.left_out`.
    residuals: NDArray
    left_out: NDArray
    #: ``(n, candidates)``.
    n_views: NDArray
    is_grey: NDArray


def class_terms(measures: Measures) -> NDArray:
    """Give the ``(n, classes, terms)`` that every class has."""
    # Layout changes fast with the viewpoint, so it needs many views of every rival.
    density = _density(measures.n_views.min(axis=1))[:, None, None]
    terms = [measures.scores, measures.scores * density]
    if measures.edge_costs is not None:
        costs = measures.edge_costs[..., None]
        least = costs.min(axis=1, keepdims=True)
        trust = 1 / (1 + (least / shipped_weights().unreliable_cost) ** 2)
        terms += [measures.scores * trust, np.log(costs), np.log(costs) * trust]
        terms.append(np.log(costs) * trust * density)
    return np.concatenate(terms, axis=2)


def candidate_terms(measures: Measures) -> NDArray:
    """Give the ``(n, candidates, terms)`` of verification."""
    ratios = measures.residuals / (measures.left_out + 1) + 0.01
    others = ratios[..., ~IS_COLOUR & ~_IS_GRID].mean(axis=2, keepdims=True)
    ratios = np.where(measures.is_grey[..., None] & IS_COLOUR, others, ratios)
    spread = np.log1p(measures.left_out[..., ~IS_COLOUR].mean(axis=2))
    n_views = measures.n_views
    own = np.stack([spread, _density(n_views), 1 / n_views, n_views == 1], axis=2)
    return np.concatenate([np.log(ratios @ _MEANS), own], axis=2)


def naming_terms(measures: Measures) -> NDArray:
    """Give ``(n, classes, terms)``. Other classes count as the last candidate."""
    verified, n_classes = candidate_terms(measures), measures.scores.shape[1]
    terms = verified[:, -1:].repeat(n_classes, axis=1)
    np.put_along_axis(terms, measures.candidates[..., None], verified, axis=1)
    return np.concatenate([class_terms(measures), terms], axis=2)


def known_terms(measures: Measures) -> NDArray:
    """Give ``(n, candidates, terms)``, of which the last is 1."""
    chosen = measures.candidates[..., None]
    own = np.take_along_axis(class_terms(measures), chosen, axis=1)
    # A local classifier's score means more, the more rivals it has beaten.
    n_classes = min(measures.scores.shape[1], MOST_CLASSES)
    rivals = np.full(chosen.shape, (n_classes - 1) / (n_classes + 9))
    terms = own, own[..., :4] * rivals, rivals, measures.is_grey[..., None]
    # Having few views makes an object a likelier name, but no stranger less strange.
    return np.concatenate(
        [candidate_terms(measures)[..., :-2], *terms, np.ones(chosen.shape)], axis=2
    )


def flip_terms(n_views: NDArray) -> NDArray:
    """Give ``(n, terms)``. With few views, a flipped one may well be the nearest."""
    return np.column_stack([n_views**-0.5, np.ones(len(n_views))])


def _density(n_views: NDArray) -> NDArray:
    """Grow from 0 towards 1 with an object's number of views."""
    return n_views / (n_views + 32)
