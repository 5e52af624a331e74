"""One scene: a ground, distractors, the known objects, and things in front of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._image.foreground import cut_out, resize_mask
from skviews._io.sources import PictureList
from skviews.datasets._scenes.photographs import random_part
from skviews.datasets._scenes.sprites import RIM, Sprite, oval_sprite, posed_sprite

#: The least and greatest factor on an object's brightness.
GAINS = 0.7, 1.3
#: The standard deviation of the noise over the finished scene, of 255.
NOISE = 2.0
#: How many places are tried for a thing before the least crowded is taken.
ATTEMPTS = 30
#: An occluder is slid in from this many sides, each time in this many halvings.
N_SIDES, N_HALVINGS = 4, 11
#: An oval that hides too little is drawn again, this many times as large.
GROWTH = 1.2


class Placed(NamedTuple):
    """A view as it stands in a scene."""

    view: int
    scale: float
    roll: float
    sprite: Sprite


@dataclass(frozen=True)
class Stage:
    """What all the scenes of one call have in common."""

    views: Mapping[str, Any]
    distractors: Sequence[Mapping[str, Any]]
    grounds: PictureList
    shape: tuple[int, ...]
    scales: tuple[float, float]
    max_roll: float
    hidden: float
    random: np.random.RandomState

    def compose(
        self, n_objects: int, n_distractors: int
    ) -> tuple[NDArray, list[Placed]]:
        """Give a uint8 RGB scene, and the known objects in it."""
        known: list[Placed] = []
        for _ in range(n_objects):
            placed = self._pose(self.views)
            sprite = self._find_room(placed.sprite, [one.sprite for one in known])
            known.append(placed._replace(sprite=sprite))
        objects = [placed.sprite for placed in known]
        behind = [self._find_room(self._distractor(), []) for _ in range(n_distractors)]
        in_front = [self._occluder(one, objects) for one in objects if self.hidden]
        scene = self._photograph(self.shape)
        for sprite in behind + objects + in_front:
            sprite.paste_on(scene)
        scene += self.random.normal(0, NOISE, scene.shape)
        return np.rint(scene.clip(0, 255)).astype(np.uint8), known

    def _photograph(self, shape: tuple[int, ...]) -> NDArray:
        photograph = self.grounds[self.random.randint(len(self.grounds))]
        return random_part(photograph, shape, self.random)

    def _pose(self, data: Mapping[str, Any]) -> Placed:
        view = self.random.randint(len(data["images"]))
        picture = PictureList([data["images"][view]], view).read(0)
        mask = None
        if data.get("masks") is not None:
            mask = resize_mask(data["masks"][view], picture.pixels.shape[:2])
        cutout = cut_out(picture.pixels, mask=mask)
        if not cutout.alpha.any():
            raise ValueError(f"There is no object to paste in {picture.name}.")
        scale = self.random.uniform(*self.scales)
        roll = self.random.uniform(-self.max_roll, self.max_roll)
        zoom = scale * max(picture.shape) / max(picture.pixels.shape[:2])
        sprite = posed_sprite(cutout, zoom, roll, self.random.uniform(*GAINS))
        return Placed(view, scale, roll, sprite)

    def _distractor(self) -> Sprite:
        data = self.distractors[self.random.randint(len(self.distractors))]
        return self._pose(data).sprite

    def _find_room(self, sprite: Sprite, others: list[Sprite]) -> Sprite:
        """Put a sprite in the frame, if it fits, and clear of `others` if it can be."""
        slack = np.abs(np.subtract(self.shape, sprite.opacity.shape)) / 2
        shifts = self.random.uniform(-slack, slack, (ATTEMPTS, 2))
        tries = map(sprite.centred_at, np.divide(self.shape, 2) + shifts)
        return min(tries, key=lambda one: _crowding(one, others))

    def _occluder(self, target: Sprite, objects: list[Sprite]) -> Sprite:
        """Slide a distractor, or an oval of a photograph, in front of `target`."""
        side = max(target.opacity.shape)
        sprite = None
        if self.distractors and self.random.rand() < 0.5:
            sprite = self._distractor().centred_at(target.centre)
        while sprite is None or target.share_hidden_by(sprite) < self.hidden:
            shape = (side * self.random.uniform(0.5, 1, 2)).astype(int) + 2 * RIM
            sprite = oval_sprite(self._photograph(shape)).centred_at(target.centre)
            side = GROWTH * side
        others = [other for other in objects if other is not target]
        angles = self.random.uniform(0, 2 * np.pi, N_SIDES)
        tries = (self._slide(sprite, target, angle) for angle in angles)
        return min(tries, key=lambda one: _crowding(one, others))

    def _slide(self, sprite: Sprite, target: Sprite, angle: float) -> Sprite:
        """Find by bisection how far off centre `sprite` hides the wanted share."""
        reach = np.hypot(*np.add(sprite.opacity.shape, target.opacity.shape))
        near = target.centre
        far = near + reach * np.array([np.sin(angle), np.cos(angle)])
        for _ in range(N_HALVINGS):
            middle = (near + far) / 2
            enough = target.share_hidden_by(sprite.centred_at(middle)) >= self.hidden
            near, far = (middle, far) if enough else (near, middle)
        return sprite.centred_at(near)


def _crowding(sprite: Sprite, others: list[Sprite]) -> float:
    return sum(other.share_hidden_by(sprite) for other in others)
