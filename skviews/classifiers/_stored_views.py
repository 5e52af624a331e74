"""Which of an object's training views to store."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from skviews._core.labels import members
from skviews._core.nearest import ViewIndex
from skviews._core.viewpoints import camera_axes

#: An object with more views than this has its stored views chosen from a sample.
MAX_CANDIDATES = 1000
#: The rounds in which objects' views are assigned to one another.
ALIGNMENT_ROUNDS = 6
#: Aligned objects store the same views if their tables of distances correlate so well.
MIN_CORRELATION = 0.5


def check_stored(stored: ArrayLike, classes: NDArray, codes: NDArray) -> NDArray:
    """Give the indices that the user's boolean `stored` marks."""
    marks = np.asarray(stored)
    if marks.dtype != bool or marks.shape != codes.shape:
        raise ValueError(
            f"stored must hold one boolean for each of the {len(codes)} views; got "
            f"{marks.dtype} of shape {marks.shape}."
        )
    missing = np.delete(classes, codes[marks])
    if len(missing):
        raise ValueError(f"stored marks no view of {missing.tolist()}.")
    return np.flatnonzero(marks)


def choose_stored(
    X: NDArray, codes: NDArray, viewpoints: NDArray | None, count: int
) -> NDArray:
    """Pick `count` views an object, spread over its viewpoints or else its appearance.

    The contest between objects is fair only if they store corresponding views, so those
    with equally many views are aligned first. The order of the rows does not matter.
    """
    keys = np.einsum("ij,j->i", X, np.random.default_rng(0).random(X.shape[1]))
    order, points = keys[None], X
    if viewpoints is not None:
        order = np.vstack([keys, viewpoints.T])
        # Near the pole a small step rotates an upright picture far, so it is the
        # camera's right and up axes that are spaced evenly.
        points = camera_axes(viewpoints)[:, :2].reshape(-1, 6)
    objects = [views[np.lexsort(order[:, views])] for views in members(codes)]
    objects = [v[_evenly(len(v), max(count, MAX_CANDIDATES))] for v in objects]
    objects.sort(key=lambda views: keys[views[0]])

    stored = [views for views in objects if len(views) <= count]
    for size in {len(views) for views in objects if len(views) > count}:
        group = _align(points, [views for views in objects if len(views) == size])
        tables = [_squared_distances(points[views]) for views in group]
        if _tables_agree(tables):
            picks = [_medoids(np.mean(tables, axis=0), count)] * len(group)
        else:
            picks = [_medoids(table, count) for table in tables]
        stored += [views[p] for views, p in zip(group, picks, strict=True)]
    return np.concatenate(stored)


def _align(points: NDArray, objects: list[NDArray]) -> list[NDArray]:
    """Reorder each object's views so that the same position holds similar views.

    Each round assigns the views one to one to a template, which is first one object and
    then the mean of all. Each object's own mean and scale are taken out.
    """

    def standardised(views: NDArray) -> NDArray:
        centred = points[views] - points[views].mean(axis=0)
        return centred / (np.linalg.norm(centred) or 1)

    template = standardised(objects[0])
    for _ in range(ALIGNMENT_ROUNDS if len(objects) > 1 else 0):
        total = np.zeros_like(template)
        for i, views in enumerate(objects):
            rows = standardised(views)
            _, assigned = linear_sum_assignment(template @ rows.T, maximize=True)
            objects[i] = views[assigned]
            total += rows[assigned]
        template = total
    return objects


def _evenly(n: int, count: int) -> NDArray:
    count = min(n, count)
    return np.arange(count) * n // count


def _squared_distances(points: NDArray) -> NDArray:
    points = points.astype(np.float64)
    return ViewIndex(points).squared_distances(points)


def _tables_agree(tables: list[NDArray]) -> bool:
    """Tell whether the distances between views are alike from object to object."""
    size = len(tables[0])
    if size < 3 or len(tables) < 2:
        return False
    pairs = np.array([table[np.triu_indices(size, 1)] for table in tables])
    if not pairs.std(axis=1).all():
        return False
    total = pairs.sum(axis=0)
    with_others = [np.corrcoef(own, total - own)[0, 1] for own in pairs]
    return np.median(with_others) > MIN_CORRELATION


def _medoids(distances: NDArray, count: int) -> NDArray:
    """Find k-medoids, by swapping picks for other points while that lowers the cost."""
    picks = _evenly(len(distances), count)
    improved = count < len(distances)
    while improved:
        improved = False
        for slot in range(count):
            to_others = distances[np.delete(picks, slot)].min(axis=0, initial=np.inf)
            costs = np.minimum(distances, to_others).sum(axis=1)
            if costs.min() < costs[picks[slot]] * (1 - 1e-9):
                picks[slot], improved = costs.argmin(), True
    return picks
