"""The whole search: propose, align roughly, align closely, verify, settle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._core.boxes import box_iou
from skviews._core.cache import Cache
from skviews._core.ranges import check_range
from skviews._core.sources import read_whole
from skviews._core.viewpoints import angle_between
from skviews.lcv import LCVTemplateClassifier
from skviews.recognizer._locating.aligning.aligner import SketchAligner
from skviews.recognizer._locating.claims import describe, settle
from skviews.recognizer._locating.detection import Detection
from skviews.recognizer._locating.hypotheses import SAME_PLACE, Hypotheses
from skviews.recognizer._locating.prepared import PreparedViews
from skviews.recognizer._locating.proposing.scan import propose
from skviews.recognizer._locating.scene import Scene
from skviews.recognizer._locating.verifying.sightings import Sighting, verify
from skviews.recognizer._views import StoredViews

#: How many hypotheses have their neighbouring views tried, and how many are aligned
#: closely; with each, how many of them may lie at the best place.
SEEDS, SHORTLIST = (70, 6), (100, 12)
#: Verification stops after this many failures, or at these log odds.
MAX_FAILURES, HOPELESS = 7, -7.5
#: A place has at most this many sightings, within these log odds of its best; two of
#: one object lie this many degrees apart.
MAX_RIVALS, MARGIN, APART = 4, 4.0, 20.0
#: After finding this many objects at once, the rest of the scene is searched again.
CROWD = 5


@dataclass(frozen=True, eq=False)
class Locator:
    """Finds stored views in scenes. What it derives from them is not pickled."""

    views: StoredViews
    lcv: LCVTemplateClassifier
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
        aligner = self.aligner(pixels, scales)
        sightings = [] if aligner is None else self._search(aligner)
        kept = [
            one for one in settle(sightings, shape) if expit(one.score) >= threshold
        ]
        return [describe(one, sightings, shape) for one in kept]

    def aligner(
        self, pixels: NDArray, scales: tuple[float, float]
    ) -> SketchAligner | None:
        """Prepare a scene, reduced as far as the views allow; None if none fits it."""
        smallest = np.sort(scales[0] * self.prepared.sizes)
        if not (smallest <= np.sort(pixels.shape[:2])).all(axis=1).any():
            return None
        factor = max(int(scales[0] / np.percentile(self.views.scales, 98)), 1)
        reduced = scales[0] / factor, scales[1] / factor
        return SketchAligner(Scene(pixels, factor), self.prepared, reduced)

    def rough_hypotheses(self, aligner: SketchAligner) -> Hypotheses | None:
        found = propose(aligner.scene, self.prepared.templates, aligner.scales)
        return None if found is None else aligner.align(found, closely=False)

    def shortlist(self, aligner: SketchAligner, found: Hypotheses) -> Hypotheses:
        """Try other views at the best places, and align the best of all closely."""
        effort = math.sqrt(max(len(found) / 3000, 1))
        seeds = found.varied(int(effort * SEEDS[0]), SEEDS[1])
        if len(others := self.prepared.neighbours(seeds)):
            found = Hypotheses.join([found, aligner.align(others, closely=False)])
        best = found.varied(int(effort * SHORTLIST[0]), SHORTLIST[1])
        return aligner.align(best, closely=True).best_first()

    def sightings(self, scene: Scene, shortlist: Hypotheses) -> Iterator[Sighting]:
        """Verify a shortlist in its order, for as long as that finds objects."""
        tried: list[int] = []
        failures = 0
        for index in np.flatnonzero(shortlist.scores > HOPELESS).tolist():
            if not self._is_worth_trying(shortlist, index, np.array(tried, int)):
                continue
            tried.append(index)
            sighting = verify(scene, self.lcv, shortlist, index)
            if sighting is not None:
                yield sighting
            failures += sighting is None or sighting.score < 0
            if failures == MAX_FAILURES:
                return

    def _search(self, aligner: SketchAligner) -> list[Sighting]:
        scene, found = aligner.scene, self.rough_hypotheses(aligner)
        sightings: list[Sighting] = []
        n_objects = 0
        while found:
            sightings += self.sightings(scene, self.shortlist(aligner, found))
            sure = settle([one for one in sightings if one.score > 0], scene.full_shape)
            if len(sure) < n_objects + CROWD:
                break
            n_objects = len(sure)
            for one in sure:
                found = found[box_iou(found.boxes, one.box / scene.factor) < 0.3]
        return sightings

    def _is_worth_trying(self, found: Hypotheses, index: int, tried: NDArray) -> bool:
        """Tell whether a hypothesis is at a new place, or a rival at an old one."""
        rivals = tried[box_iou(found.boxes[index], found.boxes[tried]) > SAME_PLACE]
        if not len(rivals):
            return True
        behind = found.scores[rivals[0]] - found.scores[index]
        if len(rivals) >= MAX_RIVALS or behind > MARGIN:
            return False
        view, others = found.views[index], found.views[rivals]
        alike = others[self.prepared.codes[others] == self.prepared.codes[view]]
        viewpoints = self.views.viewpoints
        apart = angle_between(viewpoints[view], viewpoints[alike])
        return len(alike) < 2 and not (apart < APART).any()
