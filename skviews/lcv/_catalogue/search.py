"""Recognition: shortlist the objects, match the likely ones, and rank them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import is_tiny
from skviews.lcv._catalogue.shortlist import Candidate, Shortlist, pair_around
from skviews.lcv._catalogue.views import Catalogue
from skviews.lcv._fitting.optimizers import Optimizer
from skviews.lcv._fitting.problem import Model, Problem
from skviews.lcv._fitting.target import Target
from skviews.lcv._match import Match
from skviews.lcv._pair import ViewPair

#: A match seldom leaves a residual below this multiple of its shortlist distance.
OPTIMISM = 0.012
#: The probability of an object falls as this power of its misfit.
SHARPNESS = 5.0


@dataclass(frozen=True, eq=False)
class Search:
    """Finds the matches of targets in a catalogue."""

    catalogue: Catalogue
    classes: NDArray
    model: Model
    optimizer: Optimizer
    n_candidates: int | None

    def match_object(self, target: Target, code: int, near: int | None = None) -> Match:
        """Match one object, starting at its view `near` or at its most alike."""
        if near is None and self.n_candidates is None:
            pairs = self.catalogue.pairs_of(code)
            return _best([self._match(target, Candidate(*pair, 0.5)) for pair in pairs])
        shortlist = Shortlist(self.catalogue, target)
        station = shortlist.nearest_station(code)[0] if near is None else (near, near)
        candidate = shortlist.pair_at(*station)
        pair = self.catalogue.pair(*candidate[:2])
        if near is not None:
            # The roll is that of the stored view, and the start lies some way from it.
            end = candidate.second == near
            target = target.turned(pair._turn(candidate.fraction, end))
        return self.refine(self._match_pair(target, candidate, pair))

    def rank(self, target: Target) -> tuple[NDArray, Match]:
        """Give each object's probability, and the likeliest's match, not refined."""
        if self.n_candidates is None:
            codes = range(len(self.classes))
            matches = {code: self.match_object(target, code) for code in codes}
            misfits = np.array([match.residual for match in matches.values()])
        else:
            misfits, matches = self._match_shortlist(target)
        odds = (misfits.min() / misfits) ** SHARPNESS
        return odds / odds.sum(), matches[int(odds.argmax())]

    def refine(self, match: Match) -> Match:
        """Try the pair that passes nearest to a match's viewpoint, if it is another."""
        if self.catalogue.viewpoints is None or self.n_candidates is None:
            return match
        views = match._views
        candidate = pair_around(
            self.catalogue, self.catalogue.codes[views[0]], match.viewpoint
        )
        if candidate[:2] == views:
            return match
        target, pair = match._problem.target, self.catalogue.pair(*candidate[:2])
        turn = _turn_to(match, pair, candidate.fraction)
        target = target.turned(turn / target.rotation)
        return _best([match, self._match_pair(target, candidate, pair)])

    def _match_shortlist(self, target: Target) -> tuple[NDArray, dict[int, Match]]:
        """Match objects in the shortlist's order, for as long as the next might win.

        An object's misfit is its residual times the root of its shortlist distance,
        which keeps a contorted match of an unlike object from winning. One that is not
        matched is given the winner's residual, scaled by its distance.
        """
        shortlist = Shortlist(self.catalogue, target)
        stations, distances = shortlist.nearest_stations()
        distances += 1e-9
        most = 1 if is_tiny(target.picture.pixels) else self.n_candidates
        matches, misfits = {}, np.full(len(distances), np.inf)
        for code in distances.argsort(kind="stable")[:most].tolist():
            if OPTIMISM * distances[code] ** 1.5 >= misfits.min():
                break
            matches[code] = self._match(
                target, shortlist.pair_at(*stations[code].tolist())
            )
            misfits[code] = matches[code].residual * distances[code] ** 0.5
        winner = misfits.argmin()
        scaled = (1 + 1e-9) * misfits[winner] * (distances / distances[winner]) ** 1.5
        return np.where(np.isinf(misfits), scaled, misfits), matches

    def _match(self, target: Target, candidate: Candidate) -> Match:
        return self._match_pair(target, candidate, self.catalogue.pair(*candidate[:2]))

    def _match_pair(
        self, target: Target, candidate: Candidate, pair: ViewPair
    ) -> Match:
        first, second, fraction = candidate
        problem = Problem(self.model, pair, target, fraction)
        label = self.classes[self.catalogue.codes[first], None].tolist()[0]
        return Match(label, (first, second), problem, self.optimizer.solve(problem))


def _turn_to(match: Match, pair: ViewPair, fraction: float) -> complex:
    """Give the factor that turns a start along a pair the way that a match lies."""
    start = pair._rigid.direction(pair._between(fraction))
    upright = pair._baseline.axes_seen(pair._baseline.viewpoint(*start), 0.0)
    seen = pair._baseline.axes_seen(match.viewpoint, match.roll)
    return complex(np.vdot(upright, seen))


def _best(matches: list[Match]) -> Match:
    return min(matches, key=lambda match: match.residual)
