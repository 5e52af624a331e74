"""The compiled piecewise affine warp: where each pixel of a template comes from."""

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._image.triangles import pixel_range, row_span, top_down


@kernel
def trace_sources(
    cells: NDArray, sources: NDArray, triangles: NDArray, height: int, width: int
) -> tuple[NDArray, NDArray]:
    """Give the flat indices of the pixels that triangles cover, and their sources.

    Vertex j lies in the complex cell ``cells[j]`` and comes from ``sources[j]``, which
    is x', y', x'', y''. The result is ``(n,)`` indices and their ``(4, n)`` sources.
    A triangle that has folded over shows its back and is left out, and where triangles
    overlap the earliest shows.
    """
    owner = np.zeros(height * width, np.int32)
    maps = np.empty((len(triangles) + 1, 3, 4), np.float32)
    for t in range(len(triangles), 0, -1):
        i, j, k = triangles[t - 1, 0], triangles[t - 1, 1], triangles[t - 1, 2]
        a, b, c = cells[i], cells[j], cells[k]
        ab, ac = b - a, c - a
        area = ab.real * ac.imag - ab.imag * ac.real
        if not area > 1e-6:
            continue
        for axis in range(4):
            to_b = (sources[j, axis] - sources[i, axis]) / area
            to_c = (sources[k, axis] - sources[i, axis]) / area
            along_x = to_b * ac.imag - to_c * ab.imag
            along_y = to_c * ab.real - to_b * ac.real
            maps[t, 0, axis] = sources[i, axis] - along_x * a.real - along_y * a.imag
            maps[t, 1, axis], maps[t, 2, axis] = along_x, along_y
        top, middle, bottom = top_down(
            (a.real, a.imag), (b.real, b.imag), (c.real, c.imag)
        )
        first, last = pixel_range(top[1], bottom[1], height)
        for y in range(first, last):
            left, right = row_span(top, middle, bottom, y, width)
            for x in range(left, right):
                owner[np.uint64(y * width + x)] = t

    n = 0
    for pixel in range(len(owner)):
        n += owner[pixel] > 0
    pixels, found = np.empty(n, np.uint32), np.empty((4, n), np.float32)
    slot = np.uint64(0)
    for y in range(height):
        for x in range(width):
            shown = np.uint64(owner[np.uint64(y * width + x)])
            if shown:
                pixels[slot] = y * width + x
                for axis in range(4):
                    found[axis, slot] = (
                        maps[shown, 0, axis]
                        + maps[shown, 1, axis] * np.float32(x)
                        + maps[shown, 2, axis] * np.float32(y)
                    )
                slot += np.uint64(1)
    return pixels, found
