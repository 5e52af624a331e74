"""Render and compare: a network looks at a synthetic view beside the scene's pixels.

For each cell of the view it tells where that surface really lies, how surely, whether
it is hidden, and whether the view is of the right object at all.
``training/comparison.py`` learns its weights.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skviews._core.compiled import kernel
from skviews._rendering import edges as columns
from skviews.detection.clutter import cues, views
from skviews.detection.clutter.views import CELL
from skviews.detection.unet import UNet

F = np.float32

#: For each cell: the flow from view to photo, in cells; the upper triangle of the root
#: of its precision, with the diagonal as logs; and the log odds that the cell shows,
#: that the view is right, and that the cell is where it belongs.
FLOW, PRECISION, VISIBLE, RIGHT, IN_PLACE = slice(0, 2), slice(2, 5), 5, 6, 7
N_INPUTS = 7 + views.N_CHANNELS + cues.N_CHANNELS
NETWORK = UNet("comparison", N_INPUTS, (32, 48, 80, 112), CELL, 48, 8)
#: The sides of the windows that it learnt from, and the share that a view spans.
COARSE, FINE, FILL = 64, 96, 0.76


class Comparison(NamedTuple):
    """What the network makes of one view."""

    #: ``(h, w, 8)``.
    cells: NDArray
    #: ``(h, w)``: the share of each cell that the view covers.
    alpha: NDArray
    #: For each pixel: the window's `photo_channels`, and the colour posterior.
    photo: NDArray
    posterior: NDArray

    def shown(self) -> NDArray:
        """Give the share of each cell in which the view shows."""
        return self.alpha * expit(self.cells[..., VISIBLE])


def network_input(pixels: NDArray, view: NDArray) -> NDArray:
    """Join a view and a window's uint8 RGBA, whose alpha is 0 outside the scene."""
    outside = 1 - pixels[..., 3:] * F(1 / 255)
    photo = views.photo_channels(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB))
    return np.concatenate(
        [photo, outside, view, cues.tracking_cues(photo, view)], axis=2
    )


def compare(pixels: NDArray, view: NDArray) -> Comparison:
    """Compare a window with a view of the same size."""
    alpha = views.cell_means(view[..., views.ALPHA].copy())
    x = network_input(pixels, view)
    return Comparison(
        NETWORK(x), alpha, x[..., :6], x[..., cues.POSTERIOR - cues.N_CHANNELS]
    )


@kernel
def flow_constraints(
    cells: NDArray, alpha: NDArray, points: NDArray
) -> tuple[NDArray, NDArray]:
    """Give each cell's flow as two weighted offsets, for `gauss_newton_step`."""
    rows = np.zeros((2 * alpha.size, columns.N_COLUMNS))
    found, n, total = np.zeros((len(rows), 2)), 0, 1e-9
    for y in range(alpha.shape[0]):
        for x in range(alpha.shape[1]):
            if alpha[y, x] == 0:
                continue
            cell = cells[y, x]
            for u, v in ((np.exp(cell[2]), cell[4]), (F(0), np.exp(cell[3]))):
                length = np.hypot(u, v)
                rows[n, columns.NORMAL_X] = u / length
                rows[n, columns.NORMAL_Y] = v / length
                rows[n, columns.WEIGHT] = min(2 * alpha[y, x], 1)
                for k in range(3):
                    rows[n, columns.POINT + k] = points[y, x, k]
                found[n, 0] = CELL * (u * cell[0] + v * cell[1]) / length
                found[n, 1] = length**2
                n, total = n + 1, total + length**2
    for i in range(n):
        found[i, 1] *= n / total
    return rows[:n], found[:n]
