"""``skviews recognize``."""

import csv
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skviews._cli.cameras import camera_options
from skviews._cli.figures import check_plot, save_plot
from skviews._cli.fit import open_model
from skviews._cli.messages import complain
from skviews._core.parallel import map_items
from skviews._core.ranges import check_range
from skviews._io.picture_files import is_picture_name
from skviews._io.spreadsheets import as_plain_text
from skviews.recognizer import ViewRecognizer

#: The columns after the file's name, and the decimals of those that are numbers.
COLUMNS = {
    "label": None,
    "probability": 3,
    "runner_up": None,
    "score": 3,
    "known": None,
    "azimuth": 1,
    "elevation": 1,
    "roll": 1,
    "viewpoint_std": 1,
}
BOX = "x0", "y0", "x1", "y1"
#: The rotation row by row, and the translation.
POSE = *(f"r{i}{j}" for i in "123" for j in "123"), "tx", "ty", "tz"

#: Gives the objects in a file, each with `COLUMNS` as attributes.
Question = Callable[[ViewRecognizer, Path], list]


def run(arguments: Namespace) -> int:
    """Print a row for each object. A bad picture is reported, and the rest go on."""
    files = list(_picture_files(arguments.pictures))
    if arguments.plot:
        check_plot(arguments.plot, len(files))
    view = camera_options(arguments)
    ask = _question(arguments, view)
    model = open_model(arguments.catalogue, arguments)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(
        ["file", *COLUMNS, *(BOX if arguments.locate else POSE if view else [])]
    )
    answers = map_items(partial(_answer, ask, model), files, n_jobs=arguments.jobs)
    status, plotted = 0, []
    for file, objects in zip(files, answers, strict=True):
        if isinstance(objects, Exception):
            complain(objects)
            status = 1
            continue
        table.writerows(_row(file, one, bool(view)) for one in objects)
        if arguments.plot:
            plotted.append((file, objects))
    if plotted:
        save_plot(model, plotted, arguments.plot, arguments.locate, view)
    return status


def _question(arguments: Namespace, view: dict[str, Any]) -> Question:
    if view and arguments.locate:
        raise ValueError("--locate takes no --camera.")
    if arguments.scales is None:
        return (
            ViewRecognizer.locate if arguments.locate else partial(_recognize, **view)
        )
    if not arguments.locate:
        raise ValueError("--scales needs --locate.")
    scales = check_range(arguments.scales, "--scales")
    return partial(ViewRecognizer.locate, scales=scales)


def _picture_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif inside := sorted(filter(is_picture_name, path.iterdir())):
            yield from inside
        else:
            raise ValueError(f"Found no picture in {path}.")


def _recognize(model: ViewRecognizer, file: Path, **view: Any) -> list:
    answers = model.recognize([file], **view, return_pose=True)
    return [Bunch(**{name: row[0] for name, row in answers.items()})]


def _answer(ask: Question, model: ViewRecognizer, file: Path) -> list | Exception:
    try:
        return ask(model, file)
    except (ValueError, OSError) as error:
        return error


def _row(file: Path, found: Any, with_pose: bool) -> list:
    cells = [_cell(name, getattr(found, name)) for name in COLUMNS]
    if with_pose:
        numbers = np.r_[found.pose[:3, :3].ravel(), found.pose[:3, 3]]
        cells += ["" if np.isnan(number) else f"{number:z.7g}" for number in numbers]
    return [as_plain_text(str(file)), *cells, *getattr(found, "box", [])]


def _cell(column: str, value: Any) -> str:
    if (digits := COLUMNS[column]) is None:
        return "" if value is None else as_plain_text(str(value))
    if column == "azimuth":
        value = round(float(value), digits) % 360
    return "" if np.isnan(value) else f"{value:z.{digits}f}"
