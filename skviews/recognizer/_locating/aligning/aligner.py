"""Hypotheses in, the same ones aligned and scored out."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import LUMA
from skviews.recognizer._locating import weights
from skviews.recognizer._locating.aligning.evidence import (
    close_evidence,
    rough_evidence,
    size_evidence,
)
from skviews.recognizer._locating.aligning.fit import CLOSE, ROUGH, Fit
from skviews.recognizer._locating.hypotheses import Hypotheses
from skviews.recognizer._locating.prepared import PreparedViews
from skviews.recognizer._locating.scene import MAX_STEP, Scene, octave_for

#: The most points that are aligned at once, so that they stay in the cache.
BATCH = 2**14


@dataclass(frozen=True)
class SketchAligner:
    """Aligns the sketches of stored views with one scene."""

    scene: Scene
    prepared: PreparedViews
    #: The least and greatest size of an object, against that in its training picture.
    scales: tuple[float, float]

    def align(self, found: Hypotheses, *, closely: bool) -> Hypotheses:
        """Give the hypotheses, in another order, with log odds as their scores."""
        octaves = octave_for(abs(found.poses), MAX_STEP)
        size = BATCH // (CLOSE if closely else ROUGH).n_points
        parts = []
        for octave in np.unique(octaves).tolist():
            chosen = np.flatnonzero(octaves == octave)
            for batch in np.array_split(chosen, math.ceil(len(chosen) / size)):
                parts.append(self._align(found[batch], octave, closely))
        return Hypotheses.join(parts)

    def _align(self, found: Hypotheses, octave: int, closely: bool) -> Hypotheses:
        schedule = CLOSE if closely else ROUGH
        sketches = self.prepared.sketches(found.views)
        edges, spots = (sketches[k][:, : schedule.n_points] for k in ("edges", "spots"))
        if self.scene.is_grey:
            for points in (edges, spots):
                points["colour"] = (points["colour"] @ LUMA)[..., None]
        # The fit is in the octave's pixels, whose first lies at `origin` in the scene.
        zoom = 2**octave
        origin = (zoom - 1) / 2 * (1 + 1j)
        start = (found.centres - origin) / zoom, found.poses / zoom
        fit = Fit(self.scene.field(octave), edges, spots, *start, schedule)
        centres, poses = origin + zoom * fit.centres, zoom * fit.poses

        in_colour = self.prepared.in_colour and not self.scene.is_grey
        evidence = (
            (close_evidence(fit, sketches["cuts"]) if closely else rough_evidence(fit))
            | fit.light.strangeness(in_colour)
            | size_evidence(fit, sketches["length"], poses)
            | self._excesses(found.views, poses)
            # The scan's own score, which each later stage hands on.
            | {"proposal": found.evidence.get("proposal", found.scores)}
        )
        scores = weights.weigh(evidence, weights.CLOSE if closely else weights.ROUGH)
        boxes = _boxes(origin + zoom * fit.edge_places)
        return Hypotheses(found.views, centres, poses, scores, boxes, evidence)

    def _excesses(self, views: NDArray, poses: NDArray) -> dict[str, NDArray]:
        """Say how far poses lie beyond the rolls and sizes that were asked for."""
        rolls = abs(np.angle(poses, deg=True)) - self.prepared.max_rolls[views]
        sizes = np.log(abs(poses) * self.prepared.stored.scales[views])
        return {
            "excess roll": np.radians(rolls.clip(min=0)),
            "excess size": abs(sizes - sizes.clip(*np.log(self.scales))),
        }


def _boxes(places: NDArray) -> NDArray:
    x, y = places.real, places.imag
    return np.column_stack([x.min(1), y.min(1), x.max(1), y.max(1)]) + 0.5
