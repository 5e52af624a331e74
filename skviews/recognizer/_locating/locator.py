"""The search of a cluttered scene for objects that have only photos."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from numpy.typing import NDArray
from scipy.special import expit

from skviews._core.cache import Cache
from skviews.recognizer._locating.claims import settle, to_detection
from skviews.recognizer._locating.prepared import PreparedViews
from skviews.recognizer._locating.search import SceneSearch
from skviews.recognizer._locating.verifying.sightings import with_viewpoint
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._scenes.detection import Detection
from skviews.recognizer._views import StoredViews


@dataclass(frozen=True, eq=False)
class Locator:
    """Finds stored views in scenes. What it derives from them is not pickled."""

    views: StoredViews
    lcv: ViewMatcher
    max_roll: float
    _cache: Cache = field(default_factory=partial(Cache, None))

    @property
    def prepared(self) -> PreparedViews:
        return self._cache.get(None, partial(PreparedViews, self.views, self.max_roll))

    def natural_radii(self, label: Any = None) -> NDArray:
        """Give the RMS radii of all views or one object's, as they were learnt."""
        radii = self.prepared.radii
        return radii if label is None else radii[self.views.labels == label]

    def locate(
        self, pixels: NDArray, scales: tuple[float, float], threshold: float
    ) -> list[Detection]:
        """Give the detections in ``(h, w, c)`` pixels, the best first."""
        shape = pixels.shape[:2]
        if not self.prepared.any_fits(shape, scales[0]):
            return []
        sightings = SceneSearch(pixels, scales, self.prepared, self.lcv).run()
        return [
            to_detection(with_viewpoint(one, self.lcv), sightings, shape)
            for one in settle(sightings, shape)
            if expit(one.score) >= threshold
        ]
