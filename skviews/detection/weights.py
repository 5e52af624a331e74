"""The weights that turn measures into log odds. ``training/weights.py`` learns them."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Weights(NamedTuple):
    """Each array goes with a vector that `matching` or `relighting` makes."""

    #: Of a hypothesis's measures, for its log likelihood against its rivals.
    ranking: NDArray
    #: Of that log likelihood and the measures of the pixels, in a close call.
    close_call: NDArray
    #: Of the measures, the sharpness and 1, for the log odds that the object is
    #: this one and no stranger.
    presence: NDArray
    #: Of 1 and the edges' measure, for the log of an edge's error in fine pixels.
    edge_error: NDArray
    #: The sharpness from which a picture is clean.
    clean: NDArray


@cache
def shipped_weights() -> Weights:
    """Read the weights that come with the package."""
    saved = json.loads((files(__package__) / "weights.json").read_text("utf-8"))
    return Weights(**{name: np.array(values) for name, values in saved.items()})
