"""The generator of scenes: its arguments, and the truth that it reports."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch, check_random_state
from sklearn.utils._param_validation import Interval, validate_params

from skviews._core.ranges import check_range
from skviews._core.viewpoints import check_viewpoints
from skviews._image.boxes import box_of
from skviews._io.sources import PictureList
from skviews.datasets._chair_views import make_chairs
from skviews.datasets._scenes.photographs import shipped_photographs
from skviews.datasets._scenes.stage import Placed, Stage

Views = Mapping[str, Any]

#: The seed of the chairs that serve as distractors: one that no user is likely to pick.
STRANGERS_SEED = 2**20
MAX_DISTRACTOR_SIZE = 512


@validate_params(
    {
        "views": [Mapping, None],
        "n_scenes": [Interval(Integral, 1, None, closed="left")],
        "distractors": [Mapping, list, tuple, None],
        "grounds": ["array-like", None],
        "max_roll": [Interval(Real, 0, 180, closed="both")],
        "hidden": [Interval(Real, 0, 1, closed="left")],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)
def make_scenes(
    views: Views | None = None,
    n_scenes: int = 10,
    *,
    n_objects: int | tuple[int, int] = (1, 3),
    distractors: Views | Sequence[Views] | None = None,
    n_distractors: int | tuple[int, int] = (2, 4),
    grounds: Sequence[Any] | None = None,
    shape: tuple[int, int] = (480, 640),
    scales: float | tuple[float, float] = (0.6, 1.6),
    max_roll: float = 15.0,
    hidden: float = 0.0,
    random_state: int | np.random.RandomState | None = None,
) -> Bunch:
    """Paste views of known objects on photographs, among objects that are not known.

    Known objects and distractors are resized, rolled, brightened by 0.7 to 1.3 and
    blended in alike, so that a seam gives nothing away.

    Parameters
    ----------
    views : data set, default=None
        The known objects: `images` and `target`, with `viewpoints` and `masks` if it
        has them. For a fair test these are views that were not trained on. By default,
        random views of the chairs of ``make_chairs(size=128)``.
    n_scenes : int, default=10
        The number of scenes.
    n_objects : int or (int, int), default=(1, 3)
        The number of known objects in a scene, or its least and greatest. They keep
        clear of each other where there is room.
    distractors : data set or list of them, default=None
        The unknown objects; each data set is drawn from equally often. By default,
        built-in chairs other than those of `make_chairs`.
    n_distractors : int or (int, int), default=(2, 4)
        The number of them behind the known objects.
    grounds : list of pictures or paths, default=None
        By default, twelve photographs that scikit-image and scikit-learn ship.
    shape : (int, int), default=(480, 640)
        The height and width of a scene.
    scales : float or (float, float), default=(0.6, 1.6)
        The size of an object against that in its view, or its least and greatest.
    max_roll : float, default=15
        The greatest turn in the picture, in degrees.
    hidden : float, default=0
        The share of each known object that lies behind a further distractor or an oval
        piece of a photograph.
    random_state : int, RandomState or None, default=None
        Makes the scenes repeatable.

    Returns
    -------
    data : sklearn.utils.Bunch
        `images`, uint8 of shape (n_scenes, h, w, 3), and lists that hold for each
        scene an array with a row for each of its k known objects:

        target : shape (k,)
            The object's name.
        boxes : shape (k, 4)
            x0, y0, x1, y1, hidden parts included; it fills ``image[y0:y1, x0:x1]``.
        masks : bool, shape (k, h, w)
            Its pixels, hidden ones included.
        viewpoints : shape (k, 2)
            Azimuth and elevation, or NaN if `views` has none.
        roll, scale : shape (k,)
            Its counter-clockwise turn in degrees, and its size against its view's.

    Examples
    --------
    >>> from skviews.datasets import make_chairs, make_scenes
    >>> views = make_chairs(2, 3, "random", size=64, renderer="software")
    >>> scenes = make_scenes(views, 4, n_objects=2, hidden=0.25, random_state=0)
    >>> scenes.images.shape, scenes.boxes[0].shape
    ((4, 480, 640, 3), (2, 4))
    """
    objects = check_range(n_objects, "n_objects", whole=True)
    others = check_range(n_distractors, "n_distractors", whole=True)
    if np.shape(shape) != (2,) or not all(
        isinstance(side, Integral) and side > 0 for side in shape
    ):
        raise ValueError(f"shape must be a height and a width in pixels; got {shape}.")
    sizes = check_range(scales, "scales")
    random = check_random_state(random_state)
    if views is None:
        views = _built_in_views(random, n_chairs=25, mesh_seed=0, size=128)
    _check_views(views, "views", ["images", "target"])
    stage = Stage(
        views,
        _distractor_sets(distractors, views, max(others) > 0, random),
        _ground_list(grounds),
        tuple(shape),
        sizes,
        max_roll,
        hidden,
        random,
    )
    images, truths = np.empty((n_scenes, *shape, 3), np.uint8), []
    for image in images:
        counts = [random.randint(low, high + 1) for low, high in (objects, others)]
        image[:], known = stage.compose(*counts)
        truths.append(_truth(views, known, stage.shape))
    return Bunch(images=images, **{key: [t[key] for t in truths] for key in truths[0]})


def _built_in_views(random: np.random.RandomState, **options: Any) -> Bunch:
    return make_chairs(
        n_views=4,
        sampling="random",
        random_state=random,
        renderer="software",
        **options,
    )


def _check_views(views: Views, name: str, needed: list[str]) -> None:
    if not isinstance(views, Mapping) or any(views.get(key) is None for key in needed):
        raise ValueError(f"{name} must be a data set with {' and '.join(needed)}.")
    count = len(views["images"])
    if count == 0:
        raise ValueError(f"{name} has no images.")
    for key in ("target", "viewpoints", "masks"):
        if views.get(key) is not None and len(views[key]) != count:
            raise ValueError(f"{name} has {len(views[key])} {key} for {count} images.")


def _distractor_sets(
    distractors: Views | Sequence[Views] | None,
    views: Views,
    needed: bool,
    random: np.random.RandomState,
) -> Sequence[Views]:
    if distractors is None:
        if not needed:
            return []
        first = PictureList([views["images"][0]]).read(0)
        size = min(max(first.shape), MAX_DISTRACTOR_SIZE)
        return [
            _built_in_views(random, n_chairs=12, mesh_seed=STRANGERS_SEED, size=size)
        ]
    sets = [distractors] if isinstance(distractors, Mapping) else distractors
    if needed and not sets:
        raise ValueError("distractors is empty; for none, pass n_distractors=0.")
    for data in sets:
        _check_views(data, "distractors", ["images"])
    return sets


def _ground_list(grounds: Sequence[Any] | None) -> PictureList:
    items = shipped_photographs() if grounds is None else list(grounds)
    if not items:
        raise ValueError("grounds needs at least one picture or path.")
    return PictureList(items)


def _truth(views: Views, known: list[Placed], shape: tuple[int, ...]) -> dict:
    indices = [placed.view for placed in known]
    masks = [placed.sprite.mask_in(shape) for placed in known]
    viewpoints = np.full((len(known), 2), np.nan)
    if views.get("viewpoints") is not None:
        viewpoints = check_viewpoints(views["viewpoints"])[indices]
    return {
        "target": np.asarray(views["target"])[indices],
        "boxes": np.array([box_of(mask) for mask in masks], int).reshape(-1, 4),
        "masks": np.array(masks, bool).reshape(-1, *shape),
        "viewpoints": viewpoints,
        "roll": np.array([placed.roll for placed in known]),
        "scale": np.array([placed.scale for placed in known]),
    }
