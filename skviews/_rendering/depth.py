"""A mesh's depth, normals and visible faces, through any `Camera`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews._rendering.lens import pinhole_frame
from skviews._rendering.rasterizer import rasterize
from skviews.geometry import Camera, transform_points


def render_depth_and_normals(
    vertices: ArrayLike,
    faces: ArrayLike,
    pose: ArrayLike,
    camera: Camera,
    shape: tuple[int, int],
) -> tuple[NDArray, NDArray]:
    """Give ``(h, w)`` depth and ``(h, w, 3)`` normals, float32 and 0 on the background.

    Depth is z in the mesh's units. Normals are in the camera's frame, and face it.
    """
    points = transform_points(pose, vertices)
    depth, face_index = render_depth_and_faces(points, faces, camera, shape)
    return depth, facing_normals(points, faces)[face_index]


def facing_normals(points: NDArray, faces: ArrayLike) -> NDArray:
    """Give each face's unit normal towards the camera, then 0 for the face -1."""
    a, b, c = points[np.asarray(faces).T]
    normals = np.cross(b - a, c - a)
    lengths = np.copysign(np.linalg.norm(normals, axis=1), -np.vecdot(normals, a))
    normals /= np.where(lengths != 0, lengths, 1)[:, None]
    return np.vstack([normals, np.zeros(3)], dtype=np.float32)


def render_depth_and_faces(
    points: ArrayLike, faces: ArrayLike, camera: Camera, shape: tuple[int, int]
) -> tuple[NDArray, NDArray]:
    """Give each pixel's depth and face, or 0 and -1, for points in the camera's frame.

    Through a distorting lens, both are taken a fraction of a pixel from the centre.
    """
    frame = pinhole_frame(camera, shape)
    inverse, face_index = np.empty(frame.shape, "f4"), np.empty(frame.shape, "i4")
    corners = np.array(points, np.float32, order="C")
    triangles = np.array(faces, np.int32, order="C")
    rasterize(corners, triangles, *frame.camera.intrinsics, inverse, face_index)
    inverse, face_index = frame.sample(inverse, 0), frame.sample(face_index, -1)
    return np.divide(1, inverse, out=inverse, where=face_index >= 0), face_index
