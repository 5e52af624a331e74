"""How the cells of a window vary together where it shows no object in particular.

Long straight edges and rough patches are everywhere, so they say little. Whitening by
this covariance turns a template into a linear discriminant against clutter (Hariharan,
Malik and Ramanan, 2012). It is measured on drawn "dead leaves", not on photographs.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from scipy import fft

from skviews.recognizer._locating.gradients import measure_edges
from skviews.recognizer._locating.proposing.cells import CELLS, edge_channels, pool

#: The share of the mean variance that is added to every direction.
RIDGE = 0.1
#: The side of a drawing that has one density, contrast, blur and noise.
TILE = 192
#: The drawings across the picture of clutter, and the pixels across a cell of it.
N_TILES, CELL = 5, 6


@cache
def whitening() -> NDArray:
    """Give the matrix that makes flattened windows of clutter uncorrelated."""
    random = np.random.default_rng(0)
    tiles = [[_dead_leaves(random) for _ in range(N_TILES)] for _ in range(N_TILES)]
    channels = edge_channels(*measure_edges(np.block(tiles)[None]))
    variances, axes = np.linalg.eigh(_window_covariance(pool(channels, CELL)))
    return (axes / np.sqrt(variances + RIDGE * variances.mean())).astype(np.float32)


def _dead_leaves(random: np.random.Generator) -> NDArray:
    """Draw overlapping polygons of all sizes, many of them upright or level."""
    side = 2 * TILE
    image = Image.new("L", (side, side), 128)
    draw = ImageDraw.Draw(image)
    contrast, upright = random.uniform(8, 40), random.random() < 0.4
    for _ in range(int(10 ** random.uniform(1, 3.2))):
        angles: NDArray = np.sort(random.uniform(0, 2 * np.pi, random.integers(3, 12)))
        if upright:
            angles = np.pi / 4 * np.arange(1, 8, 2)
        corners = np.cos(angles) + 1j * np.sin(angles) * random.random() ** 2
        turn = np.pi / 2 * random.integers(2) if upright else random.uniform(0, np.pi)
        corners *= min(12 / random.random() ** 0.7, side) * np.exp(1j * turn)
        corners += complex(*random.uniform(0, side, 2))
        draw.polygon(corners.view(float).tolist(), int(random.normal(128, contrast)))
    image = image.filter(ImageFilter.GaussianBlur(random.uniform(0, 2))).reduce(2)
    noise = random.normal(0, random.uniform(1, 3), (TILE, TILE))
    return (np.asarray(image) + noise).astype(np.float32)


def _window_covariance(cells: NDArray) -> NDArray:
    """Spread the autocorrelation of ``(h, w, c)`` cells over all pairs in a window."""
    height, width, depth = cells.shape
    spectra = fft.rfft2(cells, axes=(0, 1))
    products = spectra[..., None] * spectra[..., None, :].conj()
    lagged = fft.irfft2(products, (height, width), axes=(0, 1)) / (height * width)
    y, x = np.indices((CELLS, CELLS)).reshape(2, -1)
    blocks = lagged[y[:, None] - y, x[:, None] - x]
    return blocks.transpose(0, 2, 1, 3).reshape(CELLS**2 * depth, -1)
