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

from skviews._core.viewpoints import to_directions
from skviews._io.mesh_checks import Meshes, check_meshes
from skviews.datasets._rendering.batches import RenderJob
from skviews.datasets._rendering.framing import centred_camera, framing_distance
from skviews.datasets._rendering.poses import (
    Sets,
    poses_by_mesh,
    roll_by_picture,
    viewpoints_by_mesh,
)
from skviews.datasets._rendering.renderers import choose_renderer
from skviews.datasets._rendering.settings import (
    GREY,
    Colour,
    RenderSettings,
    check_colour,
)
from skviews.datasets._rendering.storage import join_batches
from skviews.geometry import Camera, check_camera, make_poses, rotation_from_viewpoint

MAX_GIB_IN_MEMORY = 16
MAX_SIDE = 4096
FIELD_OF_VIEW = 30.0


@validate_params(
    {
        "size": [Interval(Integral, 1, MAX_SIDE, closed="both"), "array-like"],
        "renderer": [StrOptions({"auto", "pyrender", "software"})],
        "field_of_view": [Interval(Real, 0.1, 150, closed="both")],
        "distance": [Interval(Real, 1.01, 2000, closed="both"), None],
        "light": ["array-like"],
        "masks": ["boolean"],
        "depth": ["boolean"],
        "landmarks": [Interval(Integral, 1, 2000, closed="both"), None],
        "memmap": [str, os.PathLike, None],
        "n_jobs": [Integral, None],
        "progress": ["boolean"],
    },
    prefer_skip_nested_validation=True,
)
def render_views(
    meshes: Meshes,
    viewpoints: Sets | None = None,
    size: int | tuple[int, int] = 256,
    renderer: Literal["auto", "pyrender", "software"] = "auto",
    *,
    poses: Sets | None = None,
    camera: Camera | ArrayLike | None = None,
    field_of_view: float = FIELD_OF_VIEW,
    distance: float | None = None,
    roll: ArrayLike = 0.0,
    light: tuple[float, float] = (-25.0, 40.0),
    color: Colour = GREY,
    background: Colour = "white",
    masks: bool = True,
    depth: bool = False,
    landmarks: int | None = None,
    memmap: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Bunch:
    """Render each mesh from each viewpoint, or in each pose.

    The pictures are in perspective and antialiased. With `viewpoints`, a mesh stands
    upright with the centre of its bounding box on the camera's axis, and its unit and
    origin do not matter. With `poses`, it lies just where they say.

    Parameters
    ----------
    meshes : dict of str to trimesh.Trimesh, list of Trimesh, or Trimesh
        The objects, with +Y up. Nameless ones become "mesh0", "mesh1" and so on.
    viewpoints : array-like of shape (n, 2) or (n,), or a list or dict of them, optional
        Azimuth and elevation in degrees, or a turntable's azimuth. A list of
        ``(n, 2)`` arrays, or a dict by name, gives each mesh a set of its own.
    size : int or (int, int), default=256
        The side of the pictures in pixels, or their height and width; up to 4096.
    renderer : {"auto", "pyrender", "software"}, default="auto"
        "auto" is pyrender or, with one warning where OpenGL cannot start, the software
        renderer. Their pictures are alike, and may be mixed.
    poses : array-like of shape (n, 4, 4) or (4, 4), or a list or dict of them, optional
        In place of `viewpoints`, `distance` and `roll`: ``x_camera = R x_mesh + t``,
        in the mesh's own origin, axes and units. A list of ``(n, 4, 4)`` arrays, or a
        dict by name, gives each mesh a set of its own.
    camera : skviews.geometry.Camera or array-like of shape (3, 3), optional
        In place of `field_of_view`: the camera of pictures of this `size`.
    field_of_view : float, default=30
        The angle across the frame's shorter side, from 0.1 to 150 degrees.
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
        The background's grey level or RGB colour in 0..1, or a colour's name.
    masks : bool, default=True
        Whether to return masks, which take as much memory as grey pictures.
    depth : bool, default=False
        Whether to return depth, which takes four times as much memory.
    landmarks : int, default=None
        How many points to spread over each mesh and follow through its pictures, up to
        2000. The same mesh and number always give the same points.
    memmap : str or path-like, default=None
        A new ``.npy`` file to stream the pictures to; masks and depth go beside it, as
        ``<stem>_masks.npy`` and ``<stem>_depth.npy``. All come back memory-mapped.
        Nothing is overwritten, and an interrupted call leaves no file. Needed for more
        than 16 GiB.
    n_jobs : int, default=None
        The number of threads; None uses the cores. It does not change the pictures.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    data : sklearn.utils.Bunch
        One entry for each picture, all of the first mesh first, in the fields:

        images : uint8 ndarray of shape (n, height, width) or (n, height, width, 3)
            Grey, unless `color` or `background` asks for colour.
        target : ndarray of shape (n,)
            The mesh's name.
        viewpoints : ndarray of shape (n, 2)
            Azimuth and elevation of the camera, seen from the mesh's centre.
        roll : ndarray of shape (n,)
            The turn in the picture.
        poses : ndarray of shape (n, 4, 4)
            From the mesh's own frame and units to the camera's.
        camera : skviews.geometry.Camera
            One for all the pictures.
        masks : bool ndarray of shape (n, height, width), if asked for
            The pixels of which the object covers at least half.
        depth : float32 ndarray of shape (n, height, width), if asked for
            The camera's z in the mesh's units inside the mask, and 0 outside it.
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
    named, shape = check_meshes(meshes), _check_size(size)
    camera = _choose_camera(camera, field_of_view, shape)
    if viewpoints is not None and poses is None:
        distance = distance or framing_distance(camera, shape)
        sets, labels = _orbit(
            viewpoints_by_mesh(viewpoints, list(named)), roll, distance
        )
    elif viewpoints is not None or poses is None:
        raise ValueError("Pass either viewpoints or poses, and not both.")
    elif distance is not None or np.any(roll):
        raise ValueError("distance and roll go with viewpoints; poses include both.")
    else:
        sets, labels = poses_by_mesh(poses, list(named)), {}
    target = np.repeat(list(named), [len(one_set) for one_set in sets])
    colour, levels = _check_colours(color, background)
    pixel_bytes = {"images": len(levels), "masks": int(masks), "depth": 4 * depth}
    paths = _plan_storage(memmap, len(target) * shape[0] * shape[1], pixel_bytes)
    settings = RenderSettings(camera, shape, _check_light(light), levels)
    chosen, in_mesh_frame = choose_renderer(renderer), poses is not None
    job = RenderJob(chosen, settings, colour, masks, depth, landmarks, in_mesh_frame)

    work = zip(named.values(), sets, strict=True)
    with closing(job.run(work, n_jobs, progress)) as batches:
        fields = join_batches(batches, len(target), paths)
    return Bunch(**fields, target=target, **labels, camera=camera)


def _orbit(
    sets: list[NDArray], roll: ArrayLike, distance: float
) -> tuple[list[NDArray], dict[str, NDArray]]:
    """Give the poses of each mesh's `Surface`, and the angles of each picture."""
    counts = [len(one_set) for one_set in sets]
    labels = {"viewpoints": np.concatenate(sets), "roll": roll_by_picture(roll, counts)}
    poses = make_poses(rotation_from_viewpoint(**labels), [0, 0, distance])
    return np.split(poses, np.cumsum(counts)[:-1]), labels


def _check_size(size: int | tuple[int, int]) -> tuple[int, int]:
    sides = np.array([size, size] if isinstance(size, Integral) else size)
    is_pair = sides.shape == (2,) and sides.dtype.kind in "iu"
    if not (is_pair and sides.min() >= 1 and sides.max() <= MAX_SIDE):
        raise ValueError(
            f"size must be a whole number of pixels from 1 to {MAX_SIDE}, or a height "
            f"and a width; got {size!r}."
        )
    return int(sides[0]), int(sides[1])


def _choose_camera(
    camera: Camera | ArrayLike | None, field_of_view: float, shape: tuple[int, int]
) -> Camera:
    if camera is None:
        return centred_camera(shape, field_of_view)
    if field_of_view != FIELD_OF_VIEW:
        raise ValueError("Pass either camera or field_of_view, and not both.")
    return check_camera(camera)


def _check_colours(color: Colour, background: Colour) -> tuple[NDArray | None, NDArray]:
    """Give the object's colour (None for its own) and the background's levels."""
    is_own = isinstance(color, str) and color == "mesh"
    colour = None if is_own else check_colour(color, "color")
    levels = np.rint(255 * check_colour(background, "background")).astype(np.uint8)
    channels = 3 if colour is None else max(len(colour), len(levels))
    return colour, np.resize(levels, channels)


def _check_light(light: ArrayLike) -> NDArray:
    angles = np.asarray(light, dtype=np.float64)
    if angles.shape != (2,) or not np.isfinite(angles).all():
        raise ValueError(
            f"light must be an azimuth and an elevation in degrees; got {light!r}."
        )
    return to_directions(angles)


def _plan_storage(
    memmap: str | os.PathLike | None, n_pixels: int, pixel_bytes: dict[str, int]
) -> dict[str, Path]:
    """Give the file for each field that goes to disk; the rest must fit in memory."""
    if memmap is None:
        gib = n_pixels * sum(pixel_bytes.values()) / 2**30
        if gib > MAX_GIB_IN_MEMORY:
            raise ValueError(
                f"These views need {gib:,.0f} GiB, and the limit in memory is "
                f'{MAX_GIB_IN_MEMORY}. Stream them to disk with memmap="views.npy".'
            )
        return {}
    file = Path(memmap).expanduser()
    return {
        field: file if field == "images" else file.with_stem(f"{file.stem}_{field}")
        for field, n_bytes in pixel_bytes.items()
        if n_bytes
    }
