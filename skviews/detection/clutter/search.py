"""From proposals to finished candidates, by successive halving.

Proposals are tried in waves. Each step of a wave keeps only the candidates that remain
likely, and the waves go on for as long as they find more objects.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import NamedTuple

from numpy.typing import NDArray

from skviews._core.parallel import map_items
from skviews.detection.clutter.candidates import Candidate
from skviews.detection.clutter.meshes import FindableMesh
from skviews.detection.clutter.scan import Proposal
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.weights import Weights


class Cut(NamedTuple):
    """Which candidates go on after a step."""

    #: The least log odds, and how far they may be behind the best at the same place.
    least: float
    behind: float
    #: The most at one place.
    per_place: int


CUTS = Cut(-4.5, 4, 8), Cut(-4, 4, 5), Cut(-3.5, 3, 3), Cut(-3, 2.5, 3)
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
    objects: Sequence[FindableMesh]
    #: The best first.
    proposals: list[Proposal]
    weights: Weights
    n_jobs: int | None
    tried: list[tuple[Candidate, tuple]] = field(default_factory=list)
    finished: list[Candidate] = field(default_factory=list)
    remaining: Iterator[Proposal] = field(init=False)

    def run(self) -> list[Candidate]:
        """Give the candidates that lasted to the end, rivals for one place included."""
        wave, favourites = self.first_wave()
        for _ in range(MAX_WAVES):
            self.finished += (found := self._refine(wave, favourites))
            if not any(each.odds > SURE for each in found):
                break
            wave, favourites = self._take(self.remaining, LATER_WAVE), set()
        return self.finished

    def first_wave(self) -> tuple[list[Candidate], set[int]]:
        """Place the best proposals, with some of each favourite; give those too."""
        codes = dict.fromkeys(each.code for each in self.proposals)
        wave, favourites = [], list(codes)[:N_FAVOURITES]
        for code in favourites:
            own = (each for each in self.proposals if each.code == code)
            wave += self._take(own, LEAST_EACH)
        self.remaining = iter(self.proposals)
        return wave + self._take(self.remaining, FIRST_WAVE - len(wave)), set(
            favourites
        )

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
            new = Candidate.proposed(self.scene, self.objects[proposal.code], proposal)
            if all(new.angle_to(each) > SAME_START for each in own):
                taken.append(new)
                self.tried.append((replace(new, pose=new.pose.copy()), circle))
        return taken

    def _refine(self, wave: list[Candidate], favourites: set[int]) -> list[Candidate]:
        wave = self._each("look", self.weights.first, wave)
        for cut in CUTS[:-1]:
            wave = self._each(
                "advance", self.weights.later, self._cut(wave, cut, favourites)
            )
        return self._each(
            "finish", self.weights.final, self._cut(wave, CUTS[-1], favourites)
        )

    def _each(
        self, step: str, weights: NDArray, wave: list[Candidate]
    ) -> list[Candidate]:
        """Let each candidate take a step, and give those that remain, best first."""
        moved = map_items(methodcaller(step), wave, n_jobs=self.n_jobs)
        weighed = (each.weigh(weights) for each in moved if each.measures is not None)
        return sorted(weighed, key=lambda each: -each.odds)

    def _cut(
        self, wave: list[Candidate], cut: Cut, favourites: set[int]
    ) -> list[Candidate]:
        kept: list[tuple[Candidate, tuple]] = []
        counts = Counter[int]()
        for each in wave:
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
