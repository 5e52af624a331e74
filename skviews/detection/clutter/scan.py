"""Proposals: the objects that each place of a scene may show, and in which views."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from skviews._core.parallel import map_chunks
from skviews.detection.clutter import embedding
from skviews.detection.clutter.cells import Cells
from skviews.detection.clutter.colors import Backprojection
from skviews.detection.clutter.scene import Scene
from skviews.detection.index import TemplateIndex, quantize, roll_angles

F = np.float32

ROLLS = roll_angles(embedding.N_HARMONICS)
TURNS = Rotation.from_rotvec(np.outer(ROLLS, [0, 0, 1])).as_matrix()
#: What `Scanner.measure` tells of an object at a cell. Only the last costs much.
MEASURES = (
    "objectness",
    "has colors",
    "log share",
    "share",
    "share around",
    "similarity",
)
#: The cells that are compared with so many templates. With more, it falls as the root.
N_CELLS, N_TEMPLATES = 1200, 1600
#: The pairs of cell and object that propose views: for each of so many objects, and in
#: all.
OWN_PAIRS, N_FAVOURITES, N_PAIRS = 25, 10, 200
#: The views that a pair proposes, and the degrees between them.
N_POSES, APART = 6, 28
#: The scan tells a size to within this log of a ratio.
SIZE_TOLERANCE = 0.2


class Templates(NamedTuple):
    """One entry for each view of an object."""

    embeddings: NDArray
    #: ``(n, 3)``: the x and y of the mask's centroid, and its RMS radius.
    places: NDArray
    #: ``(n, 3, 3)``: what tells how far apart two views are.
    rotations: NDArray
    #: The largest roll at which it is tried, in radians.
    max_rolls: NDArray

    @classmethod
    def of(
        cls, described: Sequence[tuple], rotations: NDArray, max_rolls: NDArray
    ) -> "Templates":
        """Embed pairs of harmonics and place."""
        harmonics, places = map(np.array, zip(*described, strict=True))
        rows = embedding.embed(harmonics, embedding.NETWORK.weights)
        return cls(quantize(rows.view(np.complex64)), places, rotations, max_rolls)


class Proposal(NamedTuple):
    """A template at a place."""

    score: float
    code: int
    #: Among the object's own templates.
    template: int
    #: Clockwise, in radians.
    roll: float
    centroid: NDArray
    radius: float


class Scanner:
    """A catalogue's templates in one index, and each object's colours or None."""

    def __init__(
        self, sets: Sequence[Templates], histograms: Sequence[NDArray | None]
    ) -> None:
        self.sets, self.histograms = sets, histograms
        self.index = TemplateIndex([each.embeddings for each in sets])
        self.starts = np.searchsorted(self.index.owners, range(len(sets)))

    def propose(
        self,
        scene: Scene,
        cells: Cells,
        radii: NDArray,
        weights: NDArray,
        n_jobs: int | None,
    ) -> list[Proposal]:
        """Give the likeliest templates and places, the best first.

        `radii` holds each template's least and greatest RMS radius in pixels, and
        `weights` turns `MEASURES` into log odds.
        """
        bounds = (
            np.log(radii.T.clip(1e-3)) + SIZE_TOLERANCE * np.array([[-1], [1]])
        ).astype(F)
        priors = np.column_stack(
            [each @ weights[:-1] for each in self.priors(scene, cells)]
        )
        sizes = np.log(cells.radii)[:, None]
        least, greatest = (
            np.minimum.reduceat(bounds[0], self.starts),
            np.maximum.reduceat(bounds[1], self.starts),
        )
        priors[(sizes < least) | (sizes > greatest)] = -np.inf
        # Each object has an equal say in which cells are compared.
        ranks = (-priors).argsort(axis=0, kind="stable").argsort(axis=0)
        ranks[np.isinf(priors)] = len(ranks)
        count = int(
            N_CELLS
            * min(N_TEMPLATES / len(radii), 1) ** 0.5
            * max(len(ranks) / 4000, 1)
        )
        chosen = ranks.min(axis=1).argsort(kind="stable")[:count]
        cells = cells.take(chosen)
        scores = priors[chosen] + weights[-1] * self.similarities(cells, bounds, n_jobs)
        found = [
            proposal
            for cell, code in _best_pairs(scores)
            for proposal in self._views(
                cells.take(cell), code, bounds, scores[cell, code], weights[-1]
            )
        ]
        return sorted(found, key=lambda each: -each.score)

    def priors(self, scene: Scene, cells: Cells) -> Iterator[NDArray]:
        """Yield for each object the cells' `MEASURES`, less the last."""
        colors = Backprojection(scene, cells.centroids, cells.radii)
        for histogram in self.histograms:
            rows = np.zeros((len(cells.radii), len(MEASURES) - 1), F)
            rows[:, 0] = cells.log_objectness
            if histogram is not None and scene.in_color:
                share, around = colors.shares(histogram)
                rows[:, 1], rows[:, 2:] = 1, np.c_[np.log(share + 0.03), share, around]
            yield rows

    def similarities(
        self, cells: Cells, bounds: NDArray, n_jobs: int | None
    ) -> NDArray:
        """Give each cell's cosine with each object's best template of a likely size."""
        match = partial(self._best_similarities, cells, bounds)
        return map_chunks(
            match, np.arange(len(cells.radii)), chunk_size=100, n_jobs=n_jobs
        )

    def _best_similarities(
        self, cells: Cells, bounds: NDArray, chosen: NDArray
    ) -> NDArray:
        best = np.empty((len(chosen), len(self.sets)), F)
        for row, cell in zip(best, chosen, strict=True):
            scores, size = (
                self.index.best_similarities(cells.embeddings[cell]),
                F(np.log(cells.radii[cell])),
            )
            scores[(size < bounds[0]) | (size > bounds[1])] = -1
            np.maximum.reduceat(scores, self.starts, out=row)
        return best

    def _views(
        self, cell: Cells, code: int, bounds: NDArray, score: float, weight: float
    ) -> Iterator[Proposal]:
        """Yield an object's best views at one cell, which lie `APART`."""
        own, size = self.sets[code], np.log(cell.radii)
        members = self.starts[code] + np.arange(len(own.places))
        cosines = self.index.similarities(cell.embeddings, members)
        cosines[(size < bounds[0, members]) | (size > bounds[1, members])] = -1
        score -= weight * cosines.max()
        cosines[np.minimum(ROLLS, 2 * np.pi - ROLLS) > own.max_rolls[:, None]] = -1
        best = np.argpartition(cosines.ravel(), -min(cosines.size, 80))[-80:]
        templates, rolls = np.divmod(best, len(ROLLS))
        rotations = (TURNS[rolls] @ own.rotations[templates]).reshape(-1, 9)
        left = cosines.ravel()[best]
        for _ in range(N_POSES):
            if left[i := left.argmax()] <= 0:
                return
            place = cell.centroids, float(cell.radii)
            yield Proposal(
                float(score + weight * left[i]),
                code,
                int(templates[i]),
                ROLLS[rolls[i]],
                *place,
            )
            left[rotations @ rotations[i] > 1 + 2 * np.cos(np.radians(APART))] = -1


def _best_pairs(scores: NDArray) -> list[list[int]]:
    """Choose among ``(cells, objects)``: the best of all, and of the best objects."""
    is_chosen = scores >= np.sort(scores, axis=None)[-N_PAIRS:][0]
    for code in np.argsort(-scores.max(axis=0))[:N_FAVOURITES]:
        is_chosen[np.argsort(-scores[:, code])[:OWN_PAIRS], code] = True
    return np.argwhere(is_chosen & np.isfinite(scores)).tolist()
