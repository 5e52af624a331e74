"""The scan's network, run over every place and size of a scene."""

import math
from functools import partial
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit
from sklearn.preprocessing import normalize

from skviews._core.parallel import map_items
from skviews.detection.clutter import embedding
from skviews.detection.clutter.embedding import NETWORK, RADIUS
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.views import photo_channels
from skviews.detection.unet import BLOCK

#: A level is scanned in bands of about this many pixels, which overlap by these rows.
BAND, OVERLAP = 200_000, 32
#: The share of each band's cells that is kept, and the least number.
KEPT, LEAST_KEPT = 0.3, 100


class Cells(NamedTuple):
    """What the network says of some cells, in the scene's pixels."""

    log_objectness: NDArray
    centroids: NDArray
    radii: NDArray
    #: Complex, of unit length.
    embeddings: NDArray

    def take(self, chosen: NDArray | int) -> Self:
        """Give some of the cells, or one."""
        return type(self)(*(column[chosen] for column in self))


def radii_range(radii: NDArray) -> tuple[float, float]:
    """Give the sizes to scan, from each template's least and greatest RMS radius.

    They leave out only the very smallest templates.
    """
    possible = radii[radii[:, 0] <= radii[:, 1]]
    if not len(possible):
        return 1, 0
    return float(np.percentile(possible[:, 0], 5)), float(possible[:, 1].max())


def scan_cells(scene: Scene, radii: NDArray, n_jobs: int | None) -> Cells | None:
    """Give the cells that are most like objects; None if no template fits the scene."""
    if not (bands := _bands(scene, *radii_range(radii))):
        return None
    parts = map_items(partial(_scan_band, scene), bands, n_jobs=n_jobs)
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))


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
    band_rows = slice((top - start) // stride, math.ceil((bottom - start) / stride))
    out = NETWORK(photo_channels(padded))[band_rows, : math.ceil(width / stride)]
    places = np.indices(out.shape[:2])[::-1].transpose(1, 2, 0) + 0.5
    centroids = (stride * (places + out[..., embedding.OFFSET]) + [0, top]) / zoom - 0.5
    out = out.reshape(-1, out.shape[2])
    count = max(int(KEPT * len(out)), LEAST_KEPT)
    chosen = np.argsort(-out[:, embedding.OBJECTNESS], kind="stable")[:count]
    out = out[chosen]
    rows = normalize(out[:, embedding.EMBEDDING]).view(np.complex64)
    return Cells(
        log_expit(out[:, embedding.OBJECTNESS]),
        centroids.reshape(-1, 2)[chosen],
        RADIUS * np.exp(out[:, embedding.LOG_RADIUS].clip(-0.5, 0.5)) / zoom.mean(),
        rows.reshape(len(rows), embedding.N_HARMONICS, -1),
    )
