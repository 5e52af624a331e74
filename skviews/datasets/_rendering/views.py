"""Render each mesh from each viewpoint."""

import os
from contextlib import closing
from numbers import Integral, Real
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Bunch
from sklearn.utils._param_validation import Interval, StrOptions, validate_params

from skviews._core.camera import Camera, framing_distance
from skviews._core.viewpoints import camera_axes, to_directions
from skviews.datasets._mesh_checks import Meshes, check_meshes
from skviews.datasets._rendering.batches import Job
from skviews.datasets._rendering.poses import (
    Viewpoints,
    roll_by_picture,
    viewpoints_by_mesh,
)
from skviews.datasets._rendering.renderers import choose_renderer
from skviews.datasets._rendering.storage import join_batches
from skviews.datasets._rendering.studio import GREY, Colour, Studio, check_colour

MAX_GIB_IN_MEMORY = 16


@validate_params(
    {
        "size": [Interval(Integral, 1, 4096, closed="both")],
        "renderer": [StrOptions({"auto", "pyrender", "software"})],
        "field_of_view": [Interval(Real, 0.1, 150, closed="both")],
        "distance": [Interval(Real, 1.01, 2000, closed="both"), None],
        "light": ["array-like"],
        "masks": ["boolean"],
        "landmarks": [Interval(Integral, 1, 2000, closed="both"), None],
        "memmap": [str, os.PathLike, None],
        "n_jobs": [Integral, None],
        "progress": ["boolean"],
    },
    prefer_skip_nested_validation=True,
)
def render_views(
    meshes: Meshes,
    viewpoints: Viewpoints,
    size: int = 256,
    renderer: Literal["auto", "pyrender", "software"] = "auto",
    *,
    field_of_view: float = 30.0,
    distance: float | None = None,
    roll: ArrayLike = 0.0,
    light: tuple[float, float] = (-25.0, 40.0),
    color: Colour = GREY,
    background: Colour = "white",
    masks: bool = True,
    landmarks: int | None = None,
    memmap: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Bunch:
    """Render each mesh from each viewpoint.

    The pictures are in perspective, upright and antialiased. Each mesh is centred on
    its bounding box and scaled to a radius of 1, so its unit and origin do not matter.

    Parameters
    ----------
    meshes : dict of str to trimesh.Trimesh, list of Trimesh, or Trimesh
        The objects, with +Y up. Nameless ones become "mesh0", "mesh1" and so on.
    viewpoints : array-like of shape (n, 2) or (n,), or a list or dict of them
        Azimuth and elevation in degrees, or a turntable's azimuth. A list of
        ``(n, 2)`` arrays, or a dict by name, gives each mesh a set of its own.
    size : int, default=256
        The side of the pictures in pixels, up to 4096.
    renderer : {"auto", "pyrender", "software"}, default="auto"
        "auto" is pyrender or, with one warning where OpenGL cannot start, the software
        renderer. Their pictures are alike, and may be mixed.
    field_of_view : float, default=30
        The angle across the frame, from 0.1 to 150 degrees.
    distance : float, default=None
        From the camera to the object's centre, in radii. By default the object nearly
        fills the frame and never leaves it, which is 4.0 radii at 30 degrees.
    roll : float or array-like, default=0
        Turns the object counter-clockwise in the picture, in degrees: one angle for
        all, one for each viewpoint, or one for each picture.
    light : (float, float), default=(-25, 40)
        How many degrees to the right of the camera and above it the key light is.
    color : float, (float, float, float) or str, default=0.75
        The object's grey level or RGB colour in 0..1, or a colour's name. "mesh" takes
        the mesh's own face colours, vertex colours, materials or texture.
    background : float, (float, float, float) or str, default="white"
        The ground's grey level or RGB colour in 0..1, or a colour's name.
    masks : bool, default=True
        Whether to return masks, which take as much room as grey pictures.
    landmarks : int, default=None
        How many points to spread over each mesh and follow through its pictures, up to
        2000. The same mesh and number always give the same points.
    memmap : str or path-like, default=None
        A new ``.npy`` file to stream the pictures to; masks go beside it, as
        ``<stem>_masks.npy``. Both come back memory-mapped. Nothing is overwritten, and
        an interrupted call leaves no file. Needed for more than 16 GiB.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the pictures.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    data : sklearn.utils.Bunch
        One entry for each picture, all of the first mesh first, in the fields:

        images : uint8 ndarray of shape (n, size, size) or (n, size, size, 3)
            Grey, unless `color` or `background` asks for colour.
        target : ndarray of shape (n,)
            The mesh's name.
        viewpoints : ndarray of shape (n, 2)
            Azimuth and elevation.
        roll : ndarray of shape (n,)
            The turn in the picture.
        masks : bool ndarray of shape (n, size, size), if asked for
            The pixels of which the object covers at least half.
        landmarks : ndarray of shape (n, landmarks, 2), if asked for
            Pixel (x, y) from the top-left pixel's centre; NaN where hidden.

    Examples
    --------
    >>> import trimesh
    >>> from skviews.datasets import render_views, view_sphere
    >>> meshes = {"box": trimesh.creation.box(), "ball": trimesh.creation.icosphere()}
    >>> data = render_views(meshes, view_sphere(3), size=64, renderer="software")
    >>> data.images.shape
    (6, 64, 64)
    >>> data.target.tolist()
    ['box', 'box', 'box', 'ball', 'ball', 'ball']
    """
    named = check_meshes(meshes)
    sets = viewpoints_by_mesh(viewpoints, list(named))
    counts = [len(one_set) for one_set in sets]
    paint, ground = _check_colours(color, background)
    paths = _check_room(memmap, sum(counts) * int(size) ** 2, len(ground), masks)
    data = Bunch(
        target=np.repeat(list(named), counts),
        viewpoints=np.concatenate(sets),
        roll=roll_by_picture(roll, counts),
    )
    distance = distance or framing_distance(field_of_view)
    camera = Camera(int(size), float(field_of_view), float(distance))
    studio = Studio(camera, _check_light(light), ground)
    job = Job(choose_renderer(renderer), studio, paint, masks, landmarks)

    poses = np.split(camera_axes(data.viewpoints, data.roll), np.cumsum(counts)[:-1])
    work = zip(named.values(), poses, strict=True)
    with closing(job.run(work, n_jobs, progress)) as batches:
        return Bunch(**join_batches(batches, sum(counts), paths), **data)


def _check_colours(color: Colour, background: Colour) -> tuple[NDArray | None, NDArray]:
    """Give the object's colour, None for its own, and the ground's in each channel."""
    is_own = isinstance(color, str) and color == "mesh"
    paint = None if is_own else check_colour(color, "color")
    ground = np.rint(255 * check_colour(background, "background")).astype(np.uint8)
    channels = 3 if paint is None else max(len(paint), len(ground))
    return paint, np.resize(ground, channels)


def _check_light(light: ArrayLike) -> NDArray:
    angles = np.asarray(light, dtype=np.float64)
    if angles.shape != (2,) or not np.isfinite(angles).all():
        raise ValueError(
            f"light must be an azimuth and an elevation in degrees; got {light!r}."
        )
    return to_directions(angles)


def _check_room(
    memmap: str | os.PathLike | None, n_pixels: int, channels: int, masks: bool
) -> dict[str, Path]:
    """Give the file for each field that goes to disk; the rest must fit in memory."""
    if memmap is None:
        gib = n_pixels * (channels + int(masks)) / 2**30
        if gib > MAX_GIB_IN_MEMORY:
            raise ValueError(
                f"These views need {gib:,.0f} GiB, and the limit in memory is "
                f'{MAX_GIB_IN_MEMORY}. Stream them to disk with memmap="views.npy".'
            )
        return {}
    paths = {"images": Path(memmap).expanduser()}
    if masks:
        paths["masks"] = paths["images"].with_stem(f"{paths['images'].stem}_masks")
    return paths
