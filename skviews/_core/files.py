"""Writing a file or a folder so that it appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

StrPath = str | PathLike[str]


@contextmanager
def atomic_path(path: StrPath, *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft path at which to make a file or folder; move it to `path` after.

    Missing parent folders are made. If the block raises, the draft is removed and
    `path` stays as it was. With `overwrite` a file replaces a file; without it,
    anything at `path` but an empty folder is a `FileExistsError`.
    """
    target = Path(path).expanduser().resolve()
    if not overwrite:
        _refuse_existing(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Only the scratch folder is private: a draft inside it gets normal permissions.
    with TemporaryDirectory(prefix=".skviews-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if not overwrite:
            _refuse_existing(target)
        if not target.is_dir():
            draft.replace(target)
        elif draft.is_dir() and not overwrite:
            # The empty folder may be someone's working directory, so it is kept.
            for entry in list(draft.iterdir()):
                entry.rename(target / entry.name)
        else:
            raise IsADirectoryError(f"{target} is a folder; it is not replaced.")


def _refuse_existing(target: Path) -> None:
    is_taken = any(target.iterdir()) if target.is_dir() else target.exists()
    if is_taken:
        raise FileExistsError(f"{target} exists already; it is not overwritten.")
