"""A picture as a grid of cells, and what it shows before its background is known."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skviews._image.segmentation.contrast import distance, edges
from skviews._image.segmentation.filters import blur, dilate, halve
from skviews._image.segmentation.planes import Window, within

#: A picture of more pixels than this has cells of 2 x 2 pixels.
MAX_CELLS = 160**2
#: This many of the sharpest edges are taken to be the object's.
N_SHARPEST = 100


# Each threshold is a floor, plus multiples of the noise and of the object's sharpness.
#: The sharpness that halves a bond.
EDGE = (0.47, 1.28, 0.11)
#: The least slope of a shadow's fringe.
FRINGE = (2.41, 0.78, 0.09)
#: The least difference of level that is no accident.
TOLERANCE = (2.57, 1.86, 0.11)


@dataclass(frozen=True)
class Cells:
    """Smoothed colours on a grid, and the edges between them."""

    #: The side of a cell, in pixels.
    side: int
    #: ``(c, h, w)`` colours.
    colours: NDArray
    #: ``(2, h, w)`` ties to the cell below and to the right: 1, or 0 at a sharp edge.
    bonds: NDArray
    #: ``(h, w)``: 1 away from edges, and 0 within two cells of one.
    calm: NDArray
    #: ``(h, w)``: from 0 to 2, how far a calm cell lies on a soft slope.
    softness: NDArray
    #: The least difference of level that noise does not explain.
    tolerance: float

    @classmethod
    def of(cls, planes: NDArray) -> Self:
        """Survey a picture."""
        side = 2 if planes[0].size > MAX_CELLS else 1
        colours = halve(blur(planes)) if side == 2 else blur(planes)
        blurred = blur(blur(colours))
        sharpness, slope = edges(colours, blurred)
        scales = 1, _median_near_frame(distance(colours, blurred)), _sharpest(sharpness)
        edge, fringe, tolerance = np.dot([EDGE, FRINGE, TOLERANCE], scales).tolist()

        bonds = 1 / (1 + np.square(np.square(sharpness / edge)))
        calm = 1 - dilate(dilate(1 - bonds[0] * bonds[1]))
        steepness = np.sqrt(np.square(slope[0]) + np.square(slope[1])) / fringe
        softness = calm * (steepness - 1).clip(0, 2)
        return cls(
            side, colours, bonds, np.square(np.square(calm)), softness, tolerance
        )

    @property
    def on_edge(self) -> NDArray:
        """Mark the cells that have a sharp edge below or to the right."""
        return self.bonds[0] * self.bonds[1] < 0.5

    def within(self, window: Window) -> Self:
        """Keep the cells in a window."""
        return replace(
            self,
            colours=within(self.colours, window),
            bonds=within(self.bonds, window),
            calm=within(self.calm, window),
            softness=within(self.softness, window),
        )


def _median_near_frame(plane: NDArray) -> float:
    inset = min(2, min(plane.shape) // 24)
    lines = np.arange(inset, 2 * inset + 1)
    sides = plane[lines], plane[~lines], plane[:, lines], plane[:, ~lines]
    values = np.concatenate(sides, axis=None)
    return float(np.sort(values)[len(values) // 2])


def _sharpest(sharpness: NDArray) -> float:
    rank = min(N_SHARPEST, sharpness.size // 20)
    # Selection is slow among the many ties of a flat background, so they are left out.
    sharp = np.sort(sharpness[sharpness > sharpness.max() / 8])[-rank:]
    return float(sharp[0]) if len(sharp) else 0.0
