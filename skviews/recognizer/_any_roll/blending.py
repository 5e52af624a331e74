"""How near a linear combination of an object's views comes to a query."""

import numpy as np
from numpy.typing import NDArray

#: Holds back each view's weight, the more so the farther that view is from the query.
RIDGE = 0.02
#: Squared distances below this are rounding.
LEAST = 1e-4
#: A squared distance beyond any real one, for the views that are not present.
FAR = 1e3


def blend(grams: NDArray, present: NDArray) -> NDArray:
    """Give the squared residual of each object's best blend of its views.

    `grams` is ``(objects, views, views)``: the scalar products of the views' offsets
    from the query. The weights sum to one, and are zero where `present` is not set.
    """
    grams = grams.astype(np.float64) * (present[:, None] & present[..., None])
    diagonal = np.arange(grams.shape[1])
    distances = np.where(present, grams[:, diagonal, diagonal] + LEAST, FAR)
    ridges = RIDGE * distances**2 / distances.min(axis=1, keepdims=True)
    grams[:, diagonal, diagonal] += ridges
    # Under the constraint, the least of w'Gw is one over the sum of G's inverse.
    weights = np.linalg.solve(grams, present[..., None].astype(float))[..., 0]
    return 1 / weights.sum(axis=1) + LEAST
