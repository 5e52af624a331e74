"""``skviews recognize``."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from skviews._cli import figures
from skviews._cli.cameras import camera_options
from skviews._cli.fit import open_model
from skviews._cli.messages import complain
from skviews._cli.reports import CsvReport, JsonReport, Report, TerminalReport
from skviews._core.parallel import map_items
from skviews._core.ranges import check_range
from skviews._evaluation.answers import Question
from skviews._io.picture_files import is_picture_name
from skviews._io.videos import is_video_name, read_frames


def run(arguments: Namespace) -> int:
    """Print a row for each object. A bad file is reported, and the rest go on."""
    files = list(_picture_files(arguments.pictures))
    pictures = [file for file in files if not is_video_name(file)]
    if arguments.plot:
        if len(pictures) < len(files):
            raise ValueError("--plot draws pictures, and takes no video.")
        figures.check_plot(arguments.plot, len(files), "pictures")
    options = _options(arguments)
    model = open_model(arguments.catalogue, arguments)
    question = Question(model, arguments.locate, options)
    report = _report_type(arguments)(question, files)
    answers = map_items(partial(_answer, question), pictures, n_jobs=arguments.jobs)
    status, plotted = 0, []
    for file in files:
        rows = _follow(question, file, report) if is_video_name(file) else next(answers)
        if isinstance(rows, Exception):
            complain(rows)
            status = 1
        elif rows is not None:
            report.add(rows, file)
            plotted += [(file, rows)] if arguments.plot else []
    answers.close()
    if plotted:
        figures.save_answers(question, plotted, arguments.plot)
    return status


def _options(arguments: Namespace) -> dict[str, Any]:
    """Give the keyword arguments of `locate` or of `recognize`."""
    options = camera_options(arguments)
    if arguments.scales is not None:
        if not arguments.locate:
            raise ValueError("--scales needs --locate.")
        options["scales"] = check_range(arguments.scales, "--scales")
    if arguments.locate and arguments.threshold is not None:
        options["threshold"] = arguments.threshold
    return options


def _report_type(arguments: Namespace) -> type[Report]:
    if arguments.json:
        return JsonReport
    return TerminalReport if sys.stdout.isatty() else CsvReport


def _picture_files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif inside := sorted(filter(is_picture_name, path.iterdir())):
            yield from inside
        else:
            raise ValueError(f"Found no picture in {path}.")


def _answer(question: Question, file: Path) -> list | Exception:
    try:
        return question.ask(file)
    except (ValueError, OSError) as error:
        return error


def _follow(question: Question, video: Path, report: Report) -> Exception | None:
    """Report each frame as it is read, and give any error in the file."""
    try:
        for frame, seconds, rows in question.follow(read_frames(video)):
            report.add(rows, video, frame=frame, seconds=seconds)
    except BrokenPipeError:
        raise
    except (ValueError, OSError) as error:
        return error
    return None
