"""From proposals to finished candidates, by successive halving.

Proposals are tried in waves. Each step of a wave keeps only the candidates that remain
likely, and the waves go on for as long as they find more objects.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import methodcaller
from typing import NamedTuple

from skviews._core.parallel import map_items
from skviews.detection.clutter.candidates import Candidate, Findable
from skviews.detection.clutter.comparison import COARSE
from skviews.detection.clutter.scan import Proposal
from skviews.detection.clutter.scene import Scene


class Cut(NamedTuple):
    """Which candidates go on after a step."""

    #: The least log odds, and how far they may be behind the best at the same place.
    least: float
    behind: float
    #: The most at one place.
    per_place: int


CUTS = Cut(-2.5, 4, 6), Cut(-1.5, 3, 4), Cut(-1, 2.5, 3), Cut(-0.5, 2, 3)
#: The proposals of the first wave and of each later one, and the most waves.
FIRST_WAVE, LATER_WAVE, MAX_WAVES = 80, 32, 20
#: So many objects, the likeliest first, get at least so many proposals, and keep their
#: best candidate to the end.
N_FAVOURITES, LEAST_EACH = 10, 6
#: The most proposals at one place: of one object, and of all.
OWN_PER_PLACE, PER_PLACE = 6, 12
#: Candidates of one object at one place are the same within so many degrees: at the
#: start, and after a step.
SAME_START, SAME_POSE = 22, 10
#: From these log odds a candidate holds its place against later waves.
SURE = 2.0


@dataclass(eq=False)
class SceneSearch:
    """The search of one scene."""

    scene: Scene
    objects: Sequence[Findable]
    #: The best first.
    proposals: list[Proposal]
    n_jobs: int | None
    tried: list[tuple[Candidate, tuple]] = field(default_factory=list)
    finished: list[Candidate] = field(default_factory=list)

    def run(self) -> list[Candidate]:
        """Give the candidates that lasted to the end, rivals for one place included."""
        favourites = list(dict.fromkeys(each.code for each in self.proposals))[
            :N_FAVOURITES
        ]
        wave = []
        for code in favourites:
            own = (each for each in self.proposals if each.code == code)
            wave += self._take(own, LEAST_EACH)
        remaining = iter(self.proposals)
        wave += self._take(remaining, FIRST_WAVE - len(wave))
        for _ in range(MAX_WAVES):
            self.finished += (found := self._refine(wave, set(favourites)))
            if not any(each.odds > SURE for each in found):
                break
            wave, favourites = self._take(remaining, LATER_WAVE), []
        return self.finished

    def _take(self, proposals: Iterator[Proposal], count: int) -> list[Candidate]:
        """Place proposals that differ from those tried, and from what was found."""
        taken: list[Candidate] = []
        held = [each.circle for each in self.finished if each.odds > SURE]
        while len(taken) < count and (proposal := next(proposals, None)):
            circle = (*proposal.centroid.tolist(), 2 * float(proposal.radius))
            near = [each for each, place in self.tried if _same_place(circle, place)]
            own = [each for each in near if each.code == proposal.code]
            if len(near) >= PER_PLACE or len(own) >= OWN_PER_PLACE:
                continue
            if any(_same_place(circle, place) for place in held):
                continue
            new = self.objects[proposal.code].place(self.scene, proposal)
            if all(new.angle_to(each) > SAME_START for each in own):
                taken.append(new)
                self.tried.append(
                    (self.objects[proposal.code].place(self.scene, proposal), circle)
                )
        return taken

    def _refine(self, wave: list[Candidate], favourites: set[int]) -> list[Candidate]:
        for cut in CUTS:
            wave = self._cut(
                self._each(methodcaller("step", COARSE), wave), cut, favourites
            )
        return [
            each
            for each in self._each(methodcaller("finish"), wave)
            if each.odds > -math.inf
        ]

    def _each(self, function: Callable, wave: list[Candidate]) -> list[Candidate]:
        return list(map_items(function, wave, n_jobs=self.n_jobs))

    def _cut(
        self, wave: list[Candidate], cut: Cut, favourites: set[int]
    ) -> list[Candidate]:
        kept: list[tuple[Candidate, tuple]] = []
        counts = Counter[int]()
        for each in sorted(wave, key=lambda each: -each.odds):
            if each.odds == -math.inf:
                break
            circle = each.circle
            rivals = [other for other, place in kept if _same_place(circle, place)]
            if any(
                o.code == each.code and each.angle_to(o) < SAME_POSE for o in rivals
            ):
                continue
            least = max(cut.least, rivals[0].odds - cut.behind if rivals else -math.inf)
            is_likely = each.odds > least and len(rivals) < cut.per_place
            if is_likely or (
                each.code in favourites and counts[each.code] < cut.per_place // 2
            ):
                kept.append((each, circle))
                counts[each.code] += 1
        return [each for each, _ in kept]


def _same_place(one: tuple, other: tuple) -> bool:
    """Tell whether two circles have about the same centre and radius."""
    (x, y, radius), (u, v, second) = one, other
    is_near = (x - u) ** 2 + (y - v) ** 2 < 0.2 * radius * second
    return is_near and 0.6 * second < radius < second / 0.6
