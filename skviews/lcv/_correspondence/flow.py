"""A dense correspondence: where each point halfway between two views lies in both."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skviews.lcv._correspondence.epipolar import Rectification
from skviews.lcv._images.grid import Grid, Raster, blur
from skviews.lcv._images.pyramid import Views


@dataclass(frozen=True, eq=False)
class Flow:
    """For each view, a raster of the x and y that the halfway cells map to."""

    views: Views
    rectification: Rectification
    maps: tuple[Raster, ...]

    @classmethod
    def of(
        cls,
        views: Views,
        rectification: Rectification,
        grid: Grid,
        disparity: NDArray | float,
    ) -> Self:
        """Give the flow with this disparity in each cell of a grid."""
        places = rectification.to_views(grid.points(), disparity)
        planes = np.stack([places.real, places.imag], axis=1, dtype=np.float32)
        return cls(views, rectification, tuple(Raster(xy, grid) for xy in planes))

    @property
    def grid(self) -> Grid:
        return self.maps[0].grid

    def places(self, points: NDArray) -> NDArray:
        """Give the ``(2, k)`` complex places of k halfway points in the views."""
        return np.array([(1, 1j) @ xy.at(points) for xy in self.maps])

    def shifted(self, grid: Grid, disparity: NDArray) -> Self:
        """Add a further disparity, given on a grid that becomes the flow's own."""
        points = grid.points()
        first, second = self.maps
        planes = first.at(points - disparity), second.at(points + disparity)
        return type(self)(
            self.views, self.rectification, tuple(Raster(xy, grid) for xy in planes)
        )

    def warp(self, spacing: float, points: NDArray | None = None) -> NDArray:
        """Give ``(2, c + 1, ...)``: both views at halfway points, or on the grid.

        The planes are the difference from the ground and then the coverage, with no
        more detail than points `spacing` apart can hold.
        """
        warped = []
        for view, xy, axis in zip(
            self.views, self.maps, self.rectification.axes, strict=True
        ):
            x, y = xy.planes if points is None else xy.at(points)
            planes = view.level_for(abs(axis) * spacing).sample(x.ravel(), y.ravel())
            planes[:-1] -= view.ground[:, None] * planes[-1]
            warped.append(planes.reshape(-1, *x.shape))
        return np.array(warped)

    def silhouette(self) -> NDArray:
        """Mark the cells at which either view shows the object."""
        return self.warp(1.5 * self.grid.step)[:, -1].sum(axis=0) > 0.02

    def bulged(self, half_angle: float) -> Self:
        """Add the disparity of a solid about as deep as each of its rows is wide."""
        inside = self.warp(self.grid.step)[:, -1].sum(axis=0) > 1
        left, right = _run_lengths(inside), _run_lengths(inside[:, ::-1])[:, ::-1]
        depth = blur(2 * left * right / np.maximum(left + right, 1), 0.75)
        return self.shifted(self.grid, -math.sin(half_angle) * self.grid.step * depth)


def _run_lengths(inside: NDArray) -> NDArray:
    """Count the marked cells that run from the left up to each cell."""
    columns = np.arange(inside.shape[1], dtype=np.float32)
    return columns - np.maximum.accumulate(np.where(inside, -1, columns), axis=1)
