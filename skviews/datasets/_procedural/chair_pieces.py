"""The bases, seats, backs and arms of the built-in chairs.

Lengths are in metres. A chair stands on y = 0 and faces +z. Backs are built upright
from the origin, and the caller leans them and sets them on the seat.
"""

from dataclasses import dataclass

import numpy as np

from skviews.datasets._procedural.solids import (
    Solid,
    circle,
    join,
    pad,
    pair,
    rounded,
    tube,
)


@dataclass(frozen=True)
class Sizes:
    """The measures that the pieces of one chair share."""

    width: float
    depth: float
    height: float  #: of the seat's underside
    padding: float  #: the seat's thickness
    back: float  #: the back's height
    recline: float  #: in degrees
    rod: float  #: the radius of the legs and rails
    splay: float  #: how far a foot lies outside the top of its leg
    outline: float  #: of the seat and back, from 2 for round to 20 for square
    arm: float  #: the arms' height above the seat
    count: int  #: of slats or spindles
    sides: int  #: of a rod's section

    @property
    def corner(self) -> tuple[float, float]:
        """The x and z at which the frame meets the seat."""
        share = 0.48 * 2 ** (-1 / self.outline)
        return share * self.width - self.rod / 2, share * self.depth - self.rod / 2

    @property
    def top(self) -> float:
        """The height of the sitting surface."""
        return self.height + self.padding

    def bar(self, *corners: tuple[float, float, float], gauge: float = 1) -> Solid:
        """Make a rod through some points, bent smoothly at the inner ones."""
        return tube(rounded(corners, 0.07), gauge * self.rod, self.sides)


def plain_legs(s: Sizes) -> Solid:
    return _four_legs(s, [1.0, 1.0])


def tapered_legs(s: Sizes) -> Solid:
    return _four_legs(s, [0.55, 1.3])


def turned_legs(s: Sizes) -> Solid:
    return _four_legs(s, [0.6, 1.1, 0.6, 0.8, 1.1, 1.4, 1.6, 0.7, 1.4, 1.2])


def braced_legs(s: Sizes) -> Solid:
    x, z = np.add(s.corner, 0.6 * s.splay)
    y = 0.4 * s.height
    side = s.bar((x, y, -z), (x, y, z), gauge=0.7)
    return join(plain_legs(s), pair(side), s.bar((-x, y, 0), (x, y, 0), gauge=0.7))


def _four_legs(s: Sizes, profile: list[float]) -> Solid:
    x, z = s.corner
    foot, hip = (x + s.splay, 0, z + s.splay), (x, s.height + s.padding / 2, z)
    leg = tube(
        np.linspace(foot, hip, len(profile)), np.multiply(profile, s.rod), s.sides
    )
    return join(pair(leg), pair(leg).turned("y", 180))


def crossed_legs(s: Sizes) -> Solid:
    (x, z), y = s.corner, s.height + s.rod
    toe, inner = z + s.splay, x - 2 * s.rod
    forward = s.bar((x, y, -z), (x, 0, toe), (-x, 0, toe), (-x, y, -z))
    return join(forward, pair(s.bar((inner, y, z), (inner, 0, -toe))))


def cantilever(s: Sizes) -> Solid:
    (x, z), y = s.corner, s.height
    heel = -z - s.splay
    return pair(s.bar((x, y, -z), (x, y, z), (x, 0, z), (x, 0, heel), (0, 0, heel)))


def sled(s: Sizes) -> Solid:
    (x, z), y = s.corner, s.height + s.rod
    out, toe = x + s.splay, z + s.splay
    return pair(s.bar((x, y, z), (out, 0, toe), (out, 0, -toe), (x, y, -z)))


def pedestal(s: Sizes) -> Solid:
    shares = np.array([0, 0.03, 0.07, 0.13, 0.25, 0.5, 0.8, 0.93, 1])
    foot = 0.4 * s.width + s.splay
    radii = [foot, foot, 0.5 * foot, 0.06, 0.035, 0.025, 0.035, 0.07, 0.13]
    return tube(np.outer(shares, [0, s.height + s.padding / 3, 0]), radii, sides=20)


def star(s: Sizes) -> Solid:
    spoke = tube([(0, 0.1, 0), (0.27 + s.splay, 0.01, 0)], [0.03, 0.014], 4)
    return _swivel(s, spoke, [45, 135, 225, 315])


def castors(s: Sizes) -> Solid:
    reach = 0.26 + s.splay
    spoke = tube([(0, 0.13, 0), (reach + 0.01, 0.075, 0)], [0.03, 0.02], 4)
    wheel = tube([(reach, 0.033, -0.022), (reach, 0.033, 0.022)], 0.033, 10)
    return _swivel(s, join(spoke, wheel), [54, 126, 198, 270, 342])


def _swivel(s: Sizes, spoke: Solid, angles: list[float]) -> Solid:
    heights = [0.07, 0.23, 0.235, s.height - 0.04, s.height + s.padding / 3]
    column = tube(np.outer(heights, [0, 1, 0]), [0.035, 0.035, 0.02, 0.02, 0.1], 10)
    return join(column, *(spoke.turned("y", angle) for angle in angles))


def solid_seat(s: Sizes) -> Solid:
    cushion = pad(s.width, s.depth, s.padding, s.outline, edge=5)
    return cushion.turned("x", 90).moved(y=s.height + s.padding / 2)


def slatted_seat(s: Sizes) -> Solid:
    (x, z), n = s.corner, s.count + 2
    slat = pad(s.width, s.padding, 1.5 * z / (n - 1), outline=20, edge=20)
    slats = [slat.moved(0, s.top - s.padding / 2, at) for at in np.linspace(-z, z, n)]
    return join(*slats, pair(s.bar((x, s.height, -z), (x, s.height, z))))


def ladder_back(s: Sizes) -> Solid:
    n = s.count - 1
    heights = s.back * (0.92 - 0.75 * np.arange(n) / n)
    return join(_posts(s), *(_rail(s, 0.4 * s.back / n).moved(y=y) for y in heights))


def spindle_back(s: Sizes) -> Solid:
    places = np.linspace(-1, 1, s.count + 2)[1:-1] * s.corner[0]
    spindles = [s.bar((0.8 * x, 0, 0), (x, 0.9 * s.back, 0), gauge=0.5) for x in places]
    return _framed(s, join(*spindles))


def splat_back(s: Sizes) -> Solid:
    splat = pad(0.95 * s.back, 0.3 * s.width, 0.015, outline=3).turned("z", 90)
    return _framed(s, splat.moved(y=0.46 * s.back))


def cross_back(s: Sizes) -> Solid:
    x = s.corner[0]
    return _framed(s, pair(s.bar((-x, 0.04, 0), (x, 0.88 * s.back, 0), gauge=0.7)))


def hoop_back(s: Sizes) -> Solid:
    half = circle(1, 24)[:13] * [s.corner[0], 0.4 * s.back] + [0, 0.6 * s.back]
    arch = np.vstack([(half[0, 0], 0), half, (half[-1, 0], 0)])
    places = np.linspace(-1, 1, s.count + 2)[1:-1] * s.corner[0]
    tops = np.interp(places, *half[::-1].T)
    spindles = [
        s.bar((0.7 * x, 0, 0), (x, y, 0), gauge=0.5)
        for x, y in zip(places, tops, strict=True)
    ]
    return join(tube(np.pad(arch, ((0, 0), (0, 1))), s.rod), *spindles)


def curved_back(s: Sizes) -> Solid:
    band = pad(1.05 * s.width, 0.45 * s.back, 0.025, s.outline).bent(0.55)
    band = band.moved(0, 0.8 * s.back, s.rod - s.corner[0] ** 2)
    return join(_posts(s, reach=0.88), band)


def stem_back(s: Sizes) -> Solid:
    cushion = pad(0.9 * s.width, 0.7 * s.back, 0.06, s.outline, edge=4).bent(0.7)
    stem = tube([(0, 0, 0.08), (0, 0, -0.03), (0, 0.6 * s.back, -0.03)], 0.028, 4)
    return join(stem, cushion.moved(y=0.7 * s.back))


def padded_back(s: Sizes) -> Solid:
    thickness = 0.03 + 0.6 * s.padding
    cushion = pad(1.1 * s.back, 0.95 * s.width, thickness, 1.5 * s.outline, edge=5)
    return cushion.turned("z", 90).moved(y=0.5 * s.back)


def tub_back(s: Sizes) -> Solid:
    radius, height = 0.5 * s.width, 0.85 * s.back
    wall = pad(3.3 * radius, height, 0.045, s.outline).bent(radius)
    return wall.moved(0, 0.42 * height, -0.03)


def _posts(s: Sizes, reach: float = 1) -> Solid:
    x = s.corner[0]
    return pair(s.bar((x, 0, 0), (x, reach * s.back, 0)))


def _rail(s: Sizes, height: float) -> Solid:
    return pad(2 * s.corner[0] + s.rod, height, 1.2 * s.rod, outline=20, edge=20)


def _framed(s: Sizes, filling: Solid) -> Solid:
    return join(_posts(s), _rail(s, 0.16 * s.back).moved(y=0.92 * s.back), filling)


def post_arm(s: Sizes) -> Solid:
    (x, z), y, rear = s.corner, s.top + s.arm, _arm_rear(s)
    rest = pad(z - rear + 0.04, 0.055, 0.024).turned("x", 90).turned("y", 90)
    post = s.bar((x, s.height, 0.8 * z), (x, y, 0.8 * z), gauge=0.8)
    return join(post, rest.moved(x, y, (z + rear) / 2))


def loop_arm(s: Sizes) -> Solid:
    (x, z), y, low = s.corner, s.top + s.arm, s.height + s.padding / 2
    out, front, rear = s.width / 2 + 0.02, 0.8 * z, -0.8 * z
    return s.bar((x, low, front), (out, y, front), (out, y, rear), (x, low, rear))


def tee_arm(s: Sizes) -> Solid:
    x, y = s.width / 2 + 0.04, s.top + s.arm
    rest = pad(0.55 * s.depth, 0.07, 0.03, outline=4).turned("x", 90).turned("y", 90)
    post = s.bar((0.3 * x, s.height, 0), (x, s.height, 0), (x, y, 0), gauge=1.3)
    return join(post, rest.moved(x, y))


def padded_arm(s: Sizes) -> Solid:
    height = s.padding + s.arm
    side = pad(s.depth, height, 0.6 * s.padding, outline=10, edge=4).turned("y", 90)
    return side.moved(s.width / 2, s.height + height / 2)


def _arm_rear(s: Sizes) -> float:
    """Give the z at which an arm meets the leaning back."""
    return -s.corner[1] - (s.arm + s.padding / 2) * np.tan(np.radians(s.recline))
