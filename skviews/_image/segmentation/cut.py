"""The cheapest way to part a grid of cells into foreground and background."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel


def cheapest_cut(evidence: NDArray, bonds: NDArray, n_rounds: int) -> NDArray:
    """Mark the foreground with the most `evidence` that breaks the fewest `bonds`.

    ``bonds[0]`` and ``bonds[1]`` are the prices of parting each cell from the one below
    it and from the one to its right. Min-sum belief propagation, down the columns and
    along the rows in turn, comes close to the minimum cut in a fixed, short time. Each
    round carries evidence past two more corners.
    """
    turned_evidence, turned_bonds = evidence.T.copy(), bonds[1].T.copy()
    along_rows = np.zeros_like(turned_evidence)
    for _ in range(n_rounds):
        along_columns = _column_messages(evidence + along_rows.T.copy(), bonds[0])
        known = turned_evidence + along_columns.T.copy()
        along_rows = _column_messages(known, turned_bonds)
    return np.ascontiguousarray((known + along_rows > 0).T)


@kernel
def _column_messages(evidence: NDArray, bonds: NDArray) -> NDArray:
    """Sum the evidence above and below each cell; a bond passes at most its price."""
    height, width = evidence.shape
    messages = np.empty((height, width), np.float32)
    from_below = np.empty(width, np.float32)
    for x in range(width):
        messages[0, x] = from_below[x] = 0
    for y in range(height - 1):
        previous, following = messages[y], messages[y + 1]
        for x in range(width):
            total = evidence[y, x] + previous[x]
            following[x] = min(max(total, -bonds[y, x]), bonds[y, x])
    for y in range(height - 2, -1, -1):
        last, bond, out = evidence[y + 1], bonds[y], messages[y]
        for x in range(width):
            from_below[x] = min(max(last[x] + from_below[x], -bond[x]), bond[x])
            out[x] += from_below[x]
    return messages
