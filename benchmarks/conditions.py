"""Renders made to look like photos: the conditions of the robustness table.

Every strength is drawn afresh for each picture. Lengths are in pixels of a
256 x 256 render, and levels are in 0..1.
"""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

CONDITIONS = (
    "off-centre",
    "size",
    "roll",
    "plain ground",
    "uneven ground",
    "shadow",
    "blur",
    "exposure",
    "noise",
    "jpeg",
)
#: The rows of the robustness table, and the conditions that each applies.
ROWS = {"clean": (), **{name: (name,) for name in CONDITIONS}, "all": CONDITIONS}

#: A ground differs this much from the object's mean colour, in some channel.
#: Single faces of the object may still match it.
LEAST_CONTRAST = 0.15


def photograph_all(renders, masks, conditions=CONDITIONS, seed=0):
    """Give a list of pictures under `conditions`, and a list of their true masks."""
    shots = [
        photograph(render, mask, conditions, np.random.default_rng([seed, index]))
        for index, (render, mask) in enumerate(zip(renders, masks, strict=True))
    ]
    return [picture for picture, _ in shots], [mask for _, mask in shots]


def photograph(render, mask, conditions, rng):
    """Give a uint8 render on white under `conditions`, as (h, w, c), and its mask."""
    if unknown := set(conditions) - set(CONDITIONS):
        raise ValueError(f"Unknown conditions {sorted(unknown)}; use {CONDITIONS}.")
    unit = len(render) / 256
    picture = np.atleast_3d(render).astype(np.float32) / 255
    cover = coverage(picture, mask)
    colour = (picture * cover).sum((0, 1)) / cover.sum()
    # What the object adds to white: nothing beyond it, so it moves without a seam.
    change, cover = move([picture - 1, cover], conditions, rng)

    ground = np.ones_like(cover)
    if {"plain ground", "uneven ground"} & set(conditions):
        ground = ground * ground_colour(colour, rng)
    if "uneven ground" in conditions:
        ground = ground * unevenness(cover.shape[:2], rng)
    if "shadow" in conditions:
        ground = ground * (1 - shadow(cover[..., 0], unit, rng))[..., None]
    picture = change + cover + (1 - cover) * ground.clip(0, 1)
    return develop(picture, conditions, unit, rng), cover[..., 0] > 0.5


def coverage(picture, mask):
    """Refine a mask by the render's antialiasing, so that no white rim is left.

    Such a rim would outline the object on any ground, and make it easier to find.
    """
    ink = 1 - picture.mean(axis=2)
    inside = ndimage.binary_erosion(mask)
    within = ndimage.maximum_filter(ink * inside, 3)
    full = np.where(within > 0, within, ndimage.maximum_filter(ink, 3))
    return np.where(inside, 1, np.minimum(ink / (full + 1e-6), 1))[..., None]


def move(layers, conditions, rng):
    """Scale by 1/2 to 2, roll by up to 15 degrees, and put anywhere in the frame.

    The frame grows where it must to hold the whole object. The last layer is the mask.
    """
    if not {"off-centre", "size", "roll"} & set(conditions):
        return layers
    scale = 2 ** rng.uniform(-1, 1) if "size" in conditions else 1.0
    roll = np.radians(rng.uniform(-15, 15)) if "roll" in conditions else 0.0
    turn = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    shape = np.array(layers[-1].shape[:2])
    middle = (shape - 1) / 2
    reach = (np.argwhere(layers[-1][..., 0]) - middle) @ (scale * turn).T
    shape = np.maximum(shape, np.ceil(2.1 * np.abs(reach).max(axis=0))).astype(int)
    place = (shape - 1) / 2
    if "off-centre" in conditions:
        place = rng.uniform(1 - reach.min(axis=0), shape - 2 - reach.max(axis=0))
    back = turn.T / scale

    def warp(plane):
        plane = ndimage.gaussian_filter(plane, max(0.0, (1 / scale - 1) / 2))
        offset = middle - back @ place
        return ndimage.affine_transform(plane, back, offset, tuple(shape), order=1)

    return [np.dstack([warp(p) for p in layer.transpose(2, 0, 1)]) for layer in layers]


def ground_colour(object_colour, rng):
    """Draw any grey, pale tint or full colour, lighter or darker than the object."""
    while True:
        colour = rng.uniform(0.05, 1, size=1)
        if saturation := rng.choice([0, 0.25, 1]):
            colour = colour + saturation * (rng.uniform(0.05, 1, size=3) - colour)
        if np.abs(colour - object_colour).max() >= LEAST_CONTRAST:
            return colour.astype(np.float32)


def unevenness(shape, rng):
    """Draw a gain: a slope of up to 30%, a vignette of 25%, blotches and a grain."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in shape), indexing="ij")
    angle = rng.uniform(0, 2 * np.pi)
    slope = rng.uniform(0, 0.15) * (x * np.cos(angle) + y * np.sin(angle))
    vignette = rng.uniform(0, 0.25) * (0.3 - (x * x + y * y) / 2)
    knots = rng.normal(size=[rng.integers(3, 10)] * 2).astype(np.float32)
    blotches = Image.fromarray(knots).resize(shape[::-1], Image.Resampling.BICUBIC)
    grain = ndimage.gaussian_filter(rng.normal(size=shape), rng.uniform(0.5, 1.5))
    gain = 1 + slope + vignette + rng.uniform(0, 0.05) * np.asarray(blotches)
    return (gain + rng.uniform(0, 0.02) * grain / grain.std())[..., None]


def shadow(cover, unit, rng):
    """Draw 15% to 45% of darkness: the silhouette moved and blurred, or a blob."""
    if rng.random() < 0.7:
        shape = ndimage.shift(cover, rng.uniform(-16, 16, size=2) * unit, order=0)
    else:
        rows, columns = np.nonzero(cover > 0.5)
        y, x = np.indices(cover.shape)
        across = (x - columns.mean()) / (0.6 * np.ptp(columns) + 1)
        down = (y - np.percentile(rows, 97)) / (0.15 * np.ptp(rows) + 1)
        shape = (across**2 + down**2 < 1).astype(np.float32)
    softness = rng.uniform(3, 10) * unit
    return rng.uniform(0.15, 0.45) * ndimage.gaussian_filter(shape, softness)


def develop(picture, conditions, unit, rng):
    """Do what a camera does: blur, expose, add noise, round and compress."""
    if "blur" in conditions:
        picture = ndimage.gaussian_filter(
            picture, rng.uniform(0.3, 1.5) * unit, axes=(0, 1)
        )
    if "exposure" in conditions:
        picture = rng.uniform(0.7, 1.25) * picture.clip(0) ** rng.uniform(0.8, 1.25)
    if "noise" in conditions:
        picture = picture + rng.normal(0, rng.uniform(0.005, 0.03), picture.shape)
    pixels = np.rint(picture.clip(0, 1) * 255).astype(np.uint8)
    if "jpeg" in conditions:
        file = io.BytesIO()
        quality = int(rng.integers(40, 96))
        Image.fromarray(pixels.squeeze()).save(file, "JPEG", quality=quality)
        pixels = np.atleast_3d(Image.open(file))
    return pixels
