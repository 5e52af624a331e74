"""The separate objects on a plain table.

Uneven light and soft shadows change slowly, and an object has a sharp outline. So the
table is the widest area without sharp edges, and the objects are what it surrounds.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

#: A picture is reduced by a whole factor until it has no more pixels than this.
MAX_PIXELS = 400 * 300
#: An edge stands this many times above the table's grain, and at least as high as a
#: step of about eight grey levels. A table with coarser grain is not plain.
EDGE_TO_GRAIN, LEAST_EDGE, MOST_GRAIN = 4.0, 1.5, 2.5
#: A plain table shows over this share of the picture; a tray, of its own outline.
LEAST_TABLE = 0.25
#: Its convex hull, which takes in the objects, covers this share.
LEAST_EXTENT = 0.75
#: More regions than this are a pattern or clutter.
MAX_REGIONS = 300

SQUARE = np.ones((3, 3), np.uint8)
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class Region(NamedTuple):
    """A part of a picture that may be one object, or several that touch."""

    #: (x0, y0, x1, y1), whose pixels are ``picture[y0:y1, x0:x1]``.
    box: tuple[int, int, int, int]
    #: Bool, of the box's size. Holes are filled.
    mask: NDArray
    #: Whether it may be a tray or a card, whose contents follow it in the list. It may
    #: equally be a plain object with a label on it.
    holds_others: bool = False


def find_regions(pixels: NDArray, min_side: int = 16) -> list[Region]:
    """Find what lies on a plain table in ``(h, w, 1 or 3)`` uint8 pixels.

    Regions whose longer side is under `min_side` are left out. The list is empty if the
    picture is cluttered.
    """
    height, width = pixels.shape[:2]
    factor = math.ceil(math.sqrt(height * width / MAX_PIXELS))
    if min(height, width) < 8 * factor:
        return []
    whole_blocks = pixels[: height - height % factor, : width - width % factor]
    small = cv2.resize(whole_blocks, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
    edges = _sharp_edges(small)
    if edges is None:
        return []
    regions = _regions_within(np.ones_like(edges), edges, min_side / factor, depth=2)
    if len(regions) > MAX_REGIONS:
        return []
    return [_enlarged(region, factor) for region in regions]


def _sharp_edges(pixels: NDArray) -> NDArray | None:
    """Mark a band along each sharp edge; None if there is texture all over."""
    fine = cv2.GaussianBlur(pixels.astype(np.float32), (3, 3), 0)
    detail = np.atleast_3d(cv2.absdiff(fine, cv2.GaussianBlur(fine, (5, 5), 0)))
    detail = np.maximum.reduce(cv2.split(detail))
    # The difference of Gaussians is zero on the edge itself, between its two lobes.
    detail = cv2.morphologyEx(detail, cv2.MORPH_CLOSE, SQUARE)
    grain = np.quantile(detail[::4, ::4], LEAST_TABLE)
    if grain > MOST_GRAIN:
        return None
    edges = detail > max(EDGE_TO_GRAIN * grain, LEAST_EDGE)
    return cv2.morphologyEx(edges.view(np.uint8), cv2.MORPH_CLOSE, DISC)


def _regions_within(
    area: NDArray, edges: NDArray, min_side: float, depth: int
) -> list[Region]:
    """Give what the area's table surrounds, and `depth` levels of what lies on that."""
    table = _table(area, edges)
    if table is None:
        return []
    outlines, nesting = cv2.findContours(table, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    extent = np.zeros_like(table)
    outer = outlines[int(np.argmax(nesting[0, :, 3] < 0))]
    cv2.fillConvexPoly(extent, cv2.convexHull(outer), 1)
    if cv2.countNonZero(extent) < LEAST_EXTENT * cv2.countNonZero(area):
        return []
    # The band of an edge reaches two pixels beyond the object.
    objects = cv2.erode(extent & area & ~table, DISC)
    outlines, _ = cv2.findContours(objects, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    regions = []
    for outline in sorted(outlines, key=cv2.contourArea, reverse=True):
        x, y, width, height = cv2.boundingRect(outline)
        if max(width, height) < min_side or min(width, height) < 2:
            continue
        mask = np.zeros((height, width), np.uint8)
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        if not cv2.erode(mask, SQUARE, borderValue=0).any():
            continue  # A line, such as the table's edge.
        contents = []
        if depth:
            inner_edges = edges[y : y + height, x : x + width]
            least = max(min_side, max(width, height) / 20)
            contents = _regions_within(mask, inner_edges, least, depth - 1)
        box = x, y, x + width, y + height
        regions.append(Region(box, mask.view(bool), bool(contents)))
        regions += [_moved(each, x, y) for each in contents]
    return regions


def _table(area: NDArray, edges: NDArray) -> NDArray | None:
    """Mark the widest smooth part of an area; None if it is too small for a table."""
    smooth = area & ~edges
    _, labels, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    _, _, widths, heights, sizes = stats[1:].T
    spans = widths * heights * (sizes >= LEAST_TABLE * cv2.countNonZero(area))
    if not spans.any():
        return None
    return (labels == 1 + spans.argmax()).view(np.uint8)


def _moved(region: Region, x: int, y: int) -> Region:
    x0, y0, x1, y1 = region.box
    return region._replace(box=(x0 + x, y0 + y, x1 + x, y1 + y))


def _enlarged(region: Region, factor: int) -> Region:
    x0, y0, x1, y1 = (factor * each for each in region.box)
    mask = cv2.resize(255 * region.mask.view(np.uint8), (x1 - x0, y1 - y0)) > 127
    return region._replace(box=(x0, y0, x1, y1), mask=mask)
