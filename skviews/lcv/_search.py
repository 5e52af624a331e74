"""Recognition: shortlist the objects, match the likely ones, and rank them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skviews._core.pictures import is_tiny
from skviews.lcv._catalogue import Catalogue
from skviews.lcv._match import Match
from skviews.lcv._optimizers import Optimizer
from skviews.lcv._problem import Model, Problem
from skviews.lcv._shortlist import Candidate, Shortlist, pair_around
from skviews.lcv._target import Target

#: An object whose thumbnail's squared distance is this many times the best is not matched.
HOPELESS = 3.0
#: The probability of an object falls as this power of its residual.
SHARPNESS = 6.0
#: The most pairs of one object that are tried in turn.
MAX_HOPS = 2


@dataclass(frozen=True, eq=False)
class Search:
    """Finds the matches of targets in a catalogue."""

    catalogue: Catalogue
    classes: NDArray
    model: Model
    optimizer: Optimizer
    n_candidates: int | None

    def match_object(self, target: Target, code: int, near: int | None = None) -> Match:
        """Match one object, starting at its view `near` or its most alike."""
        if near is None and self.n_candidates is None:
            pairs = self.catalogue.pairs_of(code)
            return _best([self._match(target, Candidate(*pair, 0.5)) for pair in pairs])
        shortlist = Shortlist(self.catalogue, target)
        candidate = shortlist.pair_at(
            shortlist.nearest_view(code) if near is None else near
        )
        return self._follow(target, candidate, self._match(target, candidate))

    def best_match(self, target: Target) -> Match:
        """Give the match of the object that explains the target best."""
        return self._rank(target)[1]

    def probabilities(self, target: Target) -> tuple[NDArray, Match]:
        """Give each object's probability, and the likeliest one's match."""
        residuals, best = self._rank(target, refine=False)
        odds = (residuals.min() / residuals) ** SHARPNESS
        return odds / odds.sum(), best

    def _rank(self, target: Target, refine: bool = True) -> tuple[NDArray, Match]:
        """Give each object's residual, and the best match.

        An object that is not matched gets a residual in proportion to its thumbnail's
        distance, and above that of the best match.
        """
        if self.n_candidates is None:
            matches = [
                self.match_object(target, code) for code in range(len(self.classes))
            ]
            return np.array([match.residual for match in matches]), _best(matches)
        shortlist = Shortlist(self.catalogue, target)
        views, distances = shortlist.nearest_views()
        distances += 1e-9
        codes = distances.argsort(kind="stable")[
            : 1 if is_tiny(target.picture.pixels) else self.n_candidates
        ]
        codes = codes[distances[codes] <= HOPELESS * distances[codes[0]]]
        candidates = [shortlist.pair_at(views[code]) for code in codes]
        matches = [self._match(target, candidate) for candidate in candidates]
        matched = np.array([match.residual for match in matches])
        winner = int(matched.argmin())
        residuals = (1 + 1e-9) * matched[winner] * distances / distances[codes[0]]
        residuals[codes] = matched
        best = matches[winner]
        return residuals, self._follow(
            target, candidates[winner], best
        ) if refine else best

    def _follow(self, target: Target, candidate: Candidate, match: Match) -> Match:
        """Move on to the pair that lies nearest to a match's viewpoint, if another does."""
        if self.catalogue.viewpoints is None:
            return match
        code, tried = self.catalogue.codes[candidate.first], {candidate[:2]: match}
        while len(tried) < MAX_HOPS:
            candidate = pair_around(self.catalogue, code, match.viewpoint)
            if candidate[:2] in tried:
                break
            match = tried[candidate[:2]] = self._match(target, candidate)
        return _best(list(tried.values()))

    def _match(self, target: Target, candidate: Candidate) -> Match:
        pair = self.catalogue.pair(candidate.first, candidate.second)
        problem = Problem(self.model, pair, target, candidate.fraction)
        label = self.classes[self.catalogue.codes[candidate.first]]
        return Match(label, problem, self.optimizer.solve(problem))


def _best(matches: list[Match]) -> Match:
    return min(matches, key=lambda match: match.residual)
