"""How much each cue counts, in units of one unbroken bond between two cells."""

from typing import NamedTuple

import numpy as np


class Weights(NamedTuple):
    """The constants of one cut."""

    #: The share by which the light on the ground may stray from the estimate.
    drift: float
    #: The least and the most light that shadows and blotches leave, as shares of that.
    darkest: float
    lightest: float
    #: For figure: a colour that no such light gives the ground.
    foreign: float
    #: For figure: darker or lighter than the ground, as a shadow or a blotch is too.
    darker: float
    lighter: float
    #: Those two reach their full weight this many tolerances past the first.
    ramp: float
    #: For figure: at a sharp edge, the side that is less like the ground.
    inner_side: float
    #: For ground: the other side.
    outer_side: float
    #: For ground: the ground's own colour.
    match: float
    #: For ground: a soft slope.
    soft: float
    #: What is added to a bond far from any edge, and to one on a soft slope.
    calm_bond: float
    soft_bond: float


# Found by stochastic search for the best masks, on renders under the conditions of
# benchmarks/conditions.py and on photos; docs/cropping.md says which.
# fmt: off
_TABLE = np.array([
    #  first cut        second cut
    # level   hue     level    hue
    [0.037, 0.494,    0.029, 0.971],  # drift
    [0.401, 0.314,    0.357, 0.343],  # darkest
    [1.220, 1.891,    2.079, 3.033],  # lightest
    [0.212, 0.092,    1.466, 1.176],  # foreign
    [2.840, 1.392,    0.028, 0.122],  # darker
    [0.024, 0.010,    0.120, 0.006],  # lighter
    [1.580, 5.436,    1.868, 3.418],  # ramp
    [0.765, 0.584,    0.555, 0.663],  # inner_side
    [0.455, 0.027,    0.102, 0.059],  # outer_side
    [0.519, 0.710,    1.803, 0.344],  # match
    [0.136, 0.002,    0.077, 0.160],  # soft
    [0.202, 0.773,    0.623, 0.105],  # calm_bond
    [0.013, 0.461,    3.303, 0.022],  # soft_bond
])
# fmt: on


def weights_of_cuts(hue_tells: float) -> tuple[Weights, Weights]:
    """Give the float32 weights of both cuts.

    `hue_tells` runs from 0, where only its level tells the object from the ground, to
    1, where hue is enough and light and shade can be ignored.
    """
    by_level, by_hue = _TABLE[:, ::2], _TABLE[:, 1::2]
    first, second = (by_level * (by_hue / by_level) ** hue_tells).astype(np.float32).T
    return Weights(*first), Weights(*second)
