"""From the histograms of small cells to those of bands, rings and a coarse grid."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._core.compiled import kernel, read_only
from skviews.features import _histograms as h
from skviews.features._responses import measure

F = np.float32

BANDS, RINGS, GRID = 8, 5, 8
#: The grid keeps only the first histograms: area, edge, internal edge and outline.
LAYOUT = h.WEAK[0]
POOLED = (BANDS + RINGS) * h.N_CHANNELS
PALETTE = POOLED + GRID * GRID * LAYOUT
N_COLUMNS = PALETTE + h.LIGHTS + h.SATURATIONS * h.HUES


def describe(
    images: NDArray, masks: NDArray, rolls: ArrayLike, colour: bool
) -> NDArray:
    """Give ``(n, rolls, N_COLUMNS)`` square roots of the histograms of crops.

    `rolls` is one list for all crops, or one for each.
    """
    rolls = np.broadcast_to(rolls, (len(images), np.shape(rolls)[-1]))
    out = np.empty((*rolls.shape, N_COLUMNS), F)
    crops = zip(read_only(images), read_only(masks), rolls, out, strict=True)
    for image, mask, own_rolls, rows in crops:
        measures = measure(image, mask)
        rows[:, PALETTE:] = h.palette(measures, colour)
        for roll, row in zip(own_rolls, rows, strict=True):
            _pool(h.cell_histograms(measures, len(mask), float(roll), colour), row)
    return np.sqrt(np.maximum(out, 0, out=out), out=out)


def column_blocks() -> dict[tuple[str, str], NDArray]:
    """Map each (pooling, histogram) to its columns."""
    columns = np.arange(N_COLUMNS)
    regions, grid, palette = np.split(columns, [POOLED, PALETTE])
    bands, rings = np.split(regions.reshape(BANDS + RINGS, -1), [BANDS])
    poolings = {"bands": bands, "rings": rings, "grid": grid.reshape(-1, LAYOUT)}
    ends = np.cumsum(list(h.BINS.values()))
    blocks = {
        (pooling, name): part.ravel()
        for pooling, table in poolings.items()
        for name, part in zip(h.BINS, np.split(table, ends, axis=1), strict=False)
        if part.size
    }
    light, colour = np.split(palette, [h.LIGHTS])
    return blocks | {("whole", "light"): light, ("whole", "colour"): colour}


def flipped_columns() -> NDArray:
    """Give 8 orders of the columns, which flip the grid and leave the rest.

    They turn the crop counter-clockwise by 0 to 3 quarters, and then mirror those four.
    """

    def reordered(grid: NDArray, sign: int, turns: float) -> NDArray:
        """Give each direction's bin the count from `sign` times it, plus `turns`."""
        channels = np.arange(LAYOUT)
        for (first, n_bins), laps in (h.EDGE, 1), (h.INTERNAL, 2), (h.OUTLINE, 1):
            bins = sign * np.arange(n_bins) + round(turns * laps * n_bins)
            channels[first : first + n_bins] = first + bins % n_bins
        return grid[..., channels]

    grid = np.arange(POOLED, PALETTE).reshape(GRID, GRID, LAYOUT)
    turned = [reordered(np.rot90(grid, k), 1, k / 4) for k in range(4)]
    mirrored = [reordered(each[:, ::-1], -1, 1 / 2) for each in turned]
    orders = np.tile(np.arange(N_COLUMNS), (8, 1))
    orders[:, POOLED:PALETTE] = np.reshape(turned + mirrored, (8, -1))
    return orders


@kernel
def _pool(counts: NDArray, row: NDArray) -> None:
    """Write the bands, rings and grid to `row`.

    The regions follow the object's own centroid and spread. A turn about
    the vertical keeps each point near its band, and a roll keeps it in its ring.
    """
    in_row, in_column = np.zeros(h.CELLS, F), np.zeros(h.CELLS, F)
    for y in range(h.CELLS):
        for x in range(h.CELLS):
            alpha = counts[y, x, 0] + counts[y, x, 1] + F(1e-6)
            in_row[y] += alpha
            in_column[x] += alpha
    area, down, tall = _moments(in_row)
    _, across, wide = _moments(in_column)
    height, radius = 2 * np.sqrt(tall), 2.4 * np.sqrt((tall + wide) / 2)
    bands = _tents(down, height, BANDS)
    rows, columns = _tents(down, radius, GRID), _tents(across, radius, GRID)

    weights = np.empty((BANDS + RINGS, h.CELLS * h.CELLS), F)
    rings = F((RINGS - 1.5) / radius)
    for y in range(h.CELLS):
        for k in range(BANDS):
            band, weight = weights[k, y * h.CELLS :], bands[k, y] * F(height / area)
            for x in range(h.CELLS):
                band[x] = weight
        for k in range(RINGS):
            ring = weights[BANDS + k, y * h.CELLS :]
            for x in range(h.CELLS):
                reach = np.sqrt(across[x] * across[x] + down[y] * down[y]) * rings
                ring[x] = max(F(0), F(1) - abs(reach - F(k))) * F(1 / area)
    regions = row[:POOLED].reshape(BANDS + RINGS, h.N_CHANNELS)
    np.dot(weights, counts.reshape(-1, h.N_CHANNELS), regions)

    stripes = np.dot(rows, counts.reshape(h.CELLS, -1))
    for y in range(GRID):
        for x in range(GRID):
            cell = row[POOLED + (y * GRID + x) * LAYOUT :]
            for c in range(LAYOUT):
                cell[c] = 0
            for k in range(h.CELLS):
                if columns[x, k] > 0:
                    source = stripes[y, k * h.N_CHANNELS :]
                    for c in range(LAYOUT):
                        cell[c] += columns[x, k] * source[c]


@kernel
def _moments(masses: NDArray) -> tuple[float, NDArray, float]:
    """Give the total mass, each place's offset from the centroid, and the variance."""
    total, centre, variance = 0.0, 0.0, 0.1
    for i in range(len(masses)):
        total += masses[i]
        centre += masses[i] * i
    offsets = np.empty(len(masses), F)
    for i in range(len(masses)):
        offsets[i] = i - centre / total
        variance += masses[i] / total * offsets[i] * offsets[i]
    return total, offsets, variance


@kernel
def _tents(places: NDArray, extent: float, count: int) -> NDArray:
    """Spread `count` overlapping weighted means from `-extent` to `extent`."""
    weights = np.empty((count, len(places)), F)
    reach = max(2 * extent / count, 1.0)
    for k in range(count):
        middle = extent * ((2 * k + 1) / count - 1)
        for i in range(len(places)):
            weights[k, i] = max(0.0, 1 - abs(places[i] - middle) / reach) / reach
    return weights
