"""Compiled dynamic programming for stereo, on ``(steps, disparities, lanes)`` costs.

The lanes are independent and lie side by side in memory, so the loops vectorise.
"""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel


@kernel
def matching_costs(first: NDArray, second: NDArray, reach: int) -> NDArray:
    """Compare ``(features, half columns, rows)`` views, symmetrically about halfway.

    Entry (x, d, y) sets half column 2x + 2 reach - d of the first view against half
    column 2x + d of the second.
    """
    features, half_columns, rows = first.shape
    columns = (half_columns - 2 * reach + 1) // 2
    costs = np.zeros((columns, 2 * reach + 1, rows), np.float32)
    for x in range(columns):
        for d in range(2 * reach + 1):
            left, right = np.uint64(2 * x + 2 * reach - d), np.uint64(2 * x + d)
            for f in range(features):
                for y in range(rows):
                    costs[x, d, y] += abs(first[f, left, y] - second[f, right, y])
    return costs


@kernel
def add_path_costs(
    costs: NDArray, penalties: NDArray, backwards: bool, total: NDArray
) -> NDArray:
    """Add to `total` the cost of the cheapest path that arrives at each entry.

    A path pays `penalties` to change its disparity by one, by two, and by more. Return
    the cost of the cheapest whole path in each lane.
    """
    steps, disparities, lanes = costs.shape
    by_one, by_two, by_more = penalties[0], penalties[1], penalties[2]
    paths = np.zeros((disparities + 4, lanes), np.float32)
    arrivals = np.empty((disparities, lanes), np.float32)
    least, whole = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    for lane in range(lanes):
        paths[0, lane] = paths[1, lane] = paths[-2, lane] = paths[-1, lane] = np.inf
    for count in range(steps):
        step = np.uint64(steps - 1 - count if backwards else count)
        for d in range(disparities):
            for lane in range(lanes):
                one = min(paths[d + 1, lane], paths[d + 3, lane]) + by_one
                two = min(paths[d, lane], paths[d + 4, lane]) + by_two
                best = min(min(paths[d + 2, lane], one), two) - least[lane]
                arrivals[d, lane] = min(best, by_more)
        for lane in range(lanes):
            least[lane] = np.inf
        for d in range(disparities):
            for lane in range(lanes):
                total[step, d, lane] += arrivals[d, lane]
                paths[d + 2, lane] = arrivals[d, lane] + costs[step, d, lane]
            for lane in range(lanes):
                least[lane] = min(least[lane], paths[d + 2, lane])
        for lane in range(lanes):
            whole[lane] += least[lane]
    return whole
