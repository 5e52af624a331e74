"""Stored views, each supposed to lie somewhere in a scene."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skviews._image.boxes import box_iou

#: Boxes that overlap more than this are at one place.
SAME_PLACE = 0.5
#: By the end of a varied choice, a place gets this many times fewer than the best.
TAPER = 5


def turning(degrees: Any) -> Any:
    """Give the factor that turns x + iy, y down, counter-clockwise."""
    return np.exp(-1j * np.radians(degrees))


def first_of_each(values: NDArray) -> NDArray:
    """Index the first entry that has each value, in their order."""
    return np.sort(np.unique(values, return_index=True)[1])


@dataclass(frozen=True)
class Hypotheses:
    """Arrays with one entry for each hypothesis, indexed and joined as one."""

    #: The index of the stored view.
    views: NDArray
    #: Where its middle lies in the scene.
    centres: NDArray
    #: The complex factor that scales and turns it.
    poses: NDArray
    #: Higher is likelier.
    scores: NDArray
    #: Its box in the scene, and the evidence for it by name, once it is aligned.
    boxes: NDArray = field(default_factory=lambda: np.empty((0, 4)))
    evidence: dict[str, NDArray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(
            self.views[index],
            self.centres[index],
            self.poses[index],
            self.scores[index],
            self.boxes[index] if len(self.boxes) else self.boxes,
            {name: values[index] for name, values in self.evidence.items()},
        )

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        columns = zip(*(part._arrays() for part in parts), strict=True)
        views, centres, poses, scores, boxes = map(np.concatenate, columns)
        evidence = {
            name: np.concatenate([part.evidence[name] for part in parts])
            for name in parts[0].evidence
        }
        return cls(views, centres, poses, scores, boxes, evidence)

    @property
    def rolls(self) -> NDArray:
        """The counter-clockwise turns, in degrees."""
        return -np.angle(self.poses, deg=True)

    def best_first(self) -> Self:
        return self[np.argsort(-self.scores, kind="stable")]

    def varied(self, count: int, at_best_place: int) -> Self:
        """Pick `count` of the best: other views, and ever fewer at each next place."""
        order = np.argsort(-self.scores, kind="stable")
        picked: list[int] = []
        while len(order) and len(picked) < count:
            here = box_iou(self.boxes[order[0]], self.boxes[order]) > SAME_PLACE
            here[0] = True
            firsts = first_of_each(self.views[order[here]])
            share = round(at_best_place / (1 + (TAPER - 1) * len(picked) / count))
            picked.extend(order[here][firsts[: max(share, 1)]])
            order = order[~here]
        return self[np.array(picked[:count], int)]

    def _arrays(self) -> tuple[NDArray, ...]:
        return self.views, self.centres, self.poses, self.scores, self.boxes
