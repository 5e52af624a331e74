"""What speaks for each cell being foreground; negative for background."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._image.segmentation.cells import Cells
from skviews._image.segmentation.contrast import ONE, ZERO, Contrast
from skviews._image.segmentation.filters import dilate
from skviews._image.segmentation.weights import Weights

#: Beyond the frame lies background, but loosely bound: the frame may cut the object.
FRAME_BOND = 0.4


def weigh(
    cells: Cells, contrast: Contrast, tinted: NDArray, weights: Weights
) -> NDArray:
    """Sum the cues, given each cell's tint as a multiple of its tolerance."""
    tinted = tinted / (1 + weights.spill * dilate(tinted))
    tolerance, distance = np.float32(cells.tolerance), contrast.distance.ravel()
    lighter, level = contrast.lighter.ravel(), contrast.background_level.ravel()
    evidence = _colour_evidence(lighter, level, tinted.ravel(), tolerance, weights)
    for bonds, stride in zip(cells.bonds, (tinted.shape[1], 1), strict=True):
        _add_edge_evidence(
            evidence, distance, bonds.ravel(), stride, tolerance, weights
        )
    evidence = evidence.reshape(tinted.shape) - weights.soft * cells.softness

    evidence[:: evidence.shape[0] - 1] -= FRAME_BOND
    evidence[:, :: evidence.shape[1] - 1] -= FRAME_BOND
    return evidence


@kernel
def _colour_evidence(
    lighter: NDArray, level: NDArray, tinted: NDArray, tolerance: np.float32, w: Weights
) -> NDArray:
    evidence = np.empty(len(lighter), np.float32)
    for i in range(len(lighter)):
        seen = level[i] + lighter[i]
        beyond = max(w.darkest * level[i] - seen, seen - w.lightest * level[i])
        foreign = max(tinted[i], beyond / (tolerance + np.float32(0.1) * level[i]))
        unlike = max(foreign, abs(lighter[i]) / (tolerance + w.drift * level[i]))
        doubtful = w.darker if lighter[i] < 0 else w.lighter
        evidence[i] = (
            w.foreign * min(max(foreign - ONE, ZERO), np.float32(3))
            + doubtful * min(max(unlike - ONE, ZERO) / w.ramp, ONE)
            - w.match * max(ONE - unlike, ZERO)
        )
    return evidence


@kernel
def _add_edge_evidence(
    evidence: NDArray,
    distance: NDArray,
    bonds: NDArray,
    stride: int,
    tolerance: np.float32,
    w: Weights,
) -> None:
    n = len(evidence) - stride
    next_distance, next_evidence = distance[stride:], evidence[stride:]
    rise = np.empty(n, np.float32)
    for i in range(n):
        here, there = distance[i], next_distance[i]
        rise[i] = (ONE - bonds[i]) * (there - here) / (there + here + tolerance)
        evidence[i] -= rise[i] * (w.outer_side if rise[i] > 0 else w.inner_side)
    for i in range(n):
        next_evidence[i] += rise[i] * (w.inner_side if rise[i] > 0 else w.outer_side)
