"""A photo as the backdrop of a display, and captions on it."""

import math
from typing import Any

from skviews._io.pictures import to_uint8
from skviews._io.sources import read_whole

#: A photo is drawn with about this many pixels along its longer side at most.
MAX_SIDE = 1600


def show_photo(ax: Any, photo: Any, name: str, corner: float) -> tuple[int, int]:
    """Draw a picture or path with its top-left at (corner, corner); give its shape."""
    pixels = read_whole(photo, name)
    height, width = pixels.shape[:2]
    step = math.ceil(max(height, width) / MAX_SIDE)
    extent = corner, corner + width, corner + height, corner
    shown = to_uint8(pixels[::step, ::step])
    ax.imshow(shown, cmap="gray", vmin=0, vmax=255, extent=extent)
    ax.set_autoscale_on(False)
    ax.set_axis_off()
    return height, width


def add_caption(ax: Any, x: float, y: float, text: str, colour: str) -> Any:
    """Write white text on a coloured patch at a point, on the side that has room."""
    across, up = (ax.transData + ax.transAxes.inverted()).transform((x, y))
    style = {
        "ha": "right" if across > 0.85 else "left",
        "va": "top" if up > 0.92 else "bottom",
        "bbox": {"color": colour, "pad": 1},
    }
    return ax.text(x, y, text, c="white", size="x-small", parse_math=False, **style)
