"""A data set, written as a folder of pictures."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from skviews._core.parallel import map_items
from skviews._core.viewpoints import check_viewpoints
from skviews._io.files import StrPath, atomic_path, folded
from skviews._io.pictures import to_uint8
from skviews._io.sources import check_picture
from skviews.datasets._layout import MASKS_NAME, TABLE_NAME, is_hidden
from skviews.datasets._viewpoint_table import write_viewpoints


def save_images(
    data: Mapping[str, Any],
    path: StrPath,
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> None:
    """Write a data set as a folder that `load_images` reads.

    Each object gets a folder of numbered 8-bit PNG files, with any masks in ``masks``
    inside it; any viewpoints go to ``viewpoints.csv``. Nothing is overwritten, and
    nothing is left behind after an error.

    Parameters
    ----------
    data : Bunch or dict
        With ``images`` (a stack, or a list of any sizes) and ``target``, and
        optionally ``viewpoints`` and ``masks``. Other fields are not saved.
    path : str or path-like
        A folder that is empty or does not exist yet.
    n_jobs : int, optional
        The number of pictures to compress at once; -1 uses every core.
    progress : bool, default=False
        Whether to show a progress bar.

    Raises
    ------
    FileExistsError
        If `path` is a file, or a folder that holds anything.
    ValueError
        If an object's name cannot be a folder's, or differs from another's only in
        case.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> import numpy as np
    >>> from skviews.datasets import load_images, save_images
    >>> data = {
    ...     "images": np.zeros((3, 32, 32)),
    ...     "target": ["bolt", "bolt", "nut"],
    ...     "viewpoints": [0, 90, 0],
    ... }
    >>> with TemporaryDirectory() as folder:
    ...     save_images(data, folder)
    ...     load_images(folder).viewpoints.tolist()
    [[0.0, 0.0], [90.0, 0.0], [0.0, 0.0]]
    """
    images, masks = data["images"], data.get("masks")
    files = _file_names([str(label) for label in data["target"]])
    for field, entries in [("images", images), ("masks", masks)]:
        if entries is not None and len(entries) != len(files):
            raise ValueError(
                f"{field} has {len(entries)} entries, but target has {len(files)}."
            )
    if (viewpoints := data.get("viewpoints")) is not None:
        viewpoints = check_viewpoints(viewpoints, len(files))

    def encode_view(index: int) -> dict[Path, bytes]:
        file = Path(files[index])
        pixels = _as_png_pixels(images[index], f"images[{index}]")
        if masks is None:
            return {file: _encode(pixels)}
        mask = np.asarray(masks[index])
        if mask.shape != pixels.shape[:2]:
            raise ValueError(f"masks[{index}] is not of its picture's size.")
        mask_file = file.parent / MASKS_NAME / file.name
        return {file: _encode(pixels), mask_file: _encode(mask > mask.max() / 2)}

    title = "Writing pictures" if progress else None
    # Workers only encode, so that none is still writing when an error cleans up.
    views = map_items(encode_view, range(len(files)), n_jobs=n_jobs, progress=title)
    with atomic_path(path, overwrite=False) as root, closing(views):
        for view in views:
            for file, content in view.items():
                (root / file).parent.mkdir(parents=True, exist_ok=True)
                (root / file).write_bytes(content)
        if viewpoints is not None:
            write_viewpoints(root / TABLE_NAME, files, viewpoints)


def _file_names(objects: Sequence[str]) -> list[str]:
    """Give ``object/0000.png`` and so on, counting each object's views apart."""
    _check_folder_names(sorted(set(objects)))
    counts: Counter[str] = Counter()
    files = []
    for name in objects:
        files.append(f"{name}/{counts[name]:04}.png")
        counts[name] += 1
    return files


def _check_folder_names(names: list[str]) -> None:
    if not names:
        raise ValueError("data holds no pictures to save.")
    taken = {TABLE_NAME: TABLE_NAME}
    for name in names:
        if not _is_folder_name(name):
            raise ValueError(
                f"The object name {name!r} cannot be a folder's: it must not be empty "
                "or hidden, hold a slash or a control character, or start or end with "
                "a space."
            )
        if (other := taken.get(folded(name))) is not None:
            raise ValueError(
                f"The names {other!r} and {name!r} would be one folder on Windows or "
                "macOS. Rename an object."
            )
        taken[folded(name)] = name


def _is_folder_name(name: str) -> bool:
    has_odd_character = any(letter in "/\\" or letter < " " for letter in name)
    is_one_part = Path(name).name == name.strip() != ""  # On Windows, "C:x" is not.
    return is_one_part and not has_odd_character and not is_hidden(name)


def _as_png_pixels(picture: ArrayLike, name: str) -> NDArray:
    pixels = check_picture(picture, name)
    return to_uint8(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _encode(pixels: NDArray) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG")
    return stream.getvalue()
