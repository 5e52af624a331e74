"""Join batches of rows into whole arrays, in memory or in new ``.npy`` files."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from skviews._io.files import atomic_path


def join_batches(
    batches: Iterable[dict[str, NDArray]], n_rows: int, paths: Mapping[str, Path]
) -> dict[str, NDArray]:
    """Join each field. Those in `paths` go to disk, and come back memory-mapped."""
    arrays: dict[str, NDArray] = {}
    with ExitStack() as stack:
        files = {}
        for name, path in paths.items():
            draft = stack.enter_context(atomic_path(path, overwrite=False))
            files[name] = stack.enter_context(draft.open("wb"))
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
