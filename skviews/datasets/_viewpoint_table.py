"""viewpoints.csv: read as spreadsheets save it, and written safely for them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from skviews._core.picture_files import is_picture_name
from skviews._core.spreadsheets import as_plain_text
from skviews._core.viewpoints import angle_between
from skviews.datasets._layout import composed, folded

_COLUMNS = ("file", "azimuth", "elevation")
_HEADING = re.compile(
    r"\W*(?:(?P<file>file(?:[ _-]?(?:name|path))?s?|image|picture|photo|path)"
    r"|(?P<azimuth>az(?:imuth)?)|(?P<elevation>el(?:ev(?:ation)?)?))"
    r"(?:[\W_]*(?:in )?deg(?:rees)?)?\W*",
    re.IGNORECASE,
)
_ANGLE = re.compile(r"'?([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(?:°|º|deg\w*)?")


def read_viewpoints(tables: list[Path], files: list[Path]) -> NDArray:
    """Give the ``(n, 2)`` viewpoints of `files`, each of which `tables` must list."""
    known: dict[Path, tuple[float, float]] = {}
    for table in tables:
        index = _NameIndex(files, table.parent)
        for line, row in _rows(table):
            try:
                file, viewpoint = index.find(row["file"]), _viewpoint(row)
                earlier = known.setdefault(file, viewpoint)
                if earlier != viewpoint and angle_between(earlier, viewpoint) > 1e-6:
                    raise ValueError(f"{row['file']} has another viewpoint elsewhere.")
            except ValueError as error:
                raise ValueError(f"{table}, line {line}: {error}") from None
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
            if folder in (file.parent, file.parent.parent):
                relative = file.relative_to(folder)
                self._exact[composed(relative.as_posix())].append(file)
                from_above = Path(folder.name, relative)
                for path in {relative, from_above, Path(file.name), file.absolute()}:
                    for name in {path, path.with_suffix("")}:
                        self._loose[folded(name.as_posix())].append(file)

    def find(self, cell: str) -> Path:
        name = composed(PurePosixPath(cell.replace("\\", "/")).as_posix())
        found = self._exact.get(name) or self._loose.get(folded(name.removeprefix("'")))
        if not found:
            raise ValueError(f"there is no picture {cell!r} in {self._folder}.")
        if len(found) > 1:
            first, second = (file.relative_to(self._folder) for file in found[:2])
            raise ValueError(f"{cell!r} may be {first} or {second}; write it in full.")
        return found[0]


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each line number and its cells by column, without blanks and notes."""
    header, lines = _header_and_lines(table)
    columns = _find_columns(header)
    for line, cells in lines:
        row = {name: "".join(cells[i : i + 1]) for name, i in columns.items()}
        if not (is_picture_name(Path(row["file"])) or _parse_angle(row["azimuth"])):
            continue
        if any(cells[len(header) :]):
            raise ValueError(
                f"{table}, line {line}: there are more cells than headings. Put quotes "
                "around a name or number that holds a comma."
            )
        yield line, row


def _header_and_lines(table: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """Find the header beneath any title; it tells which separator the file uses."""
    text = charset_normalizer.from_path(
        table, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10
    ).best()
    for separator in ",;\t|":
        lines = _split(str(text), separator)
        for _, cells in lines:
            if {"file", "azimuth"} <= _find_columns(cells).keys():
                return cells, lines
    raise ValueError(
        f"{table} must be CSV in UTF-8 with the headings file, azimuth and, unless it "
        "is 0 throughout, elevation. Angles are in degrees."
    )


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    stream = io.StringIO(text, newline=None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _find_columns(header: list[str]) -> dict[str, int]:
    matches = [_HEADING.fullmatch(cell) for cell in header]
    return {str(match.lastgroup): i for i, match in enumerate(matches) if match}


def _viewpoint(row: dict[str, str]) -> tuple[float, float]:
    azimuth, elevation = _angle(row, "azimuth"), _angle(row, "elevation")
    if abs(elevation) > 90:
        raise ValueError(f"the elevation {elevation:g} is outside -90 to 90 degrees.")
    return azimuth, elevation


def _angle(row: dict[str, str], column: str) -> float:
    cell = row.get(column, "0")
    if not (match := _parse_angle(cell)):
        raise ValueError(f"the {column} {cell!r} is not a number of degrees.")
    return float(match[1])


def _parse_angle(cell: str) -> re.Match[str] | None:
    # No angle reaches a thousand, so a comma can only be a decimal mark.
    plain = cell.lower().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return _ANGLE.fullmatch(plain)
