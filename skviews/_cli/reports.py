"""The three forms in which ``skviews recognize`` prints its answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skviews._cli.messages import complain
from skviews._cli.output import Table, format_cell, print_csv, print_json
from skviews._evaluation.answers import Question
from skviews._io.videos import is_video_name

#: The columns of the CSV, each with its format.
FRAME = {"frame": "", "seconds": ".3f"}
ANSWER = {
    "label": "",
    "probability": ".3f",
    "runner_up": "",
    "score": ".3f",
    "known": "",
} | dict.fromkeys(["azimuth", "elevation", "roll", "viewpoint_std"], "z.1f")
BOX = dict.fromkeys(["x0", "y0", "x1", "y1"], "")
#: The rotation row by row, and the translation.
POSE = dict.fromkeys(
    [*(f"r{i}{j}" for i in "123" for j in "123"), "tx", "ty", "tz"], "z.7g"
)
NOTHING = "no known object found"


class Report(ABC):
    """Prints a line for each object that is found in some files."""

    def __init__(self, question: Question, files: Sequence[Path]) -> None:
        has_video = any(map(is_video_name, files))
        self.formats = {"file": ""} | (FRAME if has_video else {}) | ANSWER
        if question.is_scene:
            self.formats |= BOX
        if "camera" in question.options:
            self.formats |= POSE | ({"visible": ".2f"} if question.is_scene else {})
        if has_video:
            self.formats["tracked"] = ""
        self._begin(question, files)

    def add(self, rows: list[Bunch], file: Path, **frame: Any) -> None:
        """Print the objects in a picture, or in the video's `frame` at `seconds`."""
        place = dict.fromkeys(FRAME) | {"file": str(file)} | frame
        for row in rows:
            record = {"tracked": False} | row | place
            record["azimuth"] = round(float(row.azimuth), 1) % 360
            record |= zip(BOX, row.get("box", ()), strict=False)
            record |= zip(POSE, [*row.pose[:3, :3].flat, *row.pose[:3, 3]], strict=True)
            self._print(record)
        if not rows:
            self._print_nothing(place)

    @abstractmethod
    def _begin(self, question: Question, files: Sequence[Path]) -> None: ...

    @abstractmethod
    def _print(self, record: dict[str, Any]) -> None: ...

    def _print_nothing(self, place: dict[str, Any]) -> None:
        frame = "" if place["frame"] is None else f", frame {place['frame']}"
        complain(f"{NOTHING} in {place['file']}{frame}", "note")


class CsvReport(Report):
    """For a pipe or a file."""

    def _begin(self, question: Question, files: Sequence[Path]) -> None:
        print(*self.formats, sep=",")

    def _print(self, record: dict[str, Any]) -> None:
        print_csv(record, self.formats)


class JsonReport(Report):
    """The CSV's fields, rounded alike, and any pose as a matrix too."""

    def _begin(self, question: Question, files: Sequence[Path]) -> None:
        """JSON lines have no header."""

    def _print(self, record: dict[str, Any]) -> None:
        fields = {name: _rounded(record[name], f) for name, f in self.formats.items()}
        if "tx" in fields:
            matrix = [[_rounded(x, POSE["tx"]) for x in row] for row in record["pose"]]
            fields["pose"] = matrix if np.isfinite(record["pose"]).all() else None
        print_json(fields)


class TerminalReport(Report):
    """For a person: fewer columns, and an unknown object reads as unknown."""

    def _begin(self, question: Question, files: Sequence[Path]) -> None:
        model = question.model
        names = [*map(str, model.classes_), NOTHING if question.is_scene else "unknown"]
        columns = {"File": list(map(str, files))}
        if "frame" in self.formats:
            columns["Frame"] = []
        columns |= {"Object": names, "Probability": [], "Score": []}
        if model.symmetries_ or model.views_.has_viewpoints:
            columns |= {"Azimuth": [], "Elevation": [], "Roll": ["-180°"]}
        if question.is_scene:
            columns["Box"] = ["0000 0000 0000 0000"]
        if "tx" in self.formats:
            columns["Position"] = ["-000.0 -000.0 0.0000"]
        self._titles = [*columns, "Runner-up"]
        numbers = set(self._titles) - {"File", "Object", "Runner-up"}
        self._table = Table(columns | {"Runner-up": []}, right=numbers)

    def _print(self, record: dict[str, Any]) -> None:
        cells = {"Score": f"{record['score']:.2f}"}
        if record["known"]:
            cells |= {
                "Object": str(record["label"]),
                "Probability": f"{record['probability']:.0%}",
                "Box": " ".join(str(record[name]) for name in BOX if name in record),
                "Position": " ".join(
                    format_cell(x, "z.4g") for x in record["pose"][:3, 3]
                ),
                "Runner-up": format_cell(record["runner_up"], ""),
            }
            for name in "azimuth", "elevation", "roll":
                if angle := format_cell(record[name], "z.0f"):
                    cells[name.title()] = "0°" if angle == "360" else f"{angle}°"
        else:
            cells |= {"Object": "unknown", "Runner-up": f"(nearest: {record['label']})"}
        self._print_cells(record, cells)

    def _print_nothing(self, place: dict[str, Any]) -> None:
        self._print_cells(place, {"Object": NOTHING})

    def _print_cells(self, place: dict[str, Any], cells: dict[str, str]) -> None:
        cells |= {"File": place["file"], "Frame": format_cell(place["frame"], "")}
        self._table.print_row([cells.get(title, "") for title in self._titles])


def _rounded(value: Any, spec: str) -> Any:
    return float(format(value, spec)) if spec and value is not None else value
