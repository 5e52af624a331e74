"""The scan: every place and size of a scene, against the templates of every object."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from skviews._core.parallel import map_items
from skviews.detection.clutter import embedding
from skviews.detection.clutter.embedding import N_HARMONICS, NETWORK, RADIUS
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.views import photo_channels
from skviews.detection.index import TemplateIndex, quantize, roll_angles
from skviews.detection.u_net import BLOCK

F = np.float32

ROLLS = roll_angles(N_HARMONICS)
#: A level is scanned in bands of about this many pixels, which overlap by these rows.
BAND, OVERLAP = 200_000, 32
#: The cells that are compared with templates: so many, and more for a larger scan.
LEAST_CELLS, CELL_SHARE = 150, 0.04
#: The templates that one cell proposes, and the most of one object.
PER_CELL, PER_OBJECT = 12, 4
#: The scan tells a size to within this log of a ratio.
SIZE_TOLERANCE = 0.2
#: The weight of a cell's log objectness, against its template's log likelihood.
OBJECTNESS_WEIGHT = 1.0


class Templates(NamedTuple):
    """One entry for each view of an object."""

    embeddings: NDArray
    #: ``(n, 3)``: the x and y of the mask's centroid, and its RMS radius.
    places: NDArray
    #: The largest roll at which it is tried, in radians.
    max_rolls: NDArray

    @classmethod
    def of(cls, described: Sequence[tuple], max_rolls: NDArray) -> "Templates":
        """Embed pairs of harmonics and place."""
        harmonics, places = map(np.array, zip(*described, strict=True))
        rows = embedding.embed(harmonics, NETWORK.weights)
        return cls(quantize(rows.view(np.complex64)), places, max_rolls)


class Cells(NamedTuple):
    """What the network says of some cells, in the scene's pixels."""

    log_objectness: NDArray
    centroids: NDArray
    radii: NDArray
    embeddings: NDArray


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
    """The templates of a catalogue, a set for each object, in one index."""

    def __init__(self, sets: Sequence[Templates]) -> None:
        self.index = TemplateIndex([each.embeddings for each in sets])
        self.max_rolls = np.concatenate([each.max_rolls for each in sets])
        self.starts = np.searchsorted(self.index.owners, range(len(sets)))

    def propose(
        self, scene: Scene, radii: NDArray, n_jobs: int | None
    ) -> list[Proposal]:
        """Give the likeliest templates and places, the best first.

        `radii` holds each template's least and greatest RMS radius in pixels.
        """
        bands = list(_bands(scene, *radii_range(radii)))
        if not bands:
            return []
        parts = list(map_items(partial(_scan_band, scene), bands, n_jobs=n_jobs))
        cells = Cells(*map(np.concatenate, zip(*parts, strict=True)))
        count = LEAST_CELLS + int(CELL_SHARE * len(cells.radii))
        chosen = np.argsort(-cells.log_objectness, kind="stable")[:count]
        bounds = (np.log(radii.T) + [[-SIZE_TOLERANCE], [SIZE_TOLERANCE]]).astype(F)
        match = partial(self._match, cells, bounds)
        chunks = np.array_split(chosen, 8)
        found = [
            each for part in map_items(match, chunks, n_jobs=n_jobs) for each in part
        ]
        return sorted(found, key=lambda each: -each.score)

    def _match(self, cells: Cells, bounds: NDArray, chosen: NDArray) -> list[Proposal]:
        owners, found = self.index.owners, []
        is_barred = np.minimum(ROLLS, 2 * np.pi - ROLLS) > self.max_rolls[:, None]
        for cell in chosen.tolist():
            row, size = cells.embeddings[cell], F(np.log(cells.radii[cell]))
            query = (row / (np.linalg.norm(row) + F(1e-9))).view(np.complex64)
            query = query.reshape(N_HARMONICS, -1)
            scores = self.index.best_similarities(query)
            scores[(size < bounds[0]) | (size > bounds[1])] = -1
            best = np.argpartition(scores, -min(len(scores), 48))[-48:]
            best = best[scores[best] > 0]
            rolled = np.where(is_barred[best], -1, self.index.similarities(query, best))
            prior = OBJECTNESS_WEIGHT * cells.log_objectness[cell]
            scores = rolled.max(axis=1) / embedding.TEMPERATURE + prior
            place, counts = (cells.centroids[cell], cells.radii[cell]), dict[int, int]()
            rolls, codes = ROLLS[rolled.argmax(axis=1)], owners[best].tolist()
            start = len(found)
            for i in np.argsort(-scores).tolist():
                counts[codes[i]] = counts.get(codes[i], 0) + 1
                if counts[codes[i]] <= PER_OBJECT and len(found) < start + PER_CELL:
                    template = best[i] - self.starts[codes[i]]
                    found.append(
                        Proposal(scores[i], codes[i], template, rolls[i], *place)
                    )
        return found


def radii_range(radii: NDArray) -> tuple[float, float]:
    """Give the sizes to scan, which leave out only the very smallest templates."""
    possible = radii[radii[:, 0] <= radii[:, 1]]
    if not len(possible):
        return 1, 0
    return float(np.percentile(possible[:, 0], 5)), float(possible[:, 1].max())


def _bands(scene: Scene, least: float, greatest: float) -> list[tuple[int, int, int]]:
    """Give the level, first row and last row of each piece of work."""
    if least > greatest:
        return []
    first, last = (round(2 * math.log2(each / RADIUS)) for each in (least, greatest))
    bands = []
    for number in range(first, last + 1):
        height, width = scene.level(number)[0].shape[:2]
        if min(height, width) >= RADIUS:
            count = math.ceil(height * width / BAND)
            rows = max(BLOCK * math.ceil(height / count / BLOCK), 4 * OVERLAP)
            bands += [
                (number, top, min(top + rows, height)) for top in range(0, height, rows)
            ]
    return bands


def _scan_band(scene: Scene, band: tuple[int, int, int]) -> Cells:
    number, top, bottom = band
    (level, zoom), stride = scene.level(number), NETWORK.stride
    start = max(top - OVERLAP, 0)
    pixels = cv2.cvtColor(level[start : bottom + OVERLAP], cv2.COLOR_RGBA2RGB)
    height, width = pixels.shape[:2]
    padding = 0, -height % BLOCK, 0, -width % BLOCK, cv2.BORDER_CONSTANT
    padded = cv2.copyMakeBorder(pixels, *padding, value=embedding.OUTSIDE)
    rows = slice((top - start) // stride, math.ceil((bottom - start) / stride))
    out = NETWORK(photo_channels(padded))[rows, : math.ceil(width / stride)]
    places = np.indices(out.shape[:2])[::-1].transpose(1, 2, 0) + 0.5
    centroids = (stride * (places + out[..., embedding.OFFSET]) + [0, top]) / zoom - 0.5
    out = out.reshape(-1, out.shape[2])
    return Cells(
        log_expit(out[:, embedding.OBJECTNESS]),
        centroids.reshape(-1, 2),
        RADIUS * np.exp(out[:, embedding.LOG_RADIUS].clip(-0.5, 0.5)) / zoom.mean(),
        out[:, embedding.EMBEDDING],
    )
