"""The lines of the mesh formats that are text."""

import codecs
import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skviews._io.mesh_colours import to_unit_range


def decode_text(content: bytes) -> str:
    """Decode without a guess, so that a name reads alike in an OBJ and in its MTL."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "surrogateescape")


def read_text(file: Path) -> str:
    """Give the text with plain line ends and continued lines joined, less comments."""
    text = decode_text(file.read_bytes()).rstrip("\0\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Comments go first, since one may end with a Windows folder's backslash.
    return re.sub(r"\n[ \t]*#.*", "\n", "\n" + text).replace("\\\n", " ")


def statements(file: Path) -> Iterator[str]:
    """Yield the lines that are not blank."""
    return filter(None, map(str.strip, read_text(file).split("\n")))


def numbers(rows: list[str], first: int, count: int) -> NDArray:
    """Read `count` numbers from each row, after skipping `first` words."""
    if not rows:
        return np.empty((0, count))
    try:
        return np.loadtxt(rows, usecols=range(first, first + count), ndmin=2)
    except ValueError as error:
        raise ValueError(f"it is cut short or corrupt: {error}") from None


def optional_colours(rows: list[str], first: int) -> NDArray | None:
    """Read the RGB after `first` words: NaN in a row without it, None if all are."""
    has_colour = [len(row.partition("#")[0].split()) >= first + 3 for row in rows]
    if not any(has_colour):
        return None
    colours = np.full((len(rows), 3), np.nan)
    colours[has_colour] = numbers(list(compress(rows, has_colour)), first, 3)
    return to_unit_range(colours)
