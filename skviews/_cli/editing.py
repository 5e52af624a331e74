"""What the commands that change a model file share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skviews._cli.messages import shows_progress
from skviews.recognizer import ViewRecognizer


@contextmanager
def edited(path: Path, n_jobs: int | None = None) -> Iterator[ViewRecognizer]:
    """Load a model, and save it after the block. An error leaves the file as it was."""
    version = _version(path)
    model = ViewRecognizer.load(path)
    own = {"n_jobs": model.n_jobs, "verbose": model.verbose}
    yield model.set_params(n_jobs=n_jobs, verbose=shows_progress())
    if _version(path) != version:
        raise RuntimeError(
            f"Another program changed {path} meanwhile. Nothing was saved; try again."
        )
    model.set_params(**own).save(path)


def _version(path: Path) -> tuple[int, int]:
    status = path.expanduser().stat()
    return status.st_ino, status.st_mtime_ns
