"""File names as systems compare them, and writing that is whole or not at all."""

import os
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

StrPath = str | os.PathLike[str]

#: A draft lies in a folder of its own, whose name starts so.
SCRATCH_PREFIX = ".skviews-"


@contextmanager
def atomic_path(path: StrPath, *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft path at which to make a file or folder; move it to `path` after.

    `path` must be free, an empty folder (for a folder), or with `overwrite` a file,
    whose permissions are kept; anything else is a `FileExistsError`. Missing parent
    folders are made. If the block raises, the draft is removed and `path` stays as it
    was. If the process is killed, the next writer of `path` removes the draft.
    """
    target = Path(path).expanduser().resolve()
    # An empty folder is filled in place: it may be a mount or a working directory.
    home = target if target.is_dir() else target.parent
    _remove_abandoned_drafts(home, target.name)
    _refuse_taken(target, overwrite)
    home.mkdir(parents=True, exist_ok=True)
    # Only the scratch folder is private: a draft inside it gets normal permissions.
    with (
        TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=home) as scratch,
        _lock(Path(scratch)),
    ):
        draft = Path(scratch, target.name)
        yield draft
        _refuse_taken(target, overwrite, scratch=draft.parent)
        if home == target and draft.is_dir():
            for entry in list(draft.iterdir()):
                entry.rename(target / entry.name)
        elif home == target:
            raise FileExistsError(f"{target} is a folder; name a file to write.")
        else:
            if target.exists():
                _prepare_replacement(draft, target)
            draft.replace(target)


def _lock(scratch: Path) -> Any:
    """Give the lock that a writer holds on its scratch folder while it lives."""
    from filelock import FileLock  # Slow to import, and only writing needs it.

    return FileLock(scratch / f"{scratch.name}.lock", blocking=False)


def _remove_abandoned_drafts(home: Path, name: str) -> None:
    for scratch in home.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):  # Its writer is alive, or is another user.
            if (scratch / name).exists():
                with _lock(scratch):
                    pass
                shutil.rmtree(scratch)


def _prepare_replacement(draft: Path, old: Path) -> None:
    """Flush a draft to the disk, and give it the old file's owner and permissions."""
    with draft.open("ab") as file:
        os.fsync(file.fileno())
    status = old.stat()
    for owner in (-1, status.st_gid), (status.st_uid, -1):
        # Only root may give a file away, and Windows has no chown.
        with suppress(OSError, AttributeError):
            os.chown(draft, *owner)
    shutil.copymode(old, draft)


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
