"""The distance from a view to the nearest blend of an object's stored views."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import members
from skviews._core.nearest import ViewIndex

#: Three views span a patch of the viewing sphere.
VIEWS_IN_A_BLEND = 3


class Blends:
    """The distances among each object's stored views, from which the rest follows."""

    def __init__(self, rows: NDArray, codes: NDArray) -> None:
        objects = members(codes)
        most = max(map(len, objects))
        #: Each object's views, repeated where needed to fill a row.
        self.slots = np.array([np.resize(views, most) for views in objects])
        self.tables = np.array(
            [ViewIndex(rows[v]).squared_distances(rows[v]) for v in self.slots]
        )

    def squared_distances(self, to_stored: NDArray) -> NDArray:
        """Turn squared distances to the stored views into those to each object.

        The blend starts as the object's nearest view, and moves toward whichever other
        view brings it nearest (Gilbert's algorithm). The law of cosines and Stewart's
        theorem give each new distance, so the views themselves are not needed again.
        """
        objects = np.arange(len(self.slots))
        to_views = to_stored[:, self.slots]
        to_blend = to_views.min(axis=2, keepdims=True)
        spans = self.tables[objects, to_views.argmin(axis=2)]  # blend to each view
        for _ in range(VIEWS_IN_A_BLEND - 1):
            # The blend is the nearer end, so no step goes beyond halfway.
            overlap = np.minimum(np.maximum(to_blend + spans - to_views, 0), spans)
            steps = overlap / np.maximum(2 * spans, np.finfo(spans.dtype).tiny)
            best = (steps * overlap).argmax(axis=2, keepdims=True)
            step, span = (np.take_along_axis(a, best, axis=2) for a in (steps, spans))
            to_blend = to_blend - step**2 * span
            spans += step * (self.tables[objects, best[..., 0]] - spans)
            spans = np.maximum(spans - step * (1 - step) * span, 0)
        return np.maximum(to_blend[..., 0], 0)
