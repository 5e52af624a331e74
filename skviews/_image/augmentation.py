"""Augmented views: a crop as it might look in another picture. None is mirrored."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from skviews._image.resampling import resample
from skviews._image.warping import rolling, warp

F = np.float32
Changes = Sequence[Callable[[NDArray, np.random.Generator], NDArray]]
Seed = int | Sequence[int]


#: The gains of red, green and blue in warm light, against neutral light.
WARM_LIGHT = np.array([1.1, 1.0, 0.8])


def _to_planes(image: NDArray, mask: NDArray) -> NDArray:
    """Stack a crop's channels and, last, its alpha, as floats in 0..255."""
    planes = np.empty((image.shape[2] + 1, *mask.shape), F)
    planes[:-1], planes[-1] = image.transpose(2, 0, 1), mask
    return planes


def _to_crop(planes: NDArray) -> tuple[NDArray, NDArray]:
    """Undo `_to_planes`."""
    levels = (planes + F(0.5)).clip(0, 255).astype(np.uint8)
    return levels[:-1].transpose(1, 2, 0), levels[-1]


def rolled(image: NDArray, mask: NDArray, roll: float) -> tuple[NDArray, NDArray]:
    """Turn a crop counter-clockwise, in degrees."""
    return _to_crop(warp(_to_planes(image, mask), rolling(roll)))


def augment(
    images: NDArray, masks: NDArray, changes: Changes, max_roll: float, seed: Seed
) -> tuple[NDArray, NDArray, NDArray]:
    """Turn each crop at random and pass it through `changes`.

    Returns the new images, their masks, and the roll that each was given.
    """
    random = np.random.default_rng(seed)
    rolls = random.uniform(-max_roll, max_roll, len(images))
    new_images, new_masks = np.empty_like(images), np.empty_like(masks)
    for i, roll in enumerate(rolls):
        planes = _turned(_to_planes(images[i], masks[i]), roll, random)
        for change in changes:
            planes = change(planes, random)
        new_images[i], new_masks[i] = _to_crop(planes)
    return new_images, new_masks, rolls


def _turned(planes: NDArray, roll: float, random: np.random.Generator) -> NDArray:
    """Roll the object, and foreshorten and shear it as a small turn would."""
    strain = random.normal(0, [[0.08, 0.04], [0.04, 0.08]])
    strain -= np.eye(2) * max(strain[0, 0], strain[1, 1])  # so that it stays in frame
    return warp(planes, rolling(roll) @ (np.eye(2) + strain))


def foreshortened(planes: NDArray, random: np.random.Generator) -> NDArray:
    """Squeeze, shear and roll the object as a large turn would."""
    squeeze = np.diag(random.choice([0.65, 0.95], 2))
    shear = np.eye(2) + random.normal(0, 0.15, (2, 2)) * (1 - np.eye(2))
    return warp(planes, rolling(random.normal(0, 15)) @ shear @ squeeze)


def relit(planes: NDArray, random: np.random.Generator) -> NDArray:
    """Give each shade a new one, as another light would give each flat face."""
    colour, alpha = planes[:-1], planes[-1]
    light = colour.mean(axis=0) + F(0.01)
    mean = light.sum() / max(alpha.sum(), 1)
    shades = light / np.maximum(alpha, F(1)) / mean
    old = np.linspace(0, 2, 7)
    new = 1 + (old - 1) * random.uniform(0.2, 1.3) + random.normal(0, 0.15, len(old))
    levels = np.linspace(0, 4, 256)
    gains = np.interp(levels, old, new.clip(0.05)) / np.maximum(levels, 0.2)
    gain = gains.astype(F)[(shades.clip(0, 3.99) * 64).astype(np.uint8)]
    gain *= 1 + F(0.08) * _field(len(alpha), 24.0, random)
    return np.concatenate([colour * gain, alpha[None]])


def exposed(planes: NDArray, random: np.random.Generator) -> NDArray:
    """Change the exposure, and slightly the white balance."""
    colour, alpha = planes[:-1], planes[-1:]
    gains = random.uniform(0.65, 1.25) * random.normal(1, 0.01, (len(colour), 1, 1))
    warmth = random.uniform(-0.25, 0.25)
    if len(colour) == 3:
        gains *= WARM_LIGHT[:, None, None] ** warmth
    return np.concatenate([np.minimum(colour * gains.astype(F), alpha), alpha])


def photographed(planes: NDArray, random: np.random.Generator) -> NDArray:
    """Blur and add noise, and cut the object out again a little wide or narrow."""
    side = planes.shape[1]
    step = random.uniform(1, 3)
    small = resample(planes, (0, 0), step, (int(side / step) + 1,) * 2)
    planes = resample(small, (0, 0), 1 / step, (side, side))
    alpha = planes[-1] / 255
    shade = planes[:-1] / np.maximum(alpha, F(0.02))
    shade += _field(side, random.choice([0.4, 0.8]), random) * F(random.uniform(0, 7))
    ragged = alpha + F(0.04) * _field(side, 0.8, random) - F(random.uniform(0.25, 0.6))
    alpha = (ragged * F(random.uniform(1, 3)) + F(0.5)).clip(0, 1) * (alpha > 0.1)
    return np.concatenate([shade * alpha, 255 * alpha[None]])


def badly_masked(planes: NDArray, random: np.random.Generator) -> NDArray:
    """Lose parts that are as bright as the background, or keep a patch of shadow."""
    side = planes.shape[1]
    alpha = planes[-1] / 255
    shades = planes[:-1].mean(axis=0) / np.maximum(alpha, F(0.02))
    if not (alpha > 0.5).any():
        return planes
    level = random.choice(shades[alpha > 0.5])
    patch = (_field(side, 12.0, random) * 4).clip(0, 1)
    if random.random() < 0.5:
        kept = 1 - patch * (np.abs(shades - level) < 0.08 * level)
        return planes * kept.astype(F)
    shadow = np.roll(alpha, random.integers(-side // 12, side // 12 + 1, 2), (0, 1))
    shadow *= patch * (1 - alpha)
    shade = np.r_[[level * random.uniform(0.6, 1.3)] * (len(planes) - 1), 255]
    return planes + shadow * shade.astype(F)[:, None, None]


#: A large change of viewpoint; another light; a poor camera; a poor mask.
FORESHORTENED: Changes = (foreshortened,)
RELIT: Changes = (relit, exposed)
PHOTOGRAPHED: Changes = (exposed, photographed)
BADLY_MASKED: Changes = (badly_masked, exposed, photographed)


def _field(side: int, grain: float, random: np.random.Generator) -> NDArray:
    """Draw a patch of noise with unit variance, smooth over `grain` pixels."""
    top, left = random.integers(3 * side, size=2)
    return _noise(side, grain)[top : top + side, left : left + side]


@cache
def _noise(side: int, grain: float) -> NDArray:
    white = np.random.default_rng(0).standard_normal((4 * side, 4 * side), dtype=F)
    smooth = ndimage.gaussian_filter(white, grain, mode="wrap", truncate=3)
    return smooth / smooth.std()
