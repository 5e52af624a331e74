"""Parallel maps with a progress bar, on whichever backend joblib is set to.

Only the outermost level is parallel: inside a worker, as of a grid search, a map is a
plain loop, and beside our threads BLAS starts none of its own.
"""

from skviews._core.parallel.maps import map_chunks, map_items

__all__ = ["map_chunks", "map_items"]
