"""The tables of a PLY file, as text or binary."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_formats.text import decode_text

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
# NumPy knows PLY's other names for types, such as "uint8", with the same meaning.
_TYPES = {"char": "i1", "uchar": "u1", "int": "i4", "uint": "u4", "float": "f4"}


class Column(NamedTuple):
    """The values of one property in all rows, and how many each row has."""

    values: NDArray
    sizes: NDArray


class _Property(NamedTuple):
    name: str
    dtype: np.dtype
    #: The type of a list's length. None for a single value.
    size_dtype: np.dtype | None


def read_elements(content: bytes) -> tuple[str, dict[str, dict[str, Column]]]:
    """Give the header, and each element's columns by name."""
    kind = re.match(rb"ply\s.*?^format\s+(\w+)", content[:9999], re.I | re.S | re.M)
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", content)
    if not (kind and end):
        raise ValueError("it is cut short, or is not PLY.")
    header, body = decode_text(content[: end.start()]), content[end.end() :]
    is_text, order = kind[1] == b"ascii", _BYTE_ORDERS[kind[1].decode()]
    if is_text:  # It is then read as a binary file whose numbers are all float64.
        body = np.array(body.rstrip(b"\0\x1a").split(), float).tobytes()

    elements, offset = {}, 0
    for name, count, declared in _declarations(header, order):
        stored = list(map(_as_float64, declared)) if is_text else declared
        columns, offset = _read_rows(body, offset, count, stored)
        elements[name] = {
            each.name: Column(values.astype(each.dtype), sizes)
            for each, (values, sizes) in zip(declared, columns, strict=True)
        }
    return header, elements


def _as_float64(declared: _Property) -> _Property:
    dtype = np.dtype(float)
    return _Property(
        declared.name, dtype, None if declared.size_dtype is None else dtype
    )


def _declarations(header: str, order: Any) -> list[tuple[str, int, list[_Property]]]:
    """Give the name, number of rows and properties of each element that has rows."""
    elements: list[tuple[str, int, list[_Property]]] = []
    for key, *words in filter(None, map(str.split, header.splitlines())):
        if key == "element":
            elements.append((words[0], int(words[1]), []))
        elif key == "property":
            *types, name = words[words[0] == "list" :]
            dtypes = [np.dtype(_TYPES.get(each, each)) for each in types]
            *size, dtype = (each.newbyteorder(order) for each in dtypes)
            elements[-1][2].append(_Property(name, dtype, size[0] if size else None))
    return [element for element in elements if element[1] > 0 and element[2]]


def _read_rows(
    body: bytes, offset: int, count: int, properties: list[_Property]
) -> tuple[list[Column], int]:
    """Read an element, at once if all its rows have the layout of the first."""
    first, end = _read_row(body, offset, properties)
    if offset + count * (end - offset) <= len(body):
        layout = []
        for index, (each, values) in enumerate(zip(properties, first, strict=True)):
            if each.size_dtype is not None:
                layout.append((f"size{index}", each.size_dtype, (1,)))
            layout.append((f"values{index}", each.dtype, values.shape))
        table = np.frombuffer(body, np.dtype(layout), count, offset)
        sizes = [table[name] for name, *_ in layout if name.startswith("size")]
        if all((size == size[0]).all() for size in sizes):
            columns = [
                Column(table[f"values{index}"].ravel(), np.full(count, len(values)))
                for index, values in enumerate(first)
            ]
            return columns, offset + table.nbytes
    if all(each.size_dtype is None for each in properties):
        raise ValueError("it is cut short.")
    rows = []
    for _ in range(count):
        row, offset = _read_row(body, offset, properties)
        rows.append(row)
    columns = [
        Column(np.concatenate(cells), np.array(list(map(len, cells))))
        for cells in zip(*rows, strict=True)
    ]
    return columns, offset


def _read_row(
    body: bytes, offset: int, properties: list[_Property]
) -> tuple[list[NDArray], int]:
    row = []
    for _, dtype, size_dtype in properties:
        size = 1
        if size_dtype is not None:
            size = int(_read_values(body, offset, size_dtype, 1)[0])
            offset += size_dtype.itemsize
        row.append(_read_values(body, offset, dtype, size))
        offset += size * dtype.itemsize
    return row, offset


def _read_values(body: bytes, offset: int, dtype: np.dtype, count: int) -> NDArray:
    if count < 0 or offset + count * dtype.itemsize > len(body):
        raise ValueError("it is cut short.")
    return np.frombuffer(body, dtype, count, offset)
