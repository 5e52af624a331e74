"""Viewpoints spread over the viewing sphere."""

import math
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions, validate_params

GOLDEN_ANGLE = 180 * (3 - math.sqrt(5))
MAX_VIEWS = 10_000_000


@validate_params(
    {
        "n": [Interval(Integral, 1, MAX_VIEWS, closed="both")],
        "sampling": [StrOptions({"equal", "random"})],
        "hemisphere": [StrOptions({"upper", "full"})],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def view_sphere(
    n: int,
    sampling: Literal["equal", "random"] = "equal",
    hemisphere: Literal["upper", "full"] = "upper",
    random_state: int | np.random.RandomState | None = None,
) -> NDArray:
    """Spread viewpoints over the viewing sphere.

    Parameters
    ----------
    n : int
        The number of viewpoints.
    sampling : {"equal", "random"}, default="equal"
        "equal" gives each viewpoint the same area, along a Fibonacci spiral that
        climbs to the pole. "random" draws them uniformly by area.
    hemisphere : {"upper", "full"}, default="upper"
        Whether the camera stays above the object's centre or goes all round it.
    random_state : int, RandomState or None, default=None
        Seeds "random" sampling.

    Returns
    -------
    viewpoints : ndarray of shape (n, 2)
        Azimuth in [0, 360) and elevation, in degrees.

    Examples
    --------
    >>> from skviews.datasets import view_sphere
    >>> view_sphere(3).round()
    array([[  0.,  10.],
           [138.,  30.],
           [275.,  56.]])
    """
    if sampling == "equal":
        steps = np.arange(n)
        azimuth, area_below = steps * GOLDEN_ANGLE % 360, (steps + 0.5) / n
    else:
        turn, area_below = check_random_state(random_state).uniform(size=(n, 2)).T
        azimuth = 360 * turn
    height = area_below if hemisphere == "upper" else 2 * area_below - 1
    return np.column_stack([azimuth, np.degrees(np.arcsin(height))])
