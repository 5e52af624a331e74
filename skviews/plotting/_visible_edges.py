"""The silhouettes and internal edges that show of meshes in a scene, as lines.

They are found between the pixels of a rendering, which asks nothing of a mesh's
topology: its parts may overlap, or share no vertices.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from skviews._rendering.depth import facing_normals, render_depth_and_faces
from skviews.geometry import Camera

#: Each mesh is rendered with this many pixels along its longer side.
RESOLUTION = 500
#: Faces meet in an edge if the cosine between their normals is below this...
SHARP = math.cos(math.radians(40))
#: ...or if each lies this many pixels' widths off the other's plane.
STEP = 3.0


def visible_edges(
    points: Sequence[NDArray],
    faces: Sequence[NDArray],
    camera: Camera,
    shape: tuple[int, int],
) -> Iterator[NDArray]:
    """Yield each mesh's ``(k, 2, 2)`` segments, in pixels. The meshes hide each other.

    `points` holds their vertices in the camera's frame.
    """
    if not points:
        return
    starts = np.cumsum([0, *map(len, points[:-1])])
    all_points = np.vstack(points)
    all_faces = np.vstack(
        [own + start for own, start in zip(faces, starts, strict=True)]
    )
    # The last entry serves the background, whose face is -1.
    owners = np.append(np.repeat(range(len(faces)), list(map(len, faces))), -1)
    normals = facing_normals(all_points, all_faces)
    for index, own_points in enumerate(points):
        low, high = _window(camera.project(own_points), shape)
        if (high <= low).any():
            yield np.empty((0, 2, 2))
            continue
        zoom = RESOLUTION / (high - low).max()
        to_window = np.diag([zoom, zoom, 1])
        to_window[:2, 2] = -zoom * low
        close_up = Camera(to_window @ camera.matrix, camera.distortion)
        width, height = np.ceil((high - low) * zoom).astype(int) + 1
        depth, face = render_depth_and_faces(
            all_points, all_faces, close_up, (height, width)
        )
        segments = _between_pixels(
            close_up, depth, normals[face], owners[face] == index
        )
        yield low + segments / zoom


def _window(pixels: NDArray, shape: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """Give the corners of the box round projected vertices, within the picture."""
    first, last = np.full(2, -0.5), np.array(shape[::-1]) - 0.5
    if np.isnan(pixels).any():  # Faces that cross the camera's plane reach anywhere.
        return first, last
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    margin = 0.05 * (high - low).max()
    return np.maximum(low - margin, first), np.minimum(high + margin, last)


def _between_pixels(
    camera: Camera, depth: NDArray, normals: NDArray, is_own: NDArray
) -> NDArray:
    """Give the sides of pixels along which one mesh has an edge."""
    pixels = np.moveaxis(np.indices(depth.shape)[::-1], 0, -1)
    points = (
        np.dstack([camera.normalize(pixels), np.ones(depth.shape)]) * depth[..., None]
    )
    far = np.where(depth > 0, depth, np.inf)
    segments = []
    for a, b, along in (
        (np.s_[:, :-1], np.s_[:, 1:], [0, 0.5]),
        (np.s_[:-1], np.s_[1:], [0.5, 0]),
    ):
        gap = points[a] - points[b]
        step = np.minimum(*(abs(np.vecdot(gap, normals[side])) for side in (a, b)))
        is_step = step > STEP * depth[a] / camera.matrix[0, 0]
        is_sharp = np.vecdot(normals[a], normals[b]) < SHARP
        is_nearer = np.where(far[a] < far[b], is_own[a], is_own[b])
        is_edge = is_nearer & ((is_own[a] != is_own[b]) | is_sharp | is_step)
        middles = (pixels[a][is_edge] + pixels[b][is_edge]) / 2
        segments.append(np.stack([middles - along, middles + along], axis=1))
    return np.vstack(segments)
