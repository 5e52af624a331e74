"""What the search derives from the stored views, once and only when it is needed."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from skviews._core.cache import Cache
from skviews._core.labels import members
from skviews._core.nearest import ViewIndex
from skviews._core.viewpoints import angle_between, to_directions
from skviews.detection.descriptor import find_frame
from skviews.recognizer._locating.aligning.sketches import SKETCH, sketch
from skviews.recognizer._locating.hypotheses import Hypotheses, turning
from skviews.recognizer._locating.proposing.templates import Templates
from skviews.recognizer._views import StoredViews

SKETCH_BYTES = 128 * 2**20
N_NEIGHBOURS = 6
#: The least and greatest change of size from a view to a neighbour put in its place.
ZOOMS = 0.85, 1.15
#: A picture is taken to lie this share of the gap between views from its nearest, and
#: no gap to be wider than this many degrees.
GAP_SHARE, MAX_GAP = 0.4, 30
#: A view this share of the gap from a pole stands for pictures from any azimuth.
POLAR_SHARE = 0.75


class PreparedViews:
    """The templates, sketches and neighbours of stored views. Threads may share it."""

    def __init__(self, stored: StoredViews, max_roll: float) -> None:
        self.stored = stored
        self.classes, self.codes = np.unique(stored.labels, return_inverse=True)
        self._views_of = members(self.codes)
        #: How far each view may have to be rolled.
        self.max_rolls = max_roll + self._apparent_rolls()
        self.templates = Templates(stored, self.max_rolls)
        spans = [stored.masks.any(axis=axis).sum(axis=1) for axis in (2, 1)]
        #: The height and width of each view in its training picture.
        self.sizes = np.column_stack(spans) / stored.scales[:, None]
        #: And the RMS radius of its mask there.
        self.radii = (
            np.array(
                [find_frame(mask.astype(np.float32)).radius for mask in stored.masks]
            )
            / stored.scales
        )
        self._sketches, self._neighbours = Cache(SKETCH_BYTES), Cache(None)

    @property
    def in_colour(self) -> bool:
        return self.stored.images.shape[3] == 3

    def any_fits(self, shape: tuple[int, ...], scale: float) -> bool:
        """Tell whether a view at `scale` fits in a frame, upright or on its side."""
        return bool((np.sort(scale * self.sizes) <= np.sort(shape)).all(axis=1).any())

    def sketches(self, views: NDArray) -> NDArray:
        """Give the `SKETCH` of each view."""
        stack = np.empty(len(views), SKETCH)
        raw = stack.view(np.uint8).reshape(len(views), -1)  # Records copy slowly.
        for index, view in enumerate(views.tolist()):
            raw[index] = self._sketches.get(view, partial(self._sketch, view))
        return stack

    def neighbours(self, found: Hypotheses) -> Hypotheses:
        """Put the most similar views of the same objects in the same places."""
        lists = [
            self._neighbours.get(view, partial(self._nearest, view))
            for view in found.views.tolist()
        ]
        views, rolls = map(np.concatenate, zip(*lists, strict=True))
        seeds = found[np.repeat(np.arange(len(found)), [len(v) for v, _ in lists])]
        zooms = self.stored.scales[seeds.views] / self.stored.scales[views]
        poses = seeds.poses * zooms.clip(*ZOOMS) * turning(rolls)
        return Hypotheses(views, seeds.centres, poses, seeds.evidence["proposal"])

    def _sketch(self, view: int) -> NDArray:
        record = sketch(self.stored.images[view], self.stored.masks[view])
        return record.reshape(1).view(np.uint8)

    def _nearest(self, view: int) -> tuple[NDArray, NDArray]:
        among = self._views_of[self.codes[view]]
        return self.templates.neighbours(view, among, N_NEIGHBOURS)

    def _apparent_rolls(self) -> NDArray:
        """Near a pole, the azimuth between stored views looks like a roll: give it."""
        rolls = np.zeros(len(self.codes))
        is_posed = self.stored.is_posed
        for own in self._views_of:
            if not len(views := own[is_posed[own]]):
                continue
            angles = self.stored.viewpoints[views]
            directions = to_directions(angles)
            nearest = ViewIndex(directions).nearest(directions, 2)[:, -1]
            gaps = angle_between(angles, angles[nearest]).clip(max=MAX_GAP)
            turns = GAP_SHARE * gaps * abs(np.tan(np.radians(angles[:, 1])))
            is_polar = 90 - abs(angles[:, 1]) < POLAR_SHARE * gaps
            rolls[views] = np.where(is_polar, 180, turns)
        return rolls.clip(max=180)
