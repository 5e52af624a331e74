"""What `ViewRecognizer.locate` calls: check the arguments, search, and report."""

from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

from scipy.special import expit

from skviews._core.cache import Cache
from skviews._core.ranges import check_range
from skviews._io.sources import read_whole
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

    def locate(self, scene: Any, scales: Any, threshold: float) -> list[Detection]:
        """Give the detections in a picture or file, the best first."""
        scales = check_range(scales, "scales")
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise ValueError(f"threshold must be from 0 to 1; got {threshold!r}.")
        pixels = read_whole(scene, "scene")
        shape = pixels.shape[:2]
        if not self.prepared.any_fits(shape, scales[0]):
            return []
        sightings = SceneSearch(pixels, scales, self.prepared, self.lcv).run()
        return [
            to_detection(with_viewpoint(one, self.lcv), sightings, shape)
            for one in settle(sightings, shape)
            if expit(one.score) >= threshold
        ]
