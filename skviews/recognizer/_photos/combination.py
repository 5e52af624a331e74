"""The linear combination of some views' descriptions that is nearest to a query."""

import numpy as np
from numpy.typing import NDArray

#: Holds back each view's weight, the more so the farther that view is from the query.
RIDGE = 0.02
#: Squared distances below this are rounding.
LEAST = 1e-4


def combine(grams: NDArray, is_present: NDArray) -> tuple[NDArray, NDArray]:
    """Give the squared residuals, and the ``(..., views)`` weights, which sum to one.

    `grams` are the ``(..., views, views)`` products of the views' differences from the
    query. A view has no weight where `is_present` is not set.
    """
    grams = grams.astype(np.float64)
    grams *= is_present[..., None, :] & is_present[..., None]
    diagonal = np.arange(grams.shape[-1])
    distances = np.where(is_present, grams[..., diagonal, diagonal] + LEAST, 1e9)
    nearest = distances.min(axis=-1, keepdims=True)
    grams[..., diagonal, diagonal] += RIDGE * distances**2 / nearest
    # Under the constraint, the least of w'Gw is one over the sum of G's inverse.
    weights = np.linalg.solve(grams, is_present[..., None].astype(float))[..., 0]
    residuals = 1 / weights.sum(axis=-1)
    return residuals + LEAST, weights * residuals[..., None]
