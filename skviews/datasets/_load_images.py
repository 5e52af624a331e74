"""A folder of pictures, read as a data set."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skviews._core.parallel import map_items
from skviews._io.files import StrPath
from skviews._io.picture_files import MAX_SIDE, read_image
from skviews.datasets._listing import Photos, list_images


def load_images(
    path: StrPath,
    *,
    max_side: int | None = MAX_SIDE,
    azimuth_step: float | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Bunch:
    """Read a folder of pictures of known objects.

    The folder holds one folder of pictures for each object, or pictures named as in
    COIL, such as ``obj3__10.png``. A ``viewpoints.csv`` at the top or in each object's
    folder may give the columns file, azimuth and elevation, and a ``masks`` folder
    inside each object's may hold a mask for each picture. Other files are ignored.

    Parameters
    ----------
    path : str or path-like
        The folder.
    max_side : int or None, default=1024
        A picture with a longer side is reduced to this. None keeps the full size.
    azimuth_step : float, optional
        For names such as ``obj3__10.png``, the degrees that one unit of the last
        number stands for: 5 in COIL-20, 1 in COIL-100. By default the numbers tell
        which of the two it is, and it is an error if they cannot.
    n_jobs : int, optional
        The number of pictures to read at once; -1 uses every core.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Bunch
        In natural order of object and file, so that ``2.png`` precedes ``10.png``:

        images : ndarray of uint8, or list of them if the sizes differ
            Of shape (n, h, w) if all are grey, (n, h, w, 4) if any has transparency,
            else (n, h, w, 3).
        target : ndarray of str of shape (n,)
            The objects' names.
        viewpoints : ndarray of shape (n, 2), or None
            Azimuth and elevation in degrees.
        masks : ndarray of bool of shape (n, h, w), list of them, or None
            True on the object.
        filenames : ndarray of str of shape (n,)
            The path of each picture.

    See Also
    --------
    read_image : Read one picture.
    save_images : Write such a folder.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from PIL import Image
    >>> from skviews.datasets import load_images
    >>> with TemporaryDirectory() as folder:
    ...     for name in ["cup__0", "cup__90", "cup__180"]:
    ...         Image.new("RGB", (64, 48), "red").save(f"{folder}/{name}.png")
    ...     photos = load_images(folder)
    >>> photos.images.shape, photos.target.tolist()
    ((3, 48, 64, 3), ['cup', 'cup', 'cup'])
    >>> photos.viewpoints[:, 0]
    array([  0.,  90., 180.])
    """
    photos = list_images(path, azimuth_step)
    return read_photos(photos, max_side=max_side, n_jobs=n_jobs, progress=progress)


def read_photos(
    photos: Photos,
    *,
    max_side: int | None = MAX_SIDE,
    n_jobs: int | None,
    progress: bool,
) -> Bunch:
    """Read listed photos and their masks, as `load_images` gives them."""
    files, target, viewpoints, mask_files = photos
    read = partial(read_image, max_side=max_side)
    read_all = partial(map_items, read, n_jobs=n_jobs)
    pictures = list(read_all(files, progress="Reading pictures" if progress else None))
    masks = None
    if mask_files is not None:
        title = "Reading masks" if progress else None
        drawn = list(read_all(mask_files, progress=title))
        masks = _stack_if_alike(list(map(_to_mask, drawn, pictures, mask_files)))
    return Bunch(
        images=_stack_if_alike(_in_one_mode(pictures)),
        target=target,
        viewpoints=viewpoints,
        masks=masks,
        filenames=np.array([str(file) for file in files]),
    )


def _to_mask(drawn: NDArray, picture: NDArray, file: Path) -> NDArray:
    """Take the opaque pixels, or else the bright ones, whether 1 or 255 marks them."""
    if drawn.shape[:2] != picture.shape[:2]:
        raise ValueError(f"The mask {file} does not have the size of its picture.")
    channels = np.atleast_3d(drawn)
    level = channels[..., 3] if channels.shape[2] == 4 else channels.max(axis=2)
    return level > level.max() / 2


def _in_one_mode(pictures: list[NDArray]) -> list[NDArray]:
    """Raise grey to RGB, and RGB to opaque RGBA, as far as any picture needs."""
    channels = max(np.atleast_3d(picture).shape[2] for picture in pictures)
    return [_with_channels(picture, channels) for picture in pictures]


def _with_channels(picture: NDArray, channels: int) -> NDArray:
    if np.atleast_3d(picture).shape[2] == channels:
        return picture
    widened = np.full((*picture.shape[:2], channels), 255, dtype=np.uint8)
    widened[..., :3] = np.atleast_3d(picture)
    return widened


def _stack_if_alike(arrays: list[NDArray]) -> NDArray | list[NDArray]:
    return np.stack(arrays) if len({array.shape for array in arrays}) == 1 else arrays
