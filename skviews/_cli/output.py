"""Records as lines of text: CSV, JSON, or a table for a terminal."""

import csv
import json
import math
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skviews._cli.messages import printable
from skviews._io.spreadsheets import as_plain_text


def print_json(record: Mapping[str, Any]) -> None:
    """Print one JSON object on a line. A number that is not known is null."""
    print(json.dumps(_plain(record), allow_nan=False))


def print_csv(record: Mapping[str, Any], formats: Mapping[str, str]) -> None:
    """Print the columns in `formats`. Text cannot become a spreadsheet's formula."""
    cells = [
        as_plain_text(value) if isinstance(value, str) else format_cell(value, spec)
        for value, spec in ((record[name], spec) for name, spec in formats.items())
    ]
    csv.writer(sys.stdout, lineterminator="\n").writerow(cells)


def format_cell(value: Any, spec: str) -> str:
    """Format a value, or give nothing for None and NaN."""
    return "" if _plain(value) is None else format(_plain(value), spec)


class Table:
    """Columns whose widths are set beforehand, so that rows print as they come."""

    def __init__(self, columns: Mapping[str, Sequence[str]], right: set[str]) -> None:
        """Print the titles, given each with its widest cells. `right` are numbers."""
        self._widths = [
            max(_width(printable(cell)) for cell in [title, *cells])
            for title, cells in columns.items()
        ]
        self._is_right = [title in right for title in columns]
        self.print_row(list(columns))

    def print_row(self, cells: Sequence[str]) -> None:
        """Print a row, which may end early."""
        padded = []
        for cell, width, is_right in zip(
            map(printable, cells), self._widths, self._is_right, strict=False
        ):
            space = " " * (width - _width(cell))
            padded.append(space + cell if is_right else cell + space)
        print("  ".join(padded).rstrip())


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
