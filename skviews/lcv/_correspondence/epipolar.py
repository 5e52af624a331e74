"""The epipolar geometry of two views under scaled orthography.

A similarity rectifies each view, so that a point of the object lies at u' + iv in the
first and u'' + iv in the second. Halfway between them lies (u' + u'') / 2 + iv, and
the disparity (u'' - u') / 2 measures depth.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._images.grid import Grid
from skviews.lcv._images.pyramid import Views, bounding_box

#: The most by which one basis view may be larger than the other.
MAX_ZOOM = 2.5
#: The cells of ground around the object on a grid.
MARGIN = 3


@dataclass(frozen=True, eq=False)
class Rectification:
    """Maps a rectified point w to ``axes[i] * w + origins[i]`` in view i."""

    axes: NDArray
    origins: NDArray

    @classmethod
    def from_silhouettes(cls, views: Views, angles: NDArray) -> Self:
        """Align the outermost epipolar lines, at `angles`, that touch the object."""
        turns = np.exp(1j * angles)
        heights, origins = [], []
        for view, turn in zip(views, turns, strict=True):
            rows = (view.rim / turn).imag
            low, high = rows.min(), rows.max()
            heights.append(high - low + 1)
            origins.append(turn * complex((view.centre / turn).real, (low + high) / 2))
        return cls(_zoomed(turns, heights[1] / heights[0]), np.array(origins))

    @classmethod
    def from_landmarks(
        cls, landmarks: NDArray, angles: NDArray, *, known: bool
    ) -> Self:
        """Fit ``(2, k)`` points by total least squares.

        The `angles` are kept if they are `known`, since perspective biases the fit.
        Otherwise they settle only what the points leave open, as a flat object does.
        """
        origins = landmarks.mean(axis=1)
        turns = np.exp(1j * angles)
        first, second = (landmarks - origins[:, None]) / turns[:, None]
        points = np.stack([first.real, first.imag, second.real, second.imag])
        scatter = points @ points.T
        doubt = max(
            np.linalg.eigvalsh(scatter)[0], (1e4 if known else 1e-12) * scatter.trace()
        )
        normal = np.linalg.eigh(scatter + np.diag([doubt, 0, doubt, 0]))[1][:, 0]
        normal *= math.copysign(1, normal[1])
        along = np.array([normal[1] - 1j * normal[0], 1j * normal[2] - normal[3]])
        zoom = (abs(along[0]) + 1e-9) / (abs(along[1]) + 1e-9)
        return cls(_zoomed(turns * np.exp(1j * np.angle(along)), zoom), origins)

    def grid(self, views: Views, cells: int) -> Grid:
        """Cover both rectified silhouettes and a margin, in `cells` on the longer side.

        Its sides are multiples of eight cells, which the processor takes at once.
        """
        frames = zip(views, self.axes, self.origins, strict=True)
        rims = [(view.rim - origin) / axis for view, axis, origin in frames]
        middle, size = bounding_box(np.concatenate(rims))
        step = float(max(size.real, size.imag)) / (cells - 2 * MARGIN)
        height, width = (
            8 * math.ceil((side / step + 2 * MARGIN) / 8 - 1e-9)
            for side in (size.imag, size.real)
        )
        return Grid(
            middle - step * complex(width - 1, height - 1) / 2, step, (height, width)
        )

    def to_views(self, halfway: NDArray, disparity: NDArray | float = 0.0) -> NDArray:
        """Give the ``(2, ...)`` places in the views of points with this disparity."""
        (first, second), origins = self.axes, self.origins
        return np.stack(
            [
                first * (halfway - disparity) + origins[0],
                second * (halfway + disparity) + origins[1],
            ]
        )

    def to_halfway(self, landmarks: NDArray) -> tuple[NDArray, NDArray]:
        """Give the halfway place and complex disparity of ``(2, k)`` points."""
        first, second = (landmarks - self.origins[:, None]) / self.axes[:, None]
        return (first + second) / 2, (second - first) / 2

    @cached_property
    def matrix(self) -> NDArray:
        """Turns (1, x', y', x'', y'') into (1, u', v', u'', v'')."""
        matrix = np.eye(5)
        for row, axis, origin in zip((1, 3), self.axes, self.origins, strict=True):
            images = np.array([-origin, 1, 1j]) / axis
            matrix[row : row + 2, [0, row, row + 1]] = images.real, images.imag
        return matrix

    @cached_property
    def inverse(self) -> NDArray:
        """Rectifies coefficients: ``(c @ inverse) @ (1, u', v', u'', v'')``."""
        return np.linalg.inv(self.matrix)

    def similarity_at(self, fraction: NDArray | float) -> tuple[NDArray, NDArray]:
        """Interpolate the axis and the origin, `fraction` of the way to view two."""
        (first, second), origins = self.axes, self.origins
        axis = first * np.exp(fraction * np.log(second / first))
        return axis, origins[0] + fraction * (origins[1] - origins[0])


def _zoomed(turns: NDArray, zoom: float) -> NDArray:
    root = math.sqrt(min(max(zoom, 1 / MAX_ZOOM), MAX_ZOOM))
    return turns * (1 / root, root)
