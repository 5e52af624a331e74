"""The close look: stored views laid over the query, edge on edge."""

import numpy as np
from numpy.typing import NDArray

from skviews.recognizer._any_roll.drawing import square_map

#: The cells across the maps on which a view is moved into place, one step on each.
STEPS = (32, 48)
#: The cells across the map on which it is then compared.
CELLS = 64
#: The share of the mean curvature that holds each step back.
DAMPING = 0.01


class Overlay:
    """A query's edges, to which others are fitted by an affine map.

    The steps are inverse compositional Gauss-Newton, so that one Jacobian, the
    query's, serves every view.
    """

    def __init__(self, edges: NDArray, frame: NDArray) -> None:
        self.maps = {n: square_map(edges, frame, n) for n in {*STEPS, CELLS}}
        self.solvers = {n: _solver(edges, frame, n) for n in set(STEPS)}
        self.norm = np.linalg.norm(self.maps[CELLS]) + np.float32(1)

    def offset(self, edges: NDArray, affine: NDArray) -> NDArray:
        """Improve `affine`, and give what then parts `edges` from the query's."""
        for cells in STEPS:
            gap = square_map(edges, affine, cells) - self.maps[cells]
            affine = _nudged(affine, -(self.solvers[cells] @ gap).reshape(2, 3))
        return (square_map(edges, affine, CELLS) - self.maps[CELLS]) / self.norm


def _nudged(affine: NDArray, change: NDArray) -> NDArray:
    """Follow a 2 x 3 affine map by the identity plus `change`."""
    moved = affine + change[:, :2] @ affine
    moved[:, 2] += change[:, 2]
    return moved


def _solver(edges: NDArray, frame: NDArray, cells: int) -> NDArray:
    """Give the matrix that turns a change in the map into the nudge that makes it."""
    step = 1 / cells
    jacobian = np.array(
        [
            square_map(edges, _nudged(frame, change), cells)
            - square_map(edges, _nudged(frame, -change), cells)
            for change in step * np.eye(6).reshape(6, 2, 3)
        ]
    ) / np.float32(2 * step)
    normal = jacobian @ jacobian.T
    normal += (DAMPING * normal.trace() / 6 + 1) * np.eye(6)
    return np.linalg.inv(normal) @ jacobian
