"""How much each cue counts, in units of one unbroken bond between two cells."""

from typing import NamedTuple

import numpy as np


class Weights(NamedTuple):
    """The constants of one cut."""

    #: The share by which the light on the background may stray from the estimate.
    drift: float
    #: The least and the most light that shadows and blotches leave, as shares of that.
    darkest: float
    lightest: float
    #: For foreground: a colour that no such light gives the background.
    foreign: float
    #: For foreground: darker or lighter than the background, as a shadow may be too.
    darker: float
    lighter: float
    #: Those two reach their full weight this many tolerances past the first.
    ramp: float
    #: For foreground: at a sharp edge, the side that is less like the background.
    inner_side: float
    #: For background: the other side.
    outer_side: float
    #: For background: the background's own colour.
    match: float
    #: For background: a soft slope.
    soft: float
    #: What is added to a bond far from any edge, and to one on a soft slope.
    calm_bond: float
    soft_bond: float
    #: The share of a neighbour's tint that is put down to blur.
    spill: float


# Found by stochastic search for the best masks, on renders under the conditions of
# benchmarks/conditions.py and on photos; docs/cropping.md says which.
# fmt: off
_TABLE = np.array([
    #  first cut        second cut
    # level   hue     level    hue
    [0.035, 0.464,    0.032, 0.665],  # drift
    [0.429, 0.307,    0.344, 0.322],  # darkest
    [1.107, 1.885,    1.934, 3.212],  # lightest
    [0.214, 0.081,    1.230, 0.938],  # foreign
    [4.698, 1.563,    0.030, 0.164],  # darker
    [0.020, 0.012,    0.142, 0.007],  # lighter
    [1.810, 4.884,    2.960, 4.029],  # ramp
    [0.740, 0.462,    0.788, 0.508],  # inner_side
    [0.418, 0.016,    0.066, 0.062],  # outer_side
    [0.761, 0.646,    2.067, 0.314],  # match
    [0.154, 0.003,    0.076, 0.228],  # soft
    [0.177, 0.947,    0.802, 0.156],  # calm_bond
    [0.011, 0.716,    3.358, 0.024],  # soft_bond
    [0.078, 0.022,    0.287, 0.038],  # spill
])
# fmt: on


def weights_of_cuts(hue_tells: float) -> tuple[Weights, Weights]:
    """Give the float32 weights of both cuts.

    `hue_tells` runs from 0, where only its level tells the object from the
    background, to 1, where hue is enough and light and shade can be ignored.
    """
    by_level, by_hue = _TABLE[:, ::2], _TABLE[:, 1::2]
    first, second = (by_level * (by_hue / by_level) ** hue_tells).astype(np.float32).T
    return Weights(*first), Weights(*second)
