"""The built-in data set: views of the procedural chairs."""

from typing import Any, Literal

import numpy as np
from sklearn.utils import Bunch, check_random_state

from skviews.datasets._procedural.chairs import make_chair_meshes
from skviews.datasets._rendering.views import render_views
from skviews.datasets._sphere import view_sphere


def make_chairs(
    n_chairs: int = 25,
    n_views: int = 89,
    sampling: Literal["equal", "random"] = "equal",
    mesh_seed: int = 0,
    random_state: int | np.random.RandomState | None = None,
    *,
    hemisphere: Literal["upper", "full"] = "upper",
    **options: Any,
) -> Bunch:
    """Render the built-in chairs over the viewing sphere.

    The defaults give a training set in the manner of Blanz et al. (1996), and
    ``n_views=100, sampling="random"`` a test set of the same chairs.

    Parameters
    ----------
    n_chairs : int, default=25
        The number of chairs.
    n_views : int, default=89
        The number of views of each.
    sampling : {"equal", "random"}, default="equal"
        Equally spaced viewpoints, the same for all chairs, or random ones for each.
    mesh_seed : int, default=0
        Chooses the chairs, as the `random_state` of `make_chair_meshes`.
    random_state : int, RandomState or None, default=None
        Draws the random viewpoints, and nothing else.
    hemisphere : {"upper", "full"}, default="upper"
        The part of the viewing sphere to cover.
    **options
        Passed to `render_views`, such as `size`, `renderer` and `n_jobs`.

    Returns
    -------
    data : sklearn.utils.Bunch
        `images`, `target`, `viewpoints` and `masks`, as from `render_views`.

    Examples
    --------
    >>> from skviews.datasets import make_chairs
    >>> chairs = make_chairs(n_chairs=3, n_views=10, size=64, renderer="software")
    >>> chairs.images.shape
    (30, 64, 64)
    """
    meshes = make_chair_meshes(n_chairs, mesh_seed)
    random = check_random_state(random_state)
    viewpoints = [view_sphere(n_views, sampling, hemisphere, random) for _ in meshes]
    return render_views(meshes, viewpoints, **options)
