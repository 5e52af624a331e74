"""The separate objects on a plain table.

Uneven light and soft shadows change slowly, and an object has a sharp outline. So the
table is the widest area without sharp edges, and the objects are what it surrounds.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._image.matting import SQUARE
from skviews._image.resampling import shrink

#: A picture is reduced by a whole factor until it has no more pixels than this.
MAX_PIXELS = 400 * 300
#: An edge stands this many times above the table's grain, and at least as high as a
#: step of about eight grey levels. A table with coarser grain is not plain.
EDGE_TO_GRAIN, LEAST_EDGE, MOST_GRAIN = 4.0, 1.5, 2.5
#: A plain table shows over this share of the picture; a tray, of its own area.
LEAST_TABLE = 0.25
#: The table's convex hull covers this share, and a tray shows along this share of its
#: own outline.
LEAST_EXTENT = 0.75
#: More regions than this are a pattern or clutter.
MAX_REGIONS = 300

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
    edges = _sharp_edges(shrink(whole_blocks, factor))
    if edges is None or (table := _table(edges)) is None:
        return []
    regions = [
        each
        for region in _objects_on(*table)
        for each in _with_contents(region, edges, min_side / factor)
    ]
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


def _objects_on(table: NDArray, area: NDArray) -> Iterator[Region]:
    """Yield the parts of an area that its table surrounds, the largest first."""
    # The band of an edge reaches two pixels beyond the object.
    solid = cv2.erode(area & ~table, DISC)
    cv2.drawContours(solid, _outlines(solid), -1, 1, cv2.FILLED)
    # What is left of a lone edge, such as the table's own, is a thin line.
    solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, SQUARE)
    for outline in sorted(_outlines(solid), key=cv2.contourArea, reverse=True):
        x, y, width, height = cv2.boundingRect(outline)
        mask = np.zeros((height, width), np.uint8)
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED, offset=(-x, -y))
        yield Region((x, y, x + width, y + height), mask.view(bool))


def _with_contents(
    region: Region, edges: NDArray, min_side: float, depth: int = 2
) -> list[Region]:
    """Give a region that is large enough, and `depth` levels of what lies on it."""
    x0, y0, x1, y1 = region.box
    if max(x1 - x0, y1 - y0) < min_side:
        return []
    area = cv2.erode(region.mask.view(np.uint8), DISC, iterations=2, borderValue=0)
    table = _tray(area, edges[y0:y1, x0:x1]) if depth else None
    least = max(min_side, max(area.shape) / 20)
    contents = [
        each
        for inner in ([] if table is None else _objects_on(table, area))
        for each in _with_contents(_moved(inner, x0, y0), edges, least, depth - 1)
    ]
    return [region._replace(holds_others=bool(contents)), *contents]


def _table(edges: NDArray) -> tuple[NDArray, NDArray] | None:
    """Mark the widest smooth area and its convex hull; None if it is too small."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - edges, connectivity=4)
    _, _, widths, heights, sizes = stats[1:].T
    spans = widths * heights * (sizes >= LEAST_TABLE * edges.size)
    if not spans.any():
        return None
    table = (labels == 1 + spans.argmax()).view(np.uint8)
    hull = cv2.fillConvexPoly(0 * table, cv2.convexHull(_outlines(table)[0]), 1)
    return (table, hull) if cv2.countNonZero(hull) >= LEAST_EXTENT * hull.size else None


def _tray(area: NDArray, edges: NDArray) -> NDArray | None:
    """Mark the smooth parts that line an area's outline; None if too little is so."""
    n, labels = cv2.connectedComponents(area & ~edges, connectivity=4)
    along = labels[area > cv2.erode(area, SQUARE, borderValue=0)]
    if np.count_nonzero(along) <= LEAST_EXTENT * len(along):
        return None
    is_lining = np.bincount(along[along > 0], minlength=n) > len(along) / 10
    tray = is_lining.view(np.uint8).take(labels)
    is_wide = cv2.countNonZero(tray) >= LEAST_TABLE * cv2.countNonZero(area)
    return tray if is_wide else None


def _outlines(mask: NDArray) -> Sequence[NDArray]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _moved(region: Region, x: int, y: int) -> Region:
    x0, y0, x1, y1 = region.box
    return region._replace(box=(x0 + x, y0 + y, x1 + x, y1 + y))


def _enlarged(region: Region, factor: int) -> Region:
    x0, y0, x1, y1 = (factor * each for each in region.box)
    mask = cv2.resize(255 * region.mask.view(np.uint8), (x1 - x0, y1 - y0)) > 127
    return region._replace(box=(x0, y0, x1, y1), mask=mask)
