"""The vote's thresholds, from the distances to the views of other objects."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.nearest import ViewIndex, block_rows
from skviews._core.parallel import map_chunks

#: Radii stop short of a training distance by this share, so rounding casts no vote.
CLEARANCE = 1e-4
#: The number of nearest distances from which the tail is extrapolated.
TAIL = 20


def false_alarm_radii(
    X: NDArray, codes: NDArray, stored: NDArray, rate: float
) -> NDArray:
    """Give each stored view a radius holding at most `rate` of other objects' rows."""
    training = ViewIndex(X)

    def for_block(views: NDArray) -> NDArray:
        squared = training.squared_distances(X[views])
        return np.array(
            [
                _radius(np.sqrt(row[codes != code]), rate)
                for row, code in zip(squared, codes[views], strict=True)
            ]
        )

    radii = map_chunks(for_block, stored, chunk_size=block_rows(len(X)))
    return (radii * (1 - CLEARANCE)).astype(X.dtype)


def _radius(distances: NDArray, rate: float) -> float:
    """Give the quantile `rate` of `distances`, extrapolated if below the least."""
    allowed = rate * len(distances)
    if allowed >= 1:
        return np.partition(distances, int(allowed))[int(allowed)]
    nearest = np.sort(distances)[:TAIL]
    if allowed == 0 or nearest[0] == 0:
        return 0.0
    # Near zero the share of points within d grows as a power of d, so the logarithms
    # below are exponential draws. This multiple of their sum has the right share
    # beyond it on average, whatever the power.
    depth = np.log(nearest[-1] / nearest).sum()
    multiple = (len(nearest) / allowed) ** (1 / max(len(nearest) - 1, 1)) - 1
    return min(nearest[0], nearest[-1] * np.exp(-multiple * depth))
