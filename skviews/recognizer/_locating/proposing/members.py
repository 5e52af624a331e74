"""The compiled loop that searches within groups of templates."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel


@kernel
def best_members(
    windows: NDArray,
    pairs: NDArray,
    rows: NDArray,
    members: NDArray,
    starts: NDArray,
    allowed: NDArray,
    best: NDArray,
    products: NDArray,
) -> None:
    """For each (window, group), find the allowed member with the greatest product.

    `best` and `products` are left as they are unless that product is greater.
    """
    for pair in range(len(pairs)):
        window, group = pairs[pair, 0], pairs[pair, 1]
        for place in range(starts[group], starts[group + 1]):
            member, product = members[place], np.float32(0)
            if allowed[member]:
                for k in range(rows.shape[1]):
                    product += windows[window, k] * rows[member, k]
                if product > products[pair]:
                    best[pair], products[pair] = member, product
