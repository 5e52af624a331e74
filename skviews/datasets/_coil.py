"""The Columbia Object Image Libraries, downloaded once into a cache."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

import pooch
from sklearn.utils import Bunch

from skviews._io.files import StrPath, atomic_path
from skviews.datasets._load_images import load_images


class _Archive(NamedTuple):
    """A zip file on the mirrors, which holds one folder of the same name."""

    address: str
    sha256: str
    n_pictures: int
    azimuth_step: int


_MIRRORS = (
    "https://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/",
    "https://cave.cs.columbia.edu/old/databases/SLAM_coil-20_coil-100/",
)
_COIL_20 = _Archive(
    "coil-20/coil-20-proc.zip",
    "517c5594820eb40066ba0ff6842e7f09392bf7fde849bf9cb9c28445b0f29e88",
    n_pictures=1440,
    azimuth_step=5,
)
_COIL_100 = _Archive(
    "coil-100/coil-100.zip",
    "fcb4b8b01c0778f416d8d7a09f45082c4f7075cc74743dcddd5c44307bd4afe7",
    n_pictures=7200,
    azimuth_step=1,
)


def fetch_coil20(
    *,
    data_home: StrPath | None = None,
    download_if_missing: bool = True,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Bunch:
    """Load COIL-20: grey photos of 20 objects on a turntable, 5 degrees apart.

    The first call downloads 13 MB. The data are by Nene, Nayar and Murase (Columbia
    University, 1996), for research use.

    Parameters
    ----------
    data_home : str or path-like, optional
        The cache. By default ``$SKVIEWS_DATA``, or else ``skviews`` in the user's
        cache folder. A copy of ``coil-20-proc.zip`` placed there saves the download.
    download_if_missing : bool, default=True
        If False, raise `OSError` where a download would be needed.
    n_jobs : int, optional
        The number of pictures to read at once; -1 uses every core.
    progress : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    Bunch
        As from `load_images`: ``images`` of shape (1440, 128, 128), ``target`` from
        "obj1" to "obj20", ``viewpoints`` and ``filenames``.

    Examples
    --------
    >>> from skviews.datasets import fetch_coil20
    >>> fetch_coil20().images.shape  # doctest: +SKIP
    (1440, 128, 128)
    """
    return _fetch(_COIL_20, data_home, download_if_missing, n_jobs, progress)


def fetch_coil100(
    *,
    data_home: StrPath | None = None,
    download_if_missing: bool = True,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Bunch:
    """Load COIL-100: colour photos of 100 objects on a turntable, 5 degrees apart.

    The first call downloads 131 MB. The data are by Nene, Nayar and Murase (Columbia
    University, 1996), for non-commercial research.

    Parameters
    ----------
    data_home : str or path-like, optional
        The cache. By default ``$SKVIEWS_DATA``, or else ``skviews`` in the user's
        cache folder. A copy of ``coil-100.zip`` placed there saves the download.
    download_if_missing : bool, default=True
        If False, raise `OSError` where a download would be needed.
    n_jobs : int, optional
        The number of pictures to read at once; -1 uses every core.
    progress : bool, default=False
        Whether to show progress bars.

    Returns
    -------
    Bunch
        As from `load_images`: ``images`` of shape (7200, 128, 128, 3), ``target`` from
        "obj1" to "obj100", ``viewpoints`` and ``filenames``.

    Examples
    --------
    >>> from skviews.datasets import fetch_coil100
    >>> fetch_coil100().images.shape  # doctest: +SKIP
    (7200, 128, 128, 3)
    """
    return _fetch(_COIL_100, data_home, download_if_missing, n_jobs, progress)


def _fetch(
    archive: _Archive,
    data_home: StrPath | None,
    download_if_missing: bool,
    n_jobs: int | None,
    progress: bool,
) -> Bunch:
    home = data_home or os.environ.get("SKVIEWS_DATA") or pooch.os_cache("skviews")
    zip_file = Path(home).expanduser() / PurePosixPath(archive.address).name
    folder = zip_file.with_suffix("")
    if not folder.is_dir():
        if not (zip_file.is_file() and pooch.file_hash(zip_file) == archive.sha256):
            if not download_if_missing:
                raise OSError(
                    f"{zip_file} is missing or damaged, and download_if_missing=False."
                )
            _download(archive, zip_file, progress)
        _unpack(zip_file, folder)
    data = load_images(
        folder, azimuth_step=archive.azimuth_step, n_jobs=n_jobs, progress=progress
    )
    if len(data.images) != archive.n_pictures:
        raise OSError(
            f"{folder} holds {len(data.images)} pictures, not {archive.n_pictures}. "
            "Delete that folder to fetch them afresh."
        )
    return data


def _download(archive: _Archive, zip_file: Path, progress: bool) -> None:
    failures = []
    for mirror in _MIRRORS:
        url = mirror + archive.address
        try:
            pooch.retrieve(
                url,
                archive.sha256,
                zip_file.name,
                zip_file.parent,
                progressbar=progress,
            )
        except (OSError, ValueError) as error:  # ValueError is a wrong checksum.
            failures.append(f"{url}: {error}")
        else:
            return
    advice = f"The download failed. Fetch the file in another way, as {zip_file}."
    raise OSError("\n".join([advice, *failures]))


def _unpack(zip_file: Path, folder: Path) -> None:
    with (
        suppress(FileExistsError),  # Another process unpacked it meanwhile.
        atomic_path(folder, overwrite=False) as draft,
        TemporaryDirectory(dir=draft.parent) as unpacked,
        ZipFile(zip_file) as members,
    ):
        members.extractall(unpacked)
        Path(unpacked, folder.name).rename(draft)
