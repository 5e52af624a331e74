"""Simulated photos of a shape on a table, under random light, by a random camera.

They train the geometry network and calibrate a fitted recogniser. The ranges are wider
than real photos need, so that real photos are among the easier cases.
"""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from skviews._rendering.edges import find_edges
from skviews._rendering.geometry_map import draw_map
from skviews._rendering.lighting import Illumination, Lights, illuminate
from skviews._rendering.shapes import BACKGROUND, Buffers, Shape, render

F = np.float32
GAMMA = 2.2
#: Rendered pixels to a side of a photo's pixel.
SUPERSAMPLING = 2


class Photo(NamedTuple):
    """A simulated photo, and the truth about it."""

    #: ``(size, size, 3)`` uint8.
    pixels: NDArray
    #: Its geometry map.
    truth: NDArray
    #: ``(4, 4)``, in radii.
    pose: NDArray


def simulate_photo(
    shape: Shape,
    size: int,
    fill: float,
    random: Generator,
    *,
    keep_colors: bool = False,
    rotation: NDArray | None = None,
) -> Photo:
    """Photograph a shape so that its box spans the share `fill` of the frame.

    Its colours are tinted at random, unless `keep_colors`. Without a `rotation` it
    usually lies on one of its faces.
    """
    pose = np.eye(4)
    pose[:3, :3], up = _place(shape, rotation, random)
    pose[2, 3] = log_uniform(random, 3.5, 25)
    side = size * SUPERSAMPLING
    intrinsics = _frame(shape, pose, side, fill, random)
    buffers = render(shape, pose, intrinsics, side, side)
    ground = random_ground(side, random)
    light = random_light(shape, pose, intrinsics, buffers, up, ground, fill, random)
    albedo = shape.colors if keep_colors else shape.colors * _tint(ground, random)
    pixels = photograph(buffers, albedo, ground, light, fill, random)
    edges = find_edges(buffers, shape.colors, intrinsics)
    return Photo(pixels, draw_map(buffers, edges, SUPERSAMPLING), pose)


def random_light(
    shape: Shape,
    pose: NDArray,
    intrinsics: NDArray,
    buffers: Buffers,
    up: NDArray,
    ground: NDArray,
    fill: float,
    random: Generator,
    **options: int,
) -> Illumination:
    """Light a square render, in which an object spans the share `fill`."""
    side = len(ground)
    return illuminate(
        shape,
        pose,
        intrinsics,
        buffers,
        up,
        _random_lights(up, _mean_color(ground), random),
        roughness=log_uniform(random, 0.03, 0.6),
        bevel=log_uniform(random, 0.3, 1.5) * min(fill, 1) * side / SUPERSAMPLING / 96,
        bumps=_random_bumps(side, random),
        random=random,
        **options,
    )


def photograph(
    buffers: Buffers,
    albedo: NDArray,
    ground: NDArray,
    light: Illumination,
    fill: float,
    random: Generator,
) -> NDArray:
    """Give the pixels of a lit render whose faces have the sRGB colours `albedo`."""
    radiance = _shade(buffers, albedo**GAMMA, ground, light, random)
    return _expose(radiance, buffers, fill, random)


def resting_rotation(shape: Shape, up: NDArray, random: Generator) -> NDArray:
    """Give a rotation in which a shape usually lies on one of its faces."""
    if random.random() < 0.3:
        return Rotation.random(random_state=random).as_matrix()
    a, b, c = shape.vertices[shape.faces.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1).astype(np.float64)
    base = random.choice(shape.normals, p=areas / areas.sum()) * random.choice([-1, 1])
    spin = Rotation.from_rotvec(up * random.uniform(0, 2 * np.pi))
    return (spin * Rotation.align_vectors(up, base)[0]).as_matrix()


def log_uniform(random: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _mean_color(picture: NDArray) -> NDArray:
    return np.array(cv2.mean(picture)[:3], F)


def tilted(axis: NDArray, angle: float, random: Generator) -> NDArray:
    """Give a random unit vector at `angle` radians from a unit `axis`."""
    aside = np.cross(axis, random.normal(size=3))
    return np.cos(angle) * axis + np.sin(angle) * aside / np.linalg.norm(aside)


def _place(
    shape: Shape, rotation: NDArray | None, random: Generator
) -> tuple[NDArray, NDArray]:
    """Give the shape's rotation, and the table's normal in the camera's frame."""
    steepest = np.radians(12 if random.random() < 0.15 else 68)
    tilt = np.arccos(random.uniform(np.cos(steepest), 1))
    up = tilted(np.array([0.0, 0.0, -1.0]), tilt, random)
    return resting_rotation(shape, up, random) if rotation is None else rotation, up


def _frame(
    shape: Shape, pose: NDArray, side: int, fill: float, random: Generator
) -> NDArray:
    """Give intrinsics that put the shape somewhere in the frame, at its size."""
    points = shape.vertices @ pose[:3, :3].T + pose[:3, 3]
    rays = points[:, :2] / points[:, 2:]
    low, high = rays.min(axis=0), rays.max(axis=0)
    focal = fill * side / (high - low).max()
    room = np.abs(side - focal * (high - low)) / 2 + 0.04 * side
    middle = side / 2 + room * random.triangular(-1, 0, 1, 2)
    return np.array([focal, focal, *(middle - focal * (low + high) / 2)])


def random_color(random: Generator, grey_share: float) -> NDArray:
    """Draw an sRGB colour, which is nearly grey with the chance `grey_share`."""
    is_grey = random.random() < grey_share
    saturation = random.uniform(0, 0.15) if is_grey else random.uniform(0.2, 1)
    value = np.clip(random.uniform(0.05 if is_grey else 0.3, 1.1), 0.12, 0.97)
    return np.array(colorsys.hsv_to_rgb(random.random(), saturation, value), F)


def _tint(ground: NDArray, random: Generator) -> NDArray:
    """Give the object's colour, which is at times that of its background."""
    if random.random() < 0.15:
        same = _mean_color(ground) ** (1 / GAMMA)
        return (same * random.uniform(0.8, 1.15)).clip(0.05, 0.97).astype(F)
    return random_color(random, 0.5)


def smooth_noise(side: int, cells: tuple[int, int], random: Generator) -> NDArray:
    """Give ``(side, side, 1)`` smooth noise of about unit variance."""
    coarse = random.standard_normal(cells, F)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]


def _random_bumps(side: int, random: Generator) -> NDArray:
    """Give the tilts of a surface that is warped, scratched or finely embossed."""
    height = random.uniform(0, 1.5) * smooth_noise(side, (6, 6), random)
    if random.random() < 0.4:
        marks = np.zeros((side, side), F)
        for centre in random.uniform(0, side, (random.integers(1, 8), 2)):
            strokes = centre + random.normal(0, side / 40, (random.integers(2, 9), 2))
            cv2.polylines(marks, [strokes.astype(np.int32)], False, 1)
        height[..., 0] += random.uniform(0, 1.2) * cv2.GaussianBlur(marks, (0, 0), 0.8)
    return np.dstack([*np.gradient(height[..., 0]), np.zeros((side, side), F)])


def random_ground(side: int, random: Generator) -> NDArray:
    """Give the linear albedo of a table that may have grain, stains and borders."""
    color = random_color(random, 0.75)
    if random.random() < 0.6:
        color = 1 - (1 - color) * random.uniform(0.1, 0.6)
    ground = np.tile(color.astype(F), (side, side, 1))
    for _ in range(random.choice([0, 1, 2], p=[0.7, 0.2, 0.1])):
        ends = random.uniform(0, side, 2) + np.outer([-4, 4], random.normal(0, side, 2))
        is_faint = random.random() < 0.6
        other = (
            color * random.uniform(0.8, 1.15) if is_faint else random_color(random, 0.7)
        )
        width = int(log_uniform(random, 1, side / 2))
        cv2.line(ground, *ends.astype(int).tolist(), other.tolist(), width)
    ground = cv2.GaussianBlur(ground, (0, 0), log_uniform(random, 0.5, 6))
    ground *= 1 + random.uniform(0, 0.08) * smooth_noise(side, (3, 3), random)
    for _ in range(random.choice([0, 1, 3], p=[0.7, 0.15, 0.15])):
        cells = (int(log_uniform(random, 3, 90)), int(log_uniform(random, 3, 90)))
        ground *= 1 + log_uniform(random, 0.01, 0.12) * smooth_noise(
            side, cells, random
        )
    return ground.clip(0.02, 1) ** F(GAMMA)


def _random_lights(up: NDArray, table: NDArray, random: Generator) -> Lights:
    """Give a few lamps, light from the room, and light back from the table."""
    camera = np.array([0.0, 0.0, -1.0])
    n_lamps = random.choice([1, 1, 2, 3])
    lamps = [
        tilted(
            up if random.random() < 0.6 else camera, random.uniform(0.1, 1.2), random
        )
        for _ in range(n_lamps)
    ]
    first = tilted(up, 1.0, random)
    turns = Rotation.from_rotvec(np.outer([0, 2.1, 4.2], up))
    room = [up, *turns.apply(first)]
    below = turns.apply(first - 1.7 * (first @ up) * up)
    directions = np.vstack([lamps, room, below / np.linalg.norm(below[0])])
    radii = [log_uniform(random, 0.05, 0.6) for _ in lamps] + [0.7] * 7
    share = random.uniform(0.15, 0.92)
    powers = np.r_[random.dirichlet([2] * n_lamps) * share, [(1 - share) / 3] * 4]
    colors = powers[:, None] * np.exp(random.normal(0, 0.05, (len(powers), 3)))
    colors /= max((directions[: len(powers)] @ up).clip(0) @ powers, 0.4)
    bounce = np.tile(table * random.uniform(0.1, 0.45), (3, 1))
    return Lights(directions, np.array(radii), np.vstack([colors, bounce]))


def _shade(
    buffers: Buffers,
    albedo: NDArray,
    ground: NDArray,
    light: Illumination,
    random: Generator,
) -> NDArray:
    """Give the linear radiance of plastic, paint or metal, and of its table."""
    side, is_object = len(ground), (buffers.faces != BACKGROUND)[..., None]
    color = albedo.astype(F).take(buffers.faces, axis=0)
    if random.random() < 0.3:
        cells = int(log_uniform(random, 4, 120))
        color *= 1 + random.uniform(0, 0.12) * smooth_noise(
            side, (cells, cells), random
        )
    # Light that the object blocks comes back in its colour, and never has a hard edge.
    bounce = log_uniform(random, 0.08, 0.8) * color * light.blocked
    body = color * (light.direct + bounce)
    if random.random() < 0.4:  # Light spreads inside translucent plastic.
        spread, cover = (
            np.atleast_3d(cv2.GaussianBlur(each, (0, 0), side / 50))
            for each in (body * is_object, is_object.astype(F))
        )
        body += random.uniform(0, 0.6) * (spread / (cover + F(1e-3)) - body)
    gloss = 0.0 if random.random() < 0.2 else random.uniform(0.01, 0.06)
    fresnel = gloss * (1 + 10 * (1 - light.facing[..., None]) ** 4)
    if random.random() < 0.1:
        body, fresnel = (
            body * random.uniform(0.2, 0.7),
            color * random.uniform(0.2, 0.6),
        )
    body += fresnel * light.reflected * (1 + 0.3 * smooth_noise(side, (5, 5), random))

    shadow = 0.0 if random.random() < 0.25 else min(random.uniform(0.4, 1.5), 1)
    penumbra = log_uniform(random, 0.8, 5)
    green = light.direct[..., 1] + F(1e-4)
    lit = green / (green + light.blocked[..., 1])
    outside = (~is_object[..., 0]).astype(F)
    lit, cover = (
        cv2.GaussianBlur(each, (0, 0), penumbra) for each in (lit * outside, outside)
    )
    blocked = shadow * (1 - lit / (cover + F(1e-6)))[..., None]
    table = ground * (1 - blocked * (1 - random.uniform(0, 0.5) * albedo.mean(axis=0)))
    if random.random() < 0.12:  # Cut out, or lit from behind.
        table = np.full(3, random.choice([0, 1.5, 1.5, 1.5, 1.5]), F)
    return np.where(is_object, body, table).astype(F).clip(0)


def _expose(
    radiance: NDArray, buffers: Buffers, fill: float, random: Generator
) -> NDArray:
    """Pass light through a cheap camera: blur, haze, noise, sharpening and JPEG."""
    size = len(radiance) // SUPERSAMPLING
    radiance = cv2.resize(radiance, (size, size), interpolation=cv2.INTER_AREA)
    scale = min(fill, 1) * size / 96
    blur = cv2.GaussianBlur(radiance, (0, 0), log_uniform(random, 0.5, 3.5) * scale)
    match random.choice(["sharp", "blurred", "shallow"], p=[0.45, 0.25, 0.3]):
        case "blurred":
            radiance += random.uniform(0.5, 1) * (blur - radiance)
        case "shallow":
            near = cv2.dilate(buffers.inverse_depth, np.ones((7, 7)))
            near = cv2.resize(near, (size, size))
            seen = near[near > 0] if near.any() else np.ones(1)
            defocus = (seen.max() - near) / (np.ptp(seen) + 1e-6) * random.uniform(1, 3)
            radiance += defocus.clip(0, 1)[..., None] * (blur - radiance)
    if random.random() < 0.3:
        glare = cv2.GaussianBlur(radiance, (0, 0), size / 12)
        radiance += random.uniform(0, 0.4) * (glare - radiance)
        radiance += random.uniform(0, 0.6) ** 2 * (_mean_color(radiance) - radiance)
    radiance *= log_uniform(random, 0.4, 1.4) * np.exp(random.normal(0, 0.05, 3))
    pixels = 255 * radiance.clip(0, 1) ** F(1 / random.uniform(1.6, 2.4))
    if random.random() < 0.3:
        pixels += random.uniform(0, 1) * (pixels - cv2.GaussianBlur(pixels, (0, 0), 1))
    channels = random.choice([1, 3])
    pixels += log_uniform(random, 0.2, 4) * random.normal(size=(size, size, channels))
    pixels = np.rint(pixels).clip(0, 255).astype(np.uint8)
    if random.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 98))]
        pixels = cv2.imdecode(
            cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR
        )
    return pixels
