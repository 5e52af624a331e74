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

from skviews._cli.arguments import options_given
from skviews._cli.fit import learn
from skviews._cli.messages import complain
from skviews._core.files import atomic_path
from skviews._core.parallel import map_items
from skviews._core.picture_files import is_picture_name
from skviews._core.ranges import check_range
from skviews._core.spreadsheets import as_plain_text
from skviews._evaluation.catalogue import holds_meshes
from skviews.recognizer import ViewRecognizer
from skviews.recognizer._model_file import is_model_file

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
MAX_PLOTTED = 100


def run(arguments: Namespace) -> int:
    """Print a row for each object. A bad picture is reported, and the rest go on."""
    files = list(_picture_files(arguments.pictures))
    if arguments.plot:
        _check_plot(arguments.plot, len(files))
    options = _locate_options(arguments)
    model = _open_model(arguments)
    ask = partial(_locate, options) if arguments.locate else _recognize
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["file", *COLUMNS, *(BOX if arguments.locate else [])])
    good = []
    answers = map_items(
        partial(_answer, ask, model), files, n_jobs=arguments.jobs, holds_gil=True
    )
    for file, rows in zip(files, answers, strict=True):
        if isinstance(rows, Exception):
            complain(rows)
            continue
        good.append((file, rows if arguments.plot else []))
        for row in rows:
            cells = (_cell(getattr(row, name), COLUMNS[name]) for name in COLUMNS)
            table.writerow([_cell(file, None), *cells, *getattr(row, "box", [])])
    if arguments.plot and good:
        _plot(model, good, arguments.plot, arguments.locate)
    return int(len(good) < len(files))


def _locate_options(arguments: Namespace) -> dict[str, Any]:
    if arguments.scales is None:
        return {}
    if not arguments.locate:
        raise ValueError("--scales needs --locate.")
    return {"scales": check_range(arguments.scales, "--scales")}


def _picture_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif inside := sorted(filter(is_picture_name, path.iterdir())):
            yield from inside
        else:
            raise ValueError(f"Found no picture in {path}.")


def _open_model(arguments: Namespace) -> ViewRecognizer:
    path = arguments.catalogue
    if not is_model_file(path) and (path.is_dir() or holds_meshes(path)):
        return learn(arguments)
    if given := options_given(arguments, "views", "max_roll"):
        raise ValueError(f"{given[0]} cannot change a model; give it to skviews fit.")
    return ViewRecognizer.load(path)


def _recognize(model: ViewRecognizer, file: Path) -> list:
    return [Bunch(**{name: row[0] for name, row in model.recognize([file]).items()})]


def _locate(options: dict[str, Any], model: ViewRecognizer, file: Path) -> list:
    return model.locate(file, **options)


def _answer(ask: Callable, model: ViewRecognizer, file: Path) -> Any:
    try:
        return ask(model, file)
    except (ValueError, OSError) as error:
        return error


def _cell(value: Any, digits: int | None) -> str:
    if digits is None:
        return "" if value is None else as_plain_text(str(value))
    return "" if np.isnan(value) else f"{value:z.{digits}f}"


def _check_plot(path: Path, n_pictures: int) -> None:
    from matplotlib.backend_bases import FigureCanvasBase

    if _plot_format(path) not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"--plot cannot write {path}; try .png, .pdf or .svg.")
    if path.exists():
        raise FileExistsError(f"{path} exists already; give --plot a new file.")
    if n_pictures > MAX_PLOTTED:
        raise ValueError(
            f"--plot takes at most {MAX_PLOTTED} pictures; got {n_pictures}."
        )


def _plot(
    model: ViewRecognizer, answers: list[tuple[Path, list]], path: Path, located: bool
) -> None:
    import matplotlib

    matplotlib.use("agg")
    from skviews.plotting import RecognitionDisplay
    from skviews.plotting._detections import draw_scenes

    if located:
        figure = draw_scenes(answers)
    else:
        files = [file for file, _ in answers]
        figure = RecognitionDisplay.from_estimator(model, files).figure_
    with atomic_path(path, overwrite=False) as draft:
        figure.savefig(draft, format=_plot_format(path))


def _plot_format(path: Path) -> str:
    return path.suffix[1:].lower() or "png"
