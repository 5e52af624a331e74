"""Join batches of rows into whole arrays, in memory or in new ``.npy`` files."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray


def check_new_file(path: Path) -> None:
    """Refuse, before any work is done, a path that cannot become a new file."""
    if path.exists() or path.is_symlink():
        raise FileExistsError(f"{path} exists already, and will not be overwritten.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder of {path} does not exist.")


def join_batches(
    batches: Iterable[dict[str, NDArray]], n_rows: int, paths: Mapping[str, Path]
) -> dict[str, NDArray]:
    """Join each field. Those in `paths` go to disk, and come back memory-mapped."""
    arrays: dict[str, NDArray] = {}
    with ExitStack() as stack:
        files = {name: stack.enter_context(_new_file(paths[name])) for name in paths}
        start = 0
        for batch in batches:
            for name, rows in batch.items():
                shape = n_rows, *rows.shape[1:]
                if name in files:
                    _append(files[name], rows, shape)
                    continue
                if start == 0:
                    arrays[name] = np.empty(shape, rows.dtype)
                arrays[name][start : start + len(rows)] = rows
            start += len(rows)
    return arrays | {name: np.load(paths[name], mmap_mode="r") for name in paths}


def _append(file: BinaryIO, rows: NDArray, shape: tuple[int, ...]) -> None:
    if file.tell() == 0:
        header = {"descr": rows.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    file.write(rows.tobytes())
    file.flush()  # A full disk must show now, while no file has its final name.


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    """Write a hidden draft, which takes the name `path` only once it is whole."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        path.touch(exist_ok=False)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
