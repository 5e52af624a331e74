"""LCV on stored views, of which some may have viewpoints and others not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews.lcv import LCVTemplateClassifier, Match
from skviews.recognizer._views import StoredViews


class ViewMatcher:
    """One classifier for the views with viewpoints, and one for those without.

    The first kind pair up by direction and the second by likeness, so no pair mixes
    them.
    """

    def __init__(self, views: StoredViews) -> None:
        self._is_posed = views.is_posed
        self._posed_labels = set(views.labels[self._is_posed].tolist())
        self._classifiers: dict[bool, LCVTemplateClassifier] = {}
        #: Each view's index in its own classifier.
        self._places = np.empty(len(views.labels), np.intp)
        for posed in set(self._is_posed.tolist()):
            chosen = self._is_posed == posed
            part = views if chosen.all() else views.subset(chosen)
            angles = part.viewpoints if posed else None
            self._places[chosen] = np.arange(len(part.labels))
            self._classifiers[posed] = LCVTemplateClassifier(background="black").fit(
                part.images, part.labels, angles, masks=part.masks
            )

    def match(self, image: NDArray, *, near: int, **options: Any) -> Match:
        """Do `LCVTemplateClassifier.match` from the stored view `near`."""
        classifier = self._classifiers[bool(self._is_posed[near])]
        return classifier.match(image, near=int(self._places[near]), **options)

    def with_viewpoint(self, match: Match, image: NDArray, **options: Any) -> Match:
        """Match again if `match` has no viewpoint and its object's views give one."""
        if match.label not in self._posed_labels or np.isfinite(match.viewpoint[0]):
            return match
        return self._classifiers[True].match(
            image, match.label, roll=match.roll, **options
        )
