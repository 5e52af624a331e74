"""Simulated photos of several shapes on one table, which hide and shadow each other."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from skviews._rendering.patterns import random_pattern
from skviews._rendering.photos import (
    GAMMA,
    SUPERSAMPLING,
    log_uniform,
    photograph,
    random_ground,
    random_light,
    resting_rotation,
    tilted,
)
from skviews._rendering.shapes import Shape, render
from skviews.geometry import make_poses

F = np.float32

#: The steepest angle between the line of sight and the table's normal, in degrees.
STEEPEST = 66
#: Shapes stand apart by a share of their radii's sum, if so many tries find room.
CLEARANCES, N_TRIES = (0.35, 0.65), 12
#: The share of the shapes that lie beside another, that lie on top of others, and of
#: tables that are plain.
HUDDLED_SHARE, STACKED_SHARE, PLAIN_SHARE = 0.45, 0.2, 0.2


class Scene(NamedTuple):
    """A simulated photo, and the truth about it."""

    #: ``(h, w, 3)`` uint8.
    pixels: NDArray
    #: ``(h, w)``: the index of the shape that each pixel shows, or -1.
    owners: NDArray
    #: ``(n, 4, 4)``, each in its shape's radii.
    poses: NDArray
    #: (fx, fy, cx, cy).
    intrinsics: NDArray


def simulate_scene(
    shapes: Sequence[Shape],
    radii: NDArray,
    size: tuple[int, int],
    random: Generator,
    table: NDArray | None = None,
) -> Scene:
    """Photograph shapes in their own colours, each about `radii` pixels in radius.

    `table` is a square sRGB picture in 0..1, or None for a random one.
    """
    side, (height, width) = max(size), size
    focal = max(log_uniform(random, 1.4, 5) * side, 5 * radii.max(initial=0))
    centre = (np.array([width, height]) - 1) / 2
    intrinsics = np.array([focal, focal, *centre])
    tilt = np.arccos(random.uniform(np.cos(np.radians(STEEPEST)), 1))
    up = tilted(np.array([0.0, 0.0, -1.0]), tilt, random)
    poses, sizes = _arrange(shapes, radii, intrinsics, up, random)
    whole, pose = _joined(shapes, sizes, poses)

    fine = SUPERSAMPLING * intrinsics + np.array([0, 0, 0.5, 0.5]) * (SUPERSAMPLING - 1)
    buffers = render(whole, pose, fine, SUPERSAMPLING * side, SUPERSAMPLING * side)
    ground = _albedo(table, SUPERSAMPLING * side, random)
    fill = min(float(np.median(radii)), 48) / side
    light = random_light(
        whole, pose, fine, buffers, up, ground, fill, random, shadow_size=side * 3 // 4
    )
    pixels = photograph(buffers, whole.colors, ground, light, fill, random)
    owners = np.repeat(range(len(shapes)), [len(shape.faces) for shape in shapes])
    seen = np.append(owners, -1)[buffers.faces[::SUPERSAMPLING, ::SUPERSAMPLING]]
    poses[:, :3, 3] /= sizes[:, None]
    return Scene(pixels[:height, :width], seen[:height, :width], poses, intrinsics)


def _arrange(
    shapes: Sequence[Shape],
    radii: NDArray,
    intrinsics: NDArray,
    up: NDArray,
    random: Generator,
) -> tuple[NDArray, NDArray]:
    """Give poses on a table whose middle is one focal length away, and true radii."""
    focal, centre = intrinsics[0], intrinsics[2:]
    poses, sizes = np.empty((len(shapes), 4, 4)), np.empty(len(shapes))
    for i, (shape, radius) in enumerate(zip(shapes, radii, strict=True)):
        rotation = resting_rotation(shape, up, random)
        lift = -(shape.vertices @ (up @ rotation)).min()
        lift += random.random() < STACKED_SHARE
        pixels = random.uniform(-0.85, 0.85, (N_TRIES, 2)) * centre
        if i and random.random() < HUDDLED_SHARE:
            other = poses[random.integers(i), :3, 3]
            beside = random.normal(0, 0.75 * radius, (N_TRIES // 2, 2))
            pixels[: len(beside)] = focal * other[:2] / other[2] + beside
            pixels = pixels.clip(-0.9 * centre, 0.9 * centre)
        rays = np.c_[pixels, np.full(N_TRIES, focal)]
        # Farther shapes are larger, so that each looks the size that was asked for.
        depths = focal * up[2] / (rays @ up - lift * radius).clip(max=-0.2 * focal)
        places = rays * depths[:, None]
        gaps = np.linalg.norm(places[:, None] - poses[:i, :3, 3], axis=2)
        room = gaps / (radius * depths[:, None] + sizes[:i])
        best = room.min(axis=1, initial=random.uniform(*CLEARANCES)).argmax()
        poses[i], sizes[i] = make_poses(rotation, places[best]), radius * depths[best]
    return poses, sizes


def _joined(
    shapes: Sequence[Shape], radii: NDArray, poses: NDArray
) -> tuple[Shape, NDArray]:
    """Give one shape that holds them all, and its pose."""
    placed = list(zip(shapes, radii, poses.astype(F), strict=True))
    vertices = np.vstack(
        [s.vertices @ (F(r) * p[:3, :3].T) + p[:3, 3] for s, r, p in placed]
    )
    centre = poses[:, :3, 3].mean(axis=0)
    reach = (np.linalg.norm(poses[:, :3, 3] - centre, axis=1) + radii).max()
    starts = np.cumsum([0, *(len(shape.vertices) for shape in shapes[:-1])]).tolist()
    whole = Shape(
        (vertices - centre.astype(F)) / F(reach),
        np.vstack([s.faces + start for s, start in zip(shapes, starts, strict=True)]),
        np.vstack([shape.normals @ pose[:3, :3].T for shape, _, pose in placed]),
        np.vstack([shape.colors for shape in shapes], dtype=F),
    )
    return whole, make_poses(np.eye(3), centre / reach)


def _albedo(table: NDArray | None, side: int, random: Generator) -> NDArray:
    """Give the table's linear colours. A random pattern is seen at a slant."""
    if table is not None:
        return cv2.resize(table.astype(F), (side, side)).clip(0.02) ** F(GAMMA)
    if random.random() < PLAIN_SHARE:
        return random_ground(side, random)
    pattern = random_pattern(side, int(log_uniform(random, 10, 200)), random)
    slant = cv2.getRotationMatrix2D((side / 2, side / 2), random.uniform(0, 360), 1)
    slant[:, :2] *= random.uniform(0.6, 1.2, 2)
    pattern = cv2.warpAffine(
        pattern, slant, (side, side), borderMode=cv2.BORDER_REFLECT
    )
    return cv2.GaussianBlur(pattern, (0, 0), log_uniform(random, 0.5, 2.5)) ** F(GAMMA)
