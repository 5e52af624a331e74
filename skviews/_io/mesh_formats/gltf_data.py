"""The JSON, buffers and arrays of a glTF 2 or GLB file."""

import base64
import json
import struct
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_checks import MAX_FACES
from skviews._io.mesh_formats.textures import find_file

Json = dict[str, Any]

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
#: The magic word, version and length of a GLB file, then its first chunk's length.
_GLB_HEADER = struct.Struct("<4sIII4x")


class Document:
    """A file's JSON `tree`, with access to the data that it points to."""

    def __init__(self, file: Path) -> None:
        self.file, text, self._binary = file, file.read_bytes(), b""
        if file.suffix.lower() == ".glb":
            text, self._binary = _chunks(text)
        try:
            self.tree: Json = json.loads(text)
        except ValueError as error:
            raise ValueError(f"it is cut short, or is not glTF: {error}") from None
        if not str(self.tree.get("asset", {}).get("version", 2)).startswith("2"):
            raise ValueError("it is not glTF 2; export it again as that.")

    def fetch(self, source: Json) -> bytes:
        """Give the bytes of a buffer or an image."""
        if "bufferView" in source:
            return bytes(self._view(source["bufferView"]))
        if "uri" not in source:
            return self._binary
        if source["uri"].startswith("data:"):
            return base64.b64decode(source["uri"].partition(",")[2])
        return find_file(self.file.parent, unquote(source["uri"])).read_bytes()

    def array(self, index: int) -> NDArray:
        """Give an accessor's ``(count, width)`` values."""
        accessor = self.tree["accessors"][index]
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        if shape[0] > 3 * MAX_FACES:
            raise ValueError(f"it has more than the limit of {MAX_FACES:,} faces.")
        dtype = np.dtype(_DTYPES[accessor["componentType"]])
        values = np.zeros(shape, dtype)
        if "bufferView" in accessor:
            values[:] = self._values(accessor, shape, dtype)
        if sparse := accessor.get("sparse"):
            count, indices = sparse["count"], sparse["indices"]
            index_type = np.dtype(_DTYPES[indices["componentType"]])
            rows = self._values(indices, (count, 1), index_type)[:, 0]
            values[rows] = self._values(sparse["values"], (count, shape[1]), dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    @cached_property
    def _buffers(self) -> list[memoryview]:
        return [memoryview(self.fetch(buffer)) for buffer in self.tree["buffers"]]

    def _view(self, index: int) -> memoryview:
        view = self.tree["bufferViews"][index]
        start, length = view.get("byteOffset", 0), view["byteLength"]
        data = self._buffers[view["buffer"]][start : start + length]
        if len(data) < length:
            raise ValueError("its buffer is cut short.")
        return data

    def _values(self, source: Json, shape: tuple[int, int], dtype: np.dtype) -> NDArray:
        view = self.tree["bufferViews"][source["bufferView"]]
        strides = view.get("byteStride") or shape[1] * dtype.itemsize, dtype.itemsize
        data = self._view(source["bufferView"])
        return np.ndarray(shape, dtype, data, source.get("byteOffset", 0), strides)


def _chunks(content: bytes) -> tuple[bytes, bytes]:
    """Split a GLB file into its JSON and its binary buffer."""
    if not content.startswith(b"glTF") or len(content) < _GLB_HEADER.size:
        raise ValueError("it is cut short, or is not GLB.")
    _, _, length, text_length = _GLB_HEADER.unpack_from(content)
    if len(content) < length:
        raise ValueError("it is cut short.")
    end = _GLB_HEADER.size + text_length
    return content[_GLB_HEADER.size : end], content[end + 8 :]
