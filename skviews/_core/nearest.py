"""The nearest stored views to a query, by Euclidean distance between descriptions."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans

from skviews._core.compiled import kernel
from skviews._core.parallel import map_chunks

#: The most entries that a block of a queries-by-views matrix holds at once.
BLOCK_ENTRIES = 2**22
#: The views in an average cell of a `CellIndex`, and how many a search reads.
CELL_SIZE, MAX_SCANNED = 200, 5000
#: Up to this many views, cells would save little.
MAX_EXHAUSTIVE = 4 * MAX_SCANNED
#: A list of more neighbours than this is sorted more quickly at once than by insertion.
MAX_INSERTED = 256

Barred = tuple[NDArray, NDArray] | None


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

    def edited(self, kept: NDArray, added: NDArray) -> "ViewIndex":
        """Give an index of the rows where `kept` is set, followed by `added`."""
        return make_index(np.concatenate([self.rows[kept], added]))

    def squared_distances(self, queries: NDArray) -> NDArray:
        """Give the ``(queries, views)`` matrix, so pass a block of queries."""
        distances = queries @ self.rows.T
        distances *= -2
        distances += self.norms
        distances += squared_norms(queries)[:, None]
        return np.maximum(distances, 0, out=distances)

    def nearest(self, queries: NDArray, k: int, barred: Barred = None) -> NDArray:
        """Give each query's `k` nearest views, or all if fewer, the nearest first.

        `barred` holds a key for each view and one for each query; a view with the
        query's key comes after all others.
        """
        k = min(k, len(self.rows))

        def search(block: NDArray) -> NDArray:
            distances = self.squared_distances(queries[block])
            if barred is not None:
                distances[barred[1][block, None] == barred[0]] = np.inf
            return _smallest(distances, k)

        size = block_rows(len(self.rows))
        return map_chunks(search, np.arange(len(queries)), chunk_size=size)


class CellIndex(ViewIndex):
    """An index that searches only the cells, found by k-means, around each query.

    It reads about `MAX_SCANNED` views a query however many it holds, and so may miss
    a neighbour that lies in a farther cell.
    """

    def __init__(self, rows: NDArray, centres: ViewIndex, cells: NDArray) -> None:
        super().__init__(rows)
        self.centres, self.cells = centres, cells
        self.order = np.argsort(cells, kind="stable")
        self.bounds = np.searchsorted(cells[self.order], range(len(centres.rows) + 1))
        self.packed = rows[self.order]

    @classmethod
    def cluster(cls, rows: NDArray) -> "CellIndex":
        """Divide `rows` into cells."""
        n_cells = len(rows) // CELL_SIZE
        sample = np.random.default_rng(0).choice(len(rows), 32 * n_cells, replace=False)
        k_means = MiniBatchKMeans(
            n_cells, init="random", n_init=1, max_iter=5, random_state=0
        )
        centres = ViewIndex(k_means.fit(rows[sample]).cluster_centers_)
        return cls(rows, centres, centres.nearest(rows, 1)[:, 0])

    def edited(self, kept: NDArray, added: NDArray) -> ViewIndex:
        """Do `ViewIndex.edited`, and keep the cells."""
        rows, cells = np.concatenate([self.rows[kept], added]), self.cells[kept]
        if len(rows) <= MAX_EXHAUSTIVE:
            return ViewIndex(rows)
        if len(added):
            cells = np.concatenate([cells, self.centres.nearest(added, 1)[:, 0]])
        return CellIndex(rows, self.centres, cells)

    def nearest(self, queries: NDArray, k: int, barred: Barred = None) -> NDArray:
        """Do `ViewIndex.nearest` among the views in the nearest cells."""
        if k > MAX_SCANNED:
            return super().nearest(queries, k, barred)
        found = np.empty((len(queries), k), np.intp)
        ranked = self.centres.nearest(queries, len(self.centres.rows))
        sizes = np.diff(self.bounds)
        for i, (query, cells) in enumerate(zip(queries, ranked, strict=True)):
            cells = cells[: np.searchsorted(sizes[cells].cumsum(), MAX_SCANNED) + 1]
            spans = [slice(*self.bounds[cell : cell + 2]) for cell in cells]
            views = np.concatenate([self.order[span] for span in spans])
            products = np.concatenate([self.packed[span] @ query for span in spans])
            distances = self.norms[views] - 2 * products
            if barred is not None:
                distances[barred[0][views] == barred[1][i]] = np.inf
            found[i] = views[_smallest(distances[None], k)[0]]
        return found


def make_index(rows: NDArray) -> ViewIndex:
    """Give an exhaustive index, or one of cells where that is much quicker."""
    return CellIndex.cluster(rows) if len(rows) > MAX_EXHAUSTIVE else ViewIndex(rows)


def _smallest(distances: NDArray, k: int) -> NDArray:
    """Give the columns of each row's `k` least entries, the least first."""
    if not 0 < k <= MAX_INSERTED:
        return np.argsort(distances, axis=1, kind="stable")[:, :k]
    columns = np.empty((len(distances), k), np.intp)
    _keep_smallest(distances, columns)
    return columns


@kernel
def _keep_smallest(distances: NDArray, columns: NDArray) -> None:
    """Insert each entry into a sorted list. Most are too large, and cost one test."""
    k = columns.shape[1]
    least = np.empty(k, distances.dtype)
    for i in range(len(distances)):
        row, kept = distances[i], columns[i]
        for column in range(len(row)):
            if column < k or row[column] < least[k - 1]:
                place = min(column, k - 1)
                while place > 0 and row[column] < least[place - 1]:
                    least[place], kept[place] = least[place - 1], kept[place - 1]
                    place -= 1
                least[place], kept[place] = row[column], column
