"""How much of a crop's edges each object's stored views leave unexplained."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews.detection.gradients import gradient_map
from skviews.recognizer._photos.combination import combine
from skviews.recognizer._photos.registration import Registration
from skviews.recognizer._photos.retrieval import Neighbours, ViewRetriever

#: How many objects have their nearest views combined, and how many views.
N_OBJECTS, N_VIEWS = 32, 20
#: The same for registration, which takes the objects within `CLOSE` times the least
#: cost, and its share in their log costs.
N_CLOSE_OBJECTS, N_CLOSE_VIEWS = 5, 10
CLOSE, CLOSE_SHARE = 1.6, 0.3


class EdgeMatch(NamedTuple):
    """What a crop's edges say."""

    descriptor: NDArray
    #: ``(classes,)``. Objects that were not shortlisted get the highest cost.
    costs: NDArray
    #: The roll from the best object's nearest view, in degrees counter-clockwise.
    roll: float


def match_edges(retriever: ViewRetriever, image: NDArray, mask: NDArray) -> EdgeMatch:
    """Give each object a cost for one crop."""
    geometry = gradient_map(image, mask)
    query = retriever.describe(geometry)
    views = retriever.shortlist(query, N_OBJECTS, N_VIEWS)
    nearest = retriever.neighbours(query, views)
    costs = _residuals(retriever.differences(query, nearest), views >= 0)
    close = costs.argsort()[:N_CLOSE_OBJECTS]
    close = close[costs[close] < CLOSE * costs.min()]
    if len(close) > 1:
        chosen = Neighbours(*(column[close, :N_CLOSE_VIEWS] for column in nearest))
        fine = _registered_costs(retriever, geometry, chosen)
        mixed = costs[close] ** (1 - CLOSE_SHARE) * fine**CLOSE_SHARE
        costs[close] = mixed * (costs.min() / mixed.min())  # The least cost stays.
    by_class = np.full(len(retriever.views_of), costs.max())
    by_class[retriever.codes[views[:, 0]]] = costs
    best = costs.argmin()
    distances = np.where(views[best] >= 0, nearest.squared_distances[best], np.inf)
    return EdgeMatch(query, by_class, float(nearest.rolls[best, distances.argmin()]))


def _residuals(differences: NDArray, is_present: NDArray) -> NDArray:
    """Combine each object's views, given as ``(objects, views, columns)``."""
    return combine(differences @ differences.swapaxes(1, 2), is_present)[0]


def _registered_costs(
    retriever: ViewRetriever, geometry: NDArray, chosen: Neighbours
) -> NDArray:
    """Combine the chosen views again, each registered to the query at full detail."""
    registration, stored = Registration(geometry), retriever.views
    differences = np.zeros((*chosen.views.shape, len(registration.target)), np.float32)
    for place, view in np.ndenumerate(chosen.views):
        if view >= 0:
            own = gradient_map(stored.images[view], stored.masks[view])
            differences[place] = registration.difference(own, chosen.rolls.item(place))
    return _residuals(differences, chosen.views >= 0)
