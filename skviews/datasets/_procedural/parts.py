"""The built-in machine parts: a catalogue drawn from the families' designs."""

import itertools
from collections.abc import Iterator
from numbers import Integral

import numpy as np
from sklearn.model_selection import ParameterGrid
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, validate_params
from trimesh import Trimesh

from skviews.datasets._procedural.part_families import FAMILIES

MAX_PARTS = 1000


@validate_params(
    {
        "n_parts": [Interval(Integral, 1, MAX_PARTS, closed="both")],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def make_part_meshes(
    n_parts: int = 200, random_state: int | np.random.RandomState | None = 0
) -> dict[str, Trimesh]:
    """Build meshes of machine parts, no two of the same shape.

    Five families take turns: two plates that differ by one hole, a left and a right
    lever, a bracket, a gear and a flange. The two of a pair share their number.

    Parameters
    ----------
    n_parts : int, default=200
        How many, up to 1,000. A longer list begins with the parts of a shorter one.
    random_state : int, RandomState or None, default=0
        Draws each family's designs, without replacement.

    Returns
    -------
    meshes : dict of str to trimesh.Trimesh
        The parts by name, in millimetres, lying flat with +Y up.

    Examples
    --------
    >>> from skviews.datasets import make_part_meshes
    >>> list(make_part_meshes(4))[2:]
    ['lever_001_left', 'lever_001_right']
    """
    return dict(itertools.islice(_catalogue(check_random_state(random_state)), n_parts))


def _catalogue(random: np.random.RandomState) -> Iterator[tuple[str, Trimesh]]:
    grids = [ParameterGrid(choices) for _, choices in FAMILIES.values()]
    designs = [[grid[i] for i in random.permutation(len(grid))] for grid in grids]
    for number, one_of_each in enumerate(zip(*designs, strict=False), start=1):
        for family, design in zip(FAMILIES, one_of_each, strict=True):
            build, _ = FAMILIES[family]
            for ending, solid in build(**design).items():
                lying_flat = solid.turned("x", -90).to_mesh()
                yield f"{family}_{number:03d}_{ending}", lying_flat
