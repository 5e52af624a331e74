"""A mesh as compiled loops take it, and one picture of it as arrays of faces."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import kernel
from skviews._rendering.rasterizer import rasterize

F = np.float32
#: The face index of a pixel that shows no face.
BACKGROUND = -1


class Shape(NamedTuple):
    """Two-sided triangles that just fit in the unit sphere."""

    #: ``(v, 3)`` float32.
    vertices: NDArray
    #: ``(f, 3)`` int32.
    faces: NDArray
    #: ``(f, 3)`` float32, of unit length.
    normals: NDArray
    #: ``(f, 3)`` float32 sRGB in 0..1; white for a mesh with no colours of its own.
    colors: NDArray


class Buffers(NamedTuple):
    """What a camera sees of a `Shape`."""

    #: ``(h, w)`` int32: the nearest face, or `BACKGROUND`.
    faces: NDArray
    #: ``(h, w)`` float32, 0 on the background.
    inverse_depth: NDArray
    #: ``(f, 4)`` float32: each face's normal in the camera's frame, turned towards
    #: the camera, and the inverse of its plane's signed distance.
    planes: NDArray


def make_shape(
    vertices: NDArray, faces: NDArray, colors: NDArray | None = None
) -> Shape:
    """Give the arrays their types, and find the normals."""
    vertices = np.array(vertices, F, order="C")
    a, b, c = vertices.astype(np.float64)[faces.T]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    colors = np.ones(faces.shape) if colors is None else colors
    return Shape(
        vertices,
        np.array(faces, np.int32, order="C"),
        np.array(normals, F, order="C"),
        np.array(colors, F, order="C"),
    )


@kernel
def render(
    shape: Shape, pose: NDArray, intrinsics: NDArray, height: int, width: int
) -> Buffers:
    """Rasterise a shape in a 4 x 4 pose. `intrinsics` is (fx, fy, cx, cy)."""
    m = pose.astype(F)
    vertices, normals = shape.vertices, shape.normals
    points = np.empty_like(vertices)
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        for k in range(3):
            points[i, k] = m[k, 0] * x + m[k, 1] * y + m[k, 2] * z + m[k, 3]
    planes = np.empty((len(normals), 4), F)
    for i in range(len(normals)):
        a, b, c = normals[i, 0], normals[i, 1], normals[i, 2]
        x = m[0, 0] * a + m[0, 1] * b + m[0, 2] * c
        y = m[1, 0] * a + m[1, 1] * b + m[1, 2] * c
        z = m[2, 0] * a + m[2, 1] * b + m[2, 2] * c
        corner = np.uintp(shape.faces[i, 0])
        offset = x * points[corner, 0] + y * points[corner, 1] + z * points[corner, 2]
        side = F(-1) if offset > 0 else F(1)
        planes[i, 0], planes[i, 1], planes[i, 2] = side * x, side * y, side * z
        planes[i, 3] = F(-1) / (abs(offset) + F(1e-6))
    faces = np.empty((height, width), np.int32)
    inverse_depth = np.empty((height, width), F)
    fx, fy, cx, cy = intrinsics[0], intrinsics[1], intrinsics[2], intrinsics[3]
    rasterize(points, shape.faces, fx, fy, cx, cy, inverse_depth, faces)
    return Buffers(faces, inverse_depth, planes)
