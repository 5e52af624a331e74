"""Random pictures for busy tables and printed packages: "dead leaves" and lettering."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from skviews._rendering.photos import log_uniform, random_color, smooth_noise

F = np.float32


def random_pattern(side: int, n_marks: int, random: Generator) -> NDArray:
    """Draw ``(side, side, 3)`` sRGB in 0..1, with larger marks under smaller ones."""
    grey_share = random.uniform(0.4, 1)
    palette = [random_color(random, grey_share) for _ in range(random.integers(2, 14))]
    palette += [np.full(3, level, F) for level in (0.05, 0.95)] * random.integers(3)
    picture = np.tile(palette[0], (side, side, 1))
    heading = random.uniform(0, 180)
    sizes = side * (0.03 / random.random(n_marks) ** 0.9).clip(max=0.8)
    for size in np.sort(sizes * log_uniform(random, 1, 5))[::-1]:
        color = palette[random.integers(len(palette))] * random.uniform(0.85, 1.1)
        angle = heading if random.random() < 0.6 else random.uniform(0, 180)
        _draw_mark(picture, size, angle, color.tolist(), random)
    for _ in range(random.integers(4)):
        cells = [int(log_uniform(random, 3, side / 3)) for _ in range(2)]
        noise = smooth_noise(side, (cells[0], cells[1]), random)
        picture *= 1 + log_uniform(random, 0.01, 0.2) * noise
    return picture.clip(0.02, 1)


def _draw_mark(
    picture: NDArray, size: float, angle: float, color: list, random: Generator
) -> None:
    centre = random.uniform(0, len(picture), 2)
    box = centre.tolist(), (size, size * random.uniform(0.1, 1)), angle
    wander = (centre + random.normal(0, size / 2, (5, 2))).astype(np.int32)
    match random.integers(7):
        case 0:
            cv2.ellipse(picture, box, color, -1)
        case 1:
            cv2.fillPoly(picture, [wander[: random.integers(3, 6)]], color)
        case 2:
            cv2.polylines(picture, [wander[:3]], False, color, int(size / 25) + 1)
        case 3:
            _draw_text(picture, wander[0], min(size, len(picture) / 3), color, random)
        case 4:
            corners = cv2.boxPoints(box).astype(np.int32)
            cv2.polylines(picture, [corners], True, color, int(size / 10) + 1)
        case _:
            cv2.fillPoly(picture, [cv2.boxPoints(box).astype(np.int32)], color)


def _draw_text(
    picture: NDArray, corner: NDArray, size: float, color: list, random: Generator
) -> None:
    """Draw a row of glyphs, each a few strokes on a grid, so that no font matters."""
    height = size / 3
    for i in range(random.integers(3, 10)):
        strokes = random.integers(3, size=(4, 2)) * [0.3, 0.5] + [0.9 * i, 0]
        points = (corner + height * strokes).astype(np.int32)
        cv2.polylines(picture, [points], False, color, int(height / 6) + 1)
