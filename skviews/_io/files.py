"""File names as systems compare them, and writing that is whole or not at all."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

StrPath = str | PathLike[str]


@contextmanager
def atomic_path(path: StrPath, *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft path at which to make a file or folder; move it to `path` after.

    `path` must be free, an empty folder (for a folder), or with `overwrite` a file;
    anything else is a `FileExistsError`. Missing parent folders are made. If the block
    raises, the draft is removed and `path` stays as it was.
    """
    target = Path(path).expanduser().resolve()
    _refuse_taken(target, overwrite)
    # An empty folder is filled in place: it may be a mount or a working directory.
    home = target if target.is_dir() else target.parent
    home.mkdir(parents=True, exist_ok=True)
    # Only the scratch folder is private: a draft inside it gets normal permissions.
    with TemporaryDirectory(prefix=".skviews-", dir=home) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        _refuse_taken(target, overwrite, scratch=draft.parent)
        if home == target and draft.is_dir():
            for entry in list(draft.iterdir()):
                entry.rename(target / entry.name)
        elif home == target:
            raise FileExistsError(f"{target} is a folder; name a file to write.")
        else:
            draft.replace(target)


def _refuse_taken(target: Path, overwrite: bool, scratch: Path | None = None) -> None:
    if target.is_dir():
        if any(entry != scratch for entry in target.iterdir()):
            raise FileExistsError(f"{target} is a folder with files in it; it is kept.")
    elif target.exists() and not (overwrite and target.is_file()):
        raise FileExistsError(f"{target} exists already; it is not overwritten.")


def composed(name: str) -> str:
    """Spell a file's name in one way, whatever the system.

    macOS may store a letter and its accent apart, and an ASCII locale leaves UTF-8
    undecoded.
    """
    text = name.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return unicodedata.normalize("NFC", text)


def folded(name: str) -> str:
    """Give the form in which Windows and macOS compare names."""
    return composed(name).casefold()
