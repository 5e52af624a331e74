"""Objects on their way to another process, with their large arrays in a shared file."""

import hashlib
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

#: Each array starts at a multiple of this many bytes, as compiled loops expect.
ALIGNMENT = 64


@dataclass(frozen=True)
class Parcel:
    """A file that holds a pickle and then its arrays, each in a span of bytes."""

    path: Path
    spans: tuple[slice, ...]

    def open(self) -> Any:
        """Give the object. Its arrays map the file, so that processes share them."""
        # A copy-on-write map stays writable, so no kernel compiles again for it.
        content = np.memmap(self.path, mode="c").data
        data, *arrays = (content[span] for span in self.spans)
        return pickle.loads(data, buffers=arrays)


class Pickled:
    """An object as it is now. Its arrays are not copied until it is written."""

    def __init__(self, value: Any) -> None:
        arrays: list[pickle.PickleBuffer] = []
        data = cloudpickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        self.pieces = [memoryview(data), *(array.raw() for array in arrays)]
        self.nbytes = sum(map(len, self.pieces))

    def digest(self) -> bytes:
        """Give a name that only equal content has."""
        digest = hashlib.sha256()
        for piece in self.pieces:
            digest.update(piece)
        return digest.digest()

    def write(self, path: Path) -> Parcel:
        """Put it in a new file."""
        spans = []
        with path.open("xb") as file:
            for piece in self.pieces:
                spans.append(slice(file.tell(), file.tell() + len(piece)))
                file.write(piece)
                file.write(bytes(-len(piece) % ALIGNMENT))
        return Parcel(path, tuple(spans))
