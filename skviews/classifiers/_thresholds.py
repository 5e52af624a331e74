"""How near to a stored view the views of other objects come."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.nearest import ViewIndex, block_rows
from skviews._core.parallel import map_chunks

#: Radii stop this far short of a training distance, out of rounding's reach.
CLEARANCE = 1e-4
#: How many of the nearest strangers show the shape of the tail.
TAIL = 20


def false_alarm_radii(
    X: NDArray, codes: NDArray, stored: NDArray, rate: float
) -> NDArray:
    """Give each stored view the radius that holds at most `rate` of the strangers."""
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
    allowed = rate * len(distances)
    if allowed >= 1:
        return np.partition(distances, int(allowed))[int(allowed)]
    # Near zero, the share of points within d grows as a power of d, the local
    # dimension. Hill's estimator finds its inverse from the nearest points.
    nearest = np.sort(distances)[:TAIL]
    if nearest[0] == 0:
        return 0.0
    return nearest[0] * allowed ** np.log(nearest[-1] / nearest).mean()
