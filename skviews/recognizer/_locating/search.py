"""The search of one scene: propose, align roughly, align closely, verify."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import angle_between
from skviews._image.boxes import box_iou
from skviews.recognizer._locating.aligning.aligner import SketchAligner
from skviews.recognizer._locating.claims import settle
from skviews.recognizer._locating.hypotheses import SAME_PLACE, Hypotheses
from skviews.recognizer._locating.prepared import PreparedViews
from skviews.recognizer._locating.proposing.scan import propose
from skviews.recognizer._locating.scene import Scene
from skviews.recognizer._locating.verifying.sightings import Sighting, verify
from skviews.recognizer._matcher import ViewMatcher

#: How many hypotheses have their neighbouring views tried: in all, and at one place.
SEEDS, SEEDS_A_PLACE = 70, 6
#: How many are aligned closely.
SHORTLIST, SHORTLIST_A_PLACE = 100, 12
#: Beyond this many rough hypotheses, both totals grow with the root of their number.
USUAL_HYPOTHESES = 3000
#: Verification stops after this many failures, or at these log odds.
MAX_FAILURES, HOPELESS = 7, -7.5
#: A place has at most this many sightings, within these log odds of its best; two of
#: one object lie this many degrees apart.
MAX_RIVALS, MARGIN, APART = 4, 4.0, 20.0
#: After finding this many objects at once, the rest of the scene is searched again:
#: the boxes that overlap each of theirs by less than this.
CROWD, ELSEWHERE = 5, 0.3
#: The percentage of the views for which a reduced scene keeps all their detail.
SHARP_PERCENT = 98


class SceneSearch:
    """A search of ``(h, w, c)`` pixels for views at `scales` times their own size."""

    def __init__(
        self,
        pixels: NDArray,
        scales: tuple[float, float],
        prepared: PreparedViews,
        lcv: ViewMatcher,
    ) -> None:
        self.prepared, self.lcv = prepared, lcv
        finest = np.percentile(prepared.stored.scales, SHARP_PERCENT)
        factor = max(int(scales[0] / finest), 1)
        self.scene = Scene(pixels, factor)
        self.scales = scales[0] / factor, scales[1] / factor
        self.aligner = SketchAligner(self.scene, prepared, self.scales)

    def run(self) -> list[Sighting]:
        """Give all that was verified, rivals for one place included."""
        scene, found = self.scene, self.rough_hypotheses()
        sightings: list[Sighting] = []
        n_objects = 0
        while found:
            sightings += self.sightings(self.shortlist(found))
            likely = [one for one in sightings if one.score > 0]
            objects = settle(likely, scene.full_shape)
            if len(objects) < n_objects + CROWD:
                break
            n_objects = len(objects)
            for one in objects:
                found = found[box_iou(found.boxes, one.box / scene.factor) < ELSEWHERE]
        return sightings

    def rough_hypotheses(self) -> Hypotheses | None:
        """Scan the whole scene, and align each proposal roughly."""
        found = propose(self.scene, self.prepared.templates, self.scales)
        return None if found is None else self.aligner.align(found, closely=False)

    def shortlist(self, found: Hypotheses) -> Hypotheses:
        """Try other views at the best places, and align the best of all closely."""
        effort = math.sqrt(max(len(found) / USUAL_HYPOTHESES, 1))
        seeds = found.varied(int(effort * SEEDS), SEEDS_A_PLACE)
        if others := self.prepared.neighbours(seeds):
            found = Hypotheses.join([found, self.aligner.align(others, closely=False)])
        best = found.varied(int(effort * SHORTLIST), SHORTLIST_A_PLACE)
        return self.aligner.align(best, closely=True).best_first()

    def sightings(self, shortlist: Hypotheses) -> Iterator[Sighting]:
        """Verify a shortlist in its order, for as long as that finds objects."""
        tried: list[int] = []
        failures = 0
        for index in np.flatnonzero(shortlist.scores > HOPELESS).tolist():
            if not self._is_worth_trying(shortlist, index, np.array(tried, int)):
                continue
            tried.append(index)
            sighting = verify(self.scene, self.lcv, shortlist, index)
            if sighting is not None:
                yield sighting
            failures += sighting is None or sighting.score < 0
            if failures == MAX_FAILURES:
                return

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
        viewpoints = self.prepared.stored.viewpoints
        apart = angle_between(viewpoints[view], viewpoints[alike])
        return len(alike) < 2 and not (apart < APART).any()
