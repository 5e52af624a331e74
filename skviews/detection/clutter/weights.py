"""The weights that turn measures into log odds. ``training/clutter.py`` learns them."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Weights(NamedTuple):
    """Each array goes with a vector that `scan` or `measures` makes."""

    #: Of a cell's measures, for the log odds that an object lies there.
    scan: NDArray
    #: Of a candidate's measures, for the log odds that it ends up right: at the first
    #: look, after each step, and when it is finished.
    first: NDArray
    later: NDArray
    final: NDArray


@cache
def shipped_weights() -> Weights:
    """Read the weights that come with the package."""
    saved = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
    return Weights(**{name: np.array(values) for name, values in saved.items()})
