"""Which of an object's training views to store."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.labels import members
from skviews._core.nearest import ViewIndex
from skviews._core.viewpoints import camera_axes

#: An object with more views than this has its stored views chosen from a sample.
MAX_CANDIDATES = 1000
#: Objects turn in step if they have this many views, whose distances correlate so well.
MIN_IN_STEP, IN_STEP = 8, 0.5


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
    """Pick `count` views an object, spread over its viewpoints or else its looks."""
    objects, points = members(codes), X
    if viewpoints is not None:
        # Sorted, objects that were seen from the same directions store the same ones.
        objects = [views[np.lexsort(viewpoints[views].T)] for views in objects]
        # Near the pole a small step turns an upright picture far, so it is the
        # camera's right and up that are spaced evenly.
        points = camera_axes(viewpoints)[:, :2].reshape(-1, 6)
    most = max(count, MAX_CANDIDATES)
    objects = [views[_evenly(len(views), most)] for views in objects]
    tables = [_squared_distances(points[views]) for views in objects]
    if _turn_in_step(tables):
        picks = [_medoids(np.mean(tables, axis=0), count)] * len(objects)
    else:
        picks = [_medoids(table, count) for table in tables]
    return np.concatenate([v[p] for v, p in zip(objects, picks, strict=True)])


def _evenly(n: int, count: int) -> NDArray:
    count = min(n, count)
    return np.arange(count) * n // count


def _squared_distances(points: NDArray) -> NDArray:
    points = points.astype(np.float64)
    return ViewIndex(points).squared_distances(points)


def _turn_in_step(tables: list[NDArray]) -> bool:
    """Tell whether all objects pass through the same views in the same order.

    If so their tables of distances agree, and storing the same views of each makes the
    contest between them fair.
    """
    size = len(tables[0])
    if size < MIN_IN_STEP or len(tables) < 2 or len(set(map(len, tables))) > 1:
        return False
    pairs = np.array([table[np.triu_indices(size, 1)] for table in tables])
    if not pairs.std(axis=1).all():
        return False
    total = pairs.sum(axis=0)
    with_others = [np.corrcoef(own, total - own)[0, 1] for own in pairs]
    return np.median(with_others) > IN_STEP


def _medoids(distances: NDArray, count: int) -> NDArray:
    """Swap picks for other points while that brings the points nearer to a pick."""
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
