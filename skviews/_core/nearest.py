"""The nearest stored views to a query, by Euclidean distance between descriptions."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from skviews._core.parallel import map_chunks

#: The most entries that a block of a queries-by-views matrix holds at once.
BLOCK_ENTRIES = 2**22


def block_rows(n_columns: int) -> int:
    """Give the number of rows in a block of a matrix with `n_columns` columns."""
    return max(1, BLOCK_ENTRIES // max(1, n_columns))


def squared_norms(rows: NDArray) -> NDArray:
    """Give the squared length of each row."""
    return np.einsum("...i,...i->...", rows, rows)


class ViewIndex:
    """Float rows that describe stored views, ready to be searched."""

    def __init__(self, rows: NDArray) -> None:
        self.rows = rows
        self.norms = squared_norms(rows)

    def squared_distances(self, queries: NDArray) -> NDArray:
        """Give the ``(queries, views)`` matrix, so pass a block of queries."""
        distances = queries @ self.rows.T
        distances *= -2
        distances += self.norms
        distances += squared_norms(queries)[:, None]
        return np.maximum(distances, 0, out=distances)

    def nearest(self, queries: NDArray, k: int) -> NDArray:
        """Give each query's `k` nearest views, or all if fewer, the nearest first."""
        return map_chunks(
            partial(self._nearest_in_block, k=min(k, len(self.rows))),
            queries,
            chunk_size=block_rows(len(self.rows)),
        )

    def _nearest_in_block(self, queries: NDArray, k: int) -> NDArray:
        distances = self.squared_distances(queries)
        views = np.argpartition(distances, k - 1, axis=1)[:, :k]
        order = np.lexsort((views, np.take_along_axis(distances, views, axis=1)))
        return np.take_along_axis(views, order, axis=1)
