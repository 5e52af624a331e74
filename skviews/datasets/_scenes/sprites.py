"""Things cut out with soft edges, to be moved about and pasted on a scene."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from skviews._image.boxes import bounding_window
from skviews._image.foreground import Cutout
from skviews._image.warping import rolling

#: The standard deviation of the blur that blends an edge into the scene, in pixels.
FEATHER = 0.6
#: The pixels of room on each side of a sprite, into which its edge may fade.
RIM = 4


@dataclass(frozen=True)
class Sprite:
    """A picture with an opacity, somewhere in a scene's frame."""

    #: ``(h, w, 1 or 3)`` in 0..255.
    colour: NDArray
    #: ``(h, w)`` in 0..1.
    opacity: NDArray
    #: The scene's row and column at which it starts.
    corner: tuple[int, int] = (0, 0)

    @property
    def mask(self) -> NDArray:
        """Its pixels. A thin thing is nowhere opaque, so its peak sets the level."""
        return self.opacity >= self.opacity.max() / 2

    @property
    def centre(self) -> NDArray:
        return np.add(self.corner, np.divide(self.opacity.shape, 2))

    def centred_at(self, centre: NDArray) -> Self:
        top, left = np.rint(centre - np.divide(self.opacity.shape, 2)).astype(int)
        return replace(self, corner=(int(top), int(left)))

    def overlap(self, corner: tuple[int, int], shape: tuple[int, ...]) -> tuple:
        """Index the part shared with another rectangle: in this sprite, and in that."""
        low = np.maximum(self.corner, corner)
        ends = np.add(self.corner, self.opacity.shape), np.add(corner, shape[:2])
        high = np.maximum(np.minimum(*ends), low)
        return tuple(
            tuple(map(slice, low - start, high - start))
            for start in (self.corner, corner)
        )

    def share_hidden_by(self, other: Self) -> float:
        mine, theirs = self.overlap(other.corner, other.opacity.shape)
        mask = self.mask
        return (mask[mine] & other.mask[theirs]).sum() / mask.sum()

    def mask_in(self, shape: tuple[int, ...]) -> NDArray:
        mine, theirs = self.overlap((0, 0), shape)
        mask = np.zeros(shape, bool)
        mask[theirs] = self.mask[mine]
        return mask

    def paste_on(self, scene: NDArray) -> None:
        mine, theirs = self.overlap((0, 0), scene.shape)
        opacity = self.opacity[mine][..., None]
        scene[theirs] += opacity * (self.colour[mine] - scene[theirs])


def posed_sprite(cutout: Cutout, scale: float, roll: float, gain: float) -> Sprite:
    """Resize an object, turn it counter-clockwise, brighten it and soften its edge."""
    planes = np.dstack([np.float32(gain) * cutout.color, cutout.alpha]).transpose(
        2, 0, 1
    )
    planes = _scale_and_turn(planes, scale * cutout.factor, roll)
    soft = ndimage.gaussian_filter(planes, FEATHER, axes=(1, 2))
    # Only the opacity is blurred; the blurred paint just carries the colour outwards.
    filled = planes + 0.02 * soft
    colour = (filled[:-1] / (filled[-1] + 1e-9)).clip(0, 255).transpose(1, 2, 0)
    window = bounding_window(soft[-1] > 0.01)
    return Sprite(colour[window], soft[-1][window])


def oval_sprite(colour: NDArray) -> Sprite:
    """Cut the largest oval out of ``(h, w, c)`` pixels, with the same soft edge."""
    y, x = (np.linspace(-1, 1, side) * (1 + 4 / side) for side in colour.shape[:2])
    inside = (np.hypot(x, y[:, None]) < 1).astype(np.float32)
    return Sprite(colour, ndimage.gaussian_filter(inside, FEATHER))


def _scale_and_turn(planes: NDArray, scale: float, roll: float) -> NDArray:
    back = rolling(roll) / scale  # On (row, column), this undoes the roll.
    side = int(scale * np.hypot(*planes.shape[1:])) + 2 * RIM
    offset = (np.array(planes.shape[1:]) - 1) / 2 - back @ np.full(2, (side - 1) / 2)
    blur = max(0.0, (1 / scale - 1) / 2)
    return np.array(
        [
            ndimage.affine_transform(
                plane, back, offset, (side, side), order=1, mode="grid-constant"
            )
            for plane in ndimage.gaussian_filter(planes, blur, axes=(1, 2))
        ]
    )
