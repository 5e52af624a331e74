"""viewpoints.csv: read as spreadsheets save it, and written safely for them."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from skviews._core.viewpoints import angle_between
from skviews._io.files import composed, folded
from skviews._io.picture_files import is_picture_name
from skviews._io.spreadsheets import as_plain_text

_COLUMNS = ("file", "azimuth", "elevation")
_HEADING = re.compile(
    r"\W*(?:(?P<file>file(?:[ _-]?(?:name|path))?s?)"
    r"|(?P<azimuth>az(?:imuth)?)|(?P<elevation>el(?:ev(?:ation)?)?))"
    r"(?:[\W_]*(?:in )?deg(?:rees)?)?\W*",
    re.IGNORECASE,
)
_ANGLE = re.compile(r"'?([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(?:°|º|deg\w*)?")

Viewpoint = tuple[float, float]
Lines = Iterator[tuple[int, list[str]]]


def read_viewpoints(tables: list[Path], files: list[Path]) -> NDArray:
    """Give the ``(n, 2)`` viewpoints of `files`, each of which `tables` must list."""
    below = defaultdict(list)
    for file in files:
        for folder in {file.parent, file.parent.parent}:
            below[folder].append(file)
    known: dict[Path, Viewpoint] = {}
    for table in tables:
        _read_table(table, _NameIndex(below[table.parent], table.parent), known)
    if missing := [file for file in files if file not in known]:
        raise ValueError(
            f"No {tables[0].name} gives a viewpoint for {len(missing)} picture(s), "
            f"such as {missing[0]}. Give viewpoints for all pictures or for none."
        )
    return np.array([known[file] for file in files])


def write_viewpoints(table: Path, names: list[str], viewpoints: NDArray) -> None:
    """Write a row for each of `names`, which are paths from the table's folder."""
    # Excel reads UTF-8 only after a byte-order mark.
    encoding = "utf-8" if "".join(names).isascii() else "utf-8-sig"
    with table.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream).writerow(_COLUMNS)
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        for name, angles in zip(names, viewpoints.tolist(), strict=True):
            # "./" disarms a formula as an apostrophe would, and is still the path.
            is_safe = as_plain_text(name) == name
            writer.writerow([name if is_safe else f"./{name}", *angles])


class _NameIndex:
    """The pictures under a folder, by the names that a table there may call them."""

    def __init__(self, files: list[Path], folder: Path) -> None:
        self._folder = folder
        self._exact: dict[str, list[Path]] = defaultdict(list)
        self._loose: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            relative = file.relative_to(folder).as_posix()
            self._exact[composed(relative)].append(file)
            absolute = file.absolute().as_posix()
            for name in {relative, f"{folder.name}/{relative}", file.name, absolute}:
                self._loose[folded(name)].append(file)
                self._loose[folded(name.removesuffix(file.suffix))].append(file)

    def find(self, cell: str) -> Path | None:
        """Give the picture that `cell` names; None for a note, a total or a blank."""
        name = composed(PurePosixPath(cell.replace("\\", "/")).as_posix())
        found = self._exact.get(name) or self._loose.get(folded(name.removeprefix("'")))
        if not found:
            if is_picture_name(Path(name)):
                raise ValueError(f"there is no picture {cell!r} in {self._folder}.")
            return None
        if len(found) > 1:
            first, second = (file.relative_to(self._folder) for file in found[:2])
            raise ValueError(f"{cell!r} may be {first} or {second}; write it in full.")
        return found[0]


def _read_table(table: Path, index: _NameIndex, known: dict[Path, Viewpoint]) -> None:
    """Add to `known` the viewpoints that `table` gives."""
    lines = _lines_from_header(table)
    line, header = next(lines)
    with _located(table, line):
        columns = _find_columns(header)
    for line, cells in lines:
        row = {name: cells[i] if i < len(cells) else "" for name, i in columns.items()}
        with _located(table, line):
            if (file := index.find(row["file"])) is None:
                continue
            if any(cells[len(header) :]):
                raise ValueError(
                    "there are more cells than headings. Put quotes around a number "
                    "that holds a comma."
                )
            viewpoint = _viewpoint(row)
            earlier = known.setdefault(file, viewpoint)
            if earlier != viewpoint and angle_between(earlier, viewpoint) > 1e-6:
                raise ValueError(f"{row['file']} has another viewpoint elsewhere.")


@contextmanager
def _located(table: Path, line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{table}, line {line}: {error}") from None


def _lines_from_header(table: Path) -> Lines:
    """Yield numbered lines of cells. The header tells which separator is in use."""
    # With so small a sample, odd file names cannot sway the choice of encoding.
    decoded = charset_normalizer.from_path(
        table, steps=1, chunk_size=4, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    text = "" if decoded is None else str(decoded)
    try:
        for separator in ",;\t|":
            lines = _split(text, separator)
            for line, cells in lines:
                if {"file", "azimuth"} <= set(map(_column_name, cells)):
                    yield line, cells
                    yield from lines
                    return
    except csv.Error as error:
        raise ValueError(f"{table} is not CSV, or has an open quote: {error}") from None
    raise ValueError(
        f"{table} must be CSV in UTF-8 with the headings file, azimuth and, unless it "
        "is 0 throughout, elevation. Angles are in degrees."
    )


def _split(text: str, separator: str) -> Lines:
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _column_name(heading: str) -> str | None:
    match = _HEADING.fullmatch(heading)
    return match.lastgroup if match else None


def _find_columns(header: list[str]) -> dict[str, int]:
    names = [_column_name(heading) for heading in header]
    for name in _COLUMNS:
        if names.count(name) > 1:
            raise ValueError(f"there are two {name} columns; remove or rename one.")
    others = [heading for heading in header if heading and not _column_name(heading)]
    if others and "elevation" not in names:
        raise ValueError(
            f"there is no elevation column, but there is {others[0]!r}. Rename it if "
            "it is the elevation in degrees, or else add an elevation column."
        )
    return {name: names.index(name) for name in _COLUMNS if name in names}


def _viewpoint(row: dict[str, str]) -> Viewpoint:
    azimuth, elevation = _angle(row, "azimuth"), _angle(row, "elevation")
    if abs(elevation) > 90:
        raise ValueError(f"the elevation {elevation:g} is outside -90 to 90 degrees.")
    return azimuth, elevation


def _angle(row: dict[str, str], column: str) -> float:
    cell = row.get(column, "0")
    # No angle reaches a thousand, so a comma can only be a decimal mark.
    plain = cell.lower().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    match = _ANGLE.fullmatch(plain)
    if not (match and math.isfinite(float(match[1]))):
        raise ValueError(f"the {column} {cell!r} is not a number of degrees.")
    return float(match[1])
