"""The built-in chairs: which pieces go together, and in what sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, validate_params
from trimesh import Trimesh

from skviews.datasets._procedural import chair_pieces as pieces
from skviews.datasets._procedural.chair_pieces import Sizes
from skviews.datasets._procedural.solids import Solid, join, pair

Piece = Callable[[Sizes], Solid]

MAX_CHAIRS = 10_000
#: One chair in this many is the one before it with another back.
RELATIVE_EVERY = 5

USUAL_SIZES = {
    "width": (0.40, 0.52),
    "depth": (0.38, 0.48),
    "height": (0.38, 0.46),
    "padding": (0.025, 0.06),
    "back": (0.36, 0.56),
    "recline": (3, 14),
    "rod": (0.016, 0.025),
    "splay": (0.0, 0.05),
    "outline": (2.5, 10),
    "arm": (0.17, 0.24),
}


@dataclass(frozen=True)
class Style:
    """The pieces that suit each other, and the sizes that are not the usual ones."""

    name: str
    bases: list[Piece]
    backs: list[Piece]
    arms: list[Piece | None]
    sizes: dict[str, tuple[float, float]]
    seat: Piece = pieces.solid_seat
    sides: int = 8


STYLES = [
    Style(
        "dining",
        [pieces.plain_legs, pieces.tapered_legs, pieces.braced_legs],
        [pieces.ladder_back, pieces.splat_back, pieces.cross_back, pieces.padded_back],
        [None, None, pieces.post_arm],
        {"rod": (0.021, 0.03), "splay": (0, 0.02), "outline": (8, 20)},
        sides=4,
    ),
    Style(
        "office",
        [pieces.castors, pieces.castors, pieces.star],
        [pieces.stem_back, pieces.padded_back],
        [None, pieces.tee_arm, pieces.loop_arm],
        {"padding": (0.05, 0.1), "back": (0.42, 0.72), "rod": (0.013, 0.018)},
    ),
    Style(
        "windsor",
        [pieces.turned_legs, pieces.braced_legs, pieces.tapered_legs],
        [pieces.spindle_back, pieces.hoop_back],
        [None, None, pieces.post_arm],
        {"splay": (0.03, 0.08), "outline": (2.5, 5), "padding": (0.03, 0.045)},
    ),
    Style(
        "tubular",
        [pieces.cantilever, pieces.cantilever, pieces.sled],
        [pieces.curved_back, pieces.padded_back, pieces.ladder_back],
        [None, pieces.loop_arm],
        {"rod": (0.011, 0.016), "outline": (6, 14)},
    ),
    Style(
        "lounge",
        [pieces.tapered_legs, pieces.plain_legs, pieces.sled],
        [pieces.padded_back, pieces.curved_back],
        [pieces.padded_arm, pieces.padded_arm, pieces.post_arm],
        {
            "width": (0.55, 0.72),
            "depth": (0.52, 0.68),
            "height": (0.12, 0.26),
            "padding": (0.14, 0.24),
            "back": (0.5, 0.8),
            "recline": (8, 22),
            "outline": (7, 14),
        },
    ),
    Style(
        "bistro",
        [pieces.pedestal, pieces.pedestal, pieces.star, pieces.tapered_legs],
        [pieces.tub_back, pieces.curved_back],
        [None],
        {"outline": (2.2, 3), "back": (0.28, 0.48), "rod": (0.012, 0.017)},
    ),
    Style(
        "garden",
        [pieces.crossed_legs, pieces.crossed_legs, pieces.braced_legs],
        [pieces.ladder_back, pieces.spindle_back],
        [None, None, pieces.post_arm],
        {"padding": (0.015, 0.022), "rod": (0.011, 0.018), "outline": (12, 20)},
        seat=pieces.slatted_seat,
    ),
]


@dataclass(frozen=True)
class Chair:
    """One choice of pieces and sizes within a style."""

    style: Style
    sizes: Sizes
    base: Piece
    back: Piece
    arm: Piece | None

    def build(self) -> Trimesh:
        s = self.sizes
        back = self.back(s).turned("x", -s.recline)
        back = back.moved(0, s.height + s.padding / 2, -s.corner[1])
        arms = [pair(self.arm(s))] if self.arm else []
        return join(self.base(s), self.style.seat(s), back, *arms).to_mesh()


@validate_params(
    {
        "n_chairs": [Interval(Integral, 1, MAX_CHAIRS, closed="both")],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def make_chair_meshes(
    n_chairs: int = 25, random_state: int | np.random.RandomState | None = 0
) -> dict[str, Trimesh]:
    """Build meshes of distinct chairs.

    Seven styles take turns: dining, office, Windsor, tubular, lounge, bistro and
    garden. Every fifth chair is a close relative of the one before it, and differs
    from it only in its back.

    Parameters
    ----------
    n_chairs : int, default=25
        How many, up to 10,000. A longer list begins with the chairs of a shorter one.
    random_state : int, RandomState or None, default=0
        Draws each chair's pieces and sizes.

    Returns
    -------
    meshes : dict of str to trimesh.Trimesh
        The chairs by name, in metres, with +Y up, facing azimuth 0.

    Examples
    --------
    >>> from skviews.datasets import make_chair_meshes
    >>> list(make_chair_meshes(5))
    ['dining_001', 'office_002', 'windsor_003', 'tubular_004', 'tubular_005']
    """
    random = check_random_state(random_state)
    meshes = {}
    for number in range(1, n_chairs + 1):
        if number % RELATIVE_EVERY:
            n_drawn = number - 1 - number // RELATIVE_EVERY
            chair = _draw_chair(STYLES[n_drawn % len(STYLES)], random)
        else:
            others = [back for back in chair.style.backs if back is not chair.back]
            chair = replace(chair, back=_pick(others, random))
        meshes[f"{chair.style.name}_{number:03d}"] = chair.build()
    return meshes


def _draw_chair(style: Style, random: np.random.RandomState) -> Chair:
    ranges = USUAL_SIZES | style.sizes
    measures = {name: random.uniform(*ranges[name]) for name in ranges}
    sizes = Sizes(**measures, count=random.randint(3, 7), sides=style.sides)
    choices = style.bases, style.backs, style.arms
    return Chair(style, sizes, *(_pick(options, random) for options in choices))


def _pick(options: Sequence[Any], random: np.random.RandomState) -> Any:
    return options[random.randint(len(options))]
