"""Light on a shape and the table under it: soft shadows, bounce light and gloss."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.compiled import inline, kernel
from skviews._rendering.rasterizer import rasterize
from skviews._rendering.shapes import BACKGROUND, Buffers, Shape

F: Any = np.float32

#: Each light is sampled in this many directions, one for each pixel of a 2 x 2 block.
N_SAMPLES = 4
#: The distance of a shadow map's camera, and the width that it sees, in radii.
SHADOW_DISTANCE, SHADOW_WIDTH = 50.0, 2.1


class Lights(NamedTuple):
    """Distant, round lights, in the camera's frame."""

    #: ``(n, 3)`` unit vectors towards them.
    directions: NDArray
    #: ``(n,)`` angular radii, in radians.
    radii: NDArray
    #: ``(n, 3)`` linear RGB irradiance.
    colors: NDArray


class Illumination(NamedTuple):
    """Linear RGB ``(h, w, 3)`` pictures of the light that reaches each pixel."""

    direct: NDArray
    #: What would reach it too, if the shape were not in the way.
    blocked: NDArray
    #: The lights as a perfect mirror would show them, blurred by the roughness.
    reflected: NDArray
    #: ``(h, w)``: the cosine between the normal and the line of sight.
    facing: NDArray


def illuminate(
    shape: Shape,
    pose: NDArray,
    intrinsics: NDArray,
    buffers: Buffers,
    up: NDArray,
    lights: Lights,
    *,
    roughness: float,
    bevel: float,
    bumps: NDArray,
    random: np.random.Generator,
    shadow_size: int = 112,
) -> Illumination:
    """Light a render. The table touches the shape, and has the normal `up`.

    `bevel` rounds the edges by that many pixels, which makes them glint, and
    `bumps` is ``(h, w, 3)`` to add to the normals.
    """
    vertices = (shape.vertices @ pose[:3, :3].T).astype(F)
    height, width = buffers.faces.shape
    rays = np.ones((height, width, 3), F)
    rays[..., 0] = (np.arange(width) - intrinsics[2]) / intrinsics[0]
    rays[..., 1] = (np.arange(height)[:, None] - intrinsics[3]) / intrinsics[1]
    table = ((vertices @ up).min() + pose[:3, 3] @ up) / (rays @ up).clip(max=-0.02)
    is_object = buffers.faces != BACKGROUND
    depth = np.where(is_object, 1 / (buffers.inverse_depth + F(1e-9)), table)
    points = (rays * depth[..., None] - pose[:3, 3]).astype(F)
    flat = np.vstack([buffers.planes[:, :3], up], dtype=F).take(buffers.faces, axis=0)
    rounded = cv2.GaussianBlur(flat * is_object[..., None], (0, 0), bevel)
    rounded = np.where(is_object[..., None], rounded + bumps, flat)

    scatter = random.normal(size=(len(lights.radii), N_SAMPLES, 3))
    samples = lights.directions[:, None] + 0.6 * lights.radii[:, None, None] * scatter
    frames = _frames(samples)
    shadows = _shadow_maps(vertices, shape.faces, frames, shadow_size)
    sizes = np.hypot(lights.radii, roughness)
    softness = (0.15 * lights.radii + roughness) / sizes
    arrays = lights.directions, sizes, softness, lights.colors
    typed = tuple(array.astype(F) for array in arrays)
    return Illumination(*_gather(points, flat, rounded, rays, frames, shadows, *typed))


def _frames(directions: NDArray) -> NDArray:
    """Give rotations whose last rows look along light from `directions`."""
    forward = -directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    right = np.cross(forward, [0.36, 0.48, 0.8])
    right /= np.linalg.norm(right, axis=-1, keepdims=True)
    return np.stack([right, np.cross(forward, right), forward], axis=-2).astype(F)


def _shadow_maps(
    vertices: NDArray, faces: NDArray, frames: NDArray, size: int
) -> NDArray:
    shadows = np.empty((*frames.shape[:2], size, size), F)
    focal = size / SHADOW_WIDTH * SHADOW_DISTANCE
    unused, middle = np.empty(shadows.shape[2:], np.int32), (size - 1) / 2
    for index in np.ndindex(frames.shape[:2]):
        points = vertices @ frames[index].T
        points[:, 2] += SHADOW_DISTANCE
        rasterize(points, faces, focal, focal, middle, middle, shadows[index], unused)
    return shadows


@inline
def _is_lit(
    x: float, y: float, z: float, frames: NDArray, shadows: NDArray, i: int, j: int
) -> bool:
    m, size = frames[i, j], shadows.shape[2]
    depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + F(SHADOW_DISTANCE)
    zoom, middle = F(size / SHADOW_WIDTH * SHADOW_DISTANCE) / depth, F(size / 2)
    u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z) * zoom + middle
    v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z) * zoom + middle
    if not (0 <= u < size and 0 <= v < size):
        return True
    return shadows[i, j, np.uintp(v), np.uintp(u)] * (depth - F(0.005)) < 1


@kernel
def _gather(
    points: NDArray,
    flat: NDArray,
    rounded: NDArray,
    rays: NDArray,
    frames: NDArray,
    shadows: NDArray,
    directions: NDArray,
    sizes: NDArray,
    softness: NDArray,
    colors: NDArray,
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Sum the lights at each pixel, into the fields of `Illumination`."""
    direct, blocked = np.zeros_like(points), np.zeros_like(points)
    reflected, facing = np.zeros_like(points), np.empty(points.shape[:2], F)
    lift = F(0.02)  # Off the surface, so that it does not shadow itself.
    for y in range(points.shape[0]):
        for x in range(points.shape[1]):
            px = points[y, x, 0] + lift * flat[y, x, 0]
            py = points[y, x, 1] + lift * flat[y, x, 1]
            pz = points[y, x, 2] + lift * flat[y, x, 2]
            nx, ny, nz = _unit(rounded[y, x, 0], rounded[y, x, 1], rounded[y, x, 2])
            vx, vy, vz = _unit(rays[y, x, 0], rays[y, x, 1], rays[y, x, 2])
            cosine = -(nx * vx + ny * vy + nz * vz)
            facing[y, x] = max(cosine, F(0))
            rx, ry = vx + F(2) * cosine * nx, vy + F(2) * cosine * ny
            rz = vz + F(2) * cosine * nz
            for i in range(len(sizes)):
                lx, ly, lz = directions[i, 0], directions[i, 1], directions[i, 2]
                wrap = F(0.3) * sizes[i]  # A wide light reaches past the horizon.
                lambert = (nx * lx + ny * ly + nz * lz + wrap) / (F(1) + wrap)
                if lambert <= 0:
                    continue
                if not _is_lit(px, py, pz, frames, shadows, i, y % 2 * 2 + x % 2):
                    for k in range(3):
                        blocked[y, x, k] += lambert * colors[i, k]
                    continue
                off = (F(2) - F(2) * (rx * lx + ry * ly + rz * lz)) / sizes[i] ** 2
                disc = min(max(F(0.5) + (F(1) - off) / (F(3) * softness[i]), 0), 1)
                for k in range(3):
                    direct[y, x, k] += lambert * colors[i, k]
                    reflected[y, x, k] += F(disc) / sizes[i] ** 2 * colors[i, k]
    return direct, blocked, reflected, facing


@inline
def _unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    scale = F(1) / np.sqrt(x * x + y * y + z * z + F(1e-12))
    return x * scale, y * scale, z * scale
