"""A grid of small pictures, with room for text that is cut to fit."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from skviews._io.pictures import to_uint8

#: In inches: between two panels, and the height of a line of text.
GAP, LINE = 0.12, 0.16
FONT_SIZE = 8
#: The squares behind transparent pixels, on which white, grey and black all show.
SQUARES, N_SQUARES = np.array([[150, 185, 220], [175, 205, 235]], np.uint8), 12
#: A picture is drawn with about this many pixels along its longer side at most.
MAX_SIDE = 400


class PanelGrid:
    """Square places `side` inches wide, with lines of text above and below each."""

    def __init__(
        self, rows: int, columns: int, side: float, above: int, below: int
    ) -> None:
        self.side, self._below = side, below * LINE + GAP
        self._step = np.array([side + GAP, side + (above + below) * LINE + 2 * GAP])
        self._size = self._step * (columns, rows) + (GAP, 0)
        self.figure = plt.figure(figsize=tuple(self._size), layout="none")

    def add(self, row: int, column: int, image: NDArray, title: str, label: str) -> Any:
        """Draw a picture with a title above it and a label below, and give its axes."""
        left = GAP + column * self._step[0]
        bottom = self._size[1] - (row + 1) * self._step[1] + self._below
        place = np.array([left, bottom, self.side, self.side]) / np.tile(self._size, 2)
        ax = self.figure.add_axes(tuple(place), xticks=[], yticks=[], frame_on=False)
        ax.imshow(_opaque(image), cmap="gray", vmin=0, vmax=255)
        style: dict[str, Any] = {"fontsize": FONT_SIZE, "parse_math": False}
        ax.set_title(fit_to_width(title, self.side), pad=3, **style)
        ax.set_xlabel(fit_to_width(label, self.side), labelpad=2, color="0.35", **style)
        return ax


def _opaque(image: NDArray) -> NDArray:
    """Reduce a large picture, and lay a transparent one on a chequerboard."""
    step = -(-max(image.shape[:2]) // MAX_SIDE)
    pixels = to_uint8(image[::step, ::step])
    if pixels.shape[2:] != (4,):
        return pixels
    square = max(max(pixels.shape[:2]) // N_SQUARES, 1)
    board = SQUARES[(np.indices(pixels.shape[:2]) // square).sum(axis=0) % 2]
    alpha = pixels[..., 3:] / 255
    return np.rint(alpha * pixels[..., :3] + (1 - alpha) * board).astype(np.uint8)


def fit_to_width(text: str, inches: float) -> str:
    """Cut the middle out of each line that is too wide."""
    font, lines = FontProperties(size=FONT_SIZE), []
    for whole in text.split("\n"):
        line, kept = whole, len(whole)
        while (width := _inches(line, font)) > inches:
            kept = min(int(kept * inches / width), kept - 1)
            line = f"{whole[: kept // 2]}…{whole[len(whole) - (kept + 1) // 2 :]}"
        lines.append(line)
    return "\n".join(lines)


def _inches(line: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(line, font, False)[0] / 72
