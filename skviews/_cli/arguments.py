"""The command's arguments."""

import argparse
from pathlib import Path
from typing import NoReturn

from skviews import __version__
from skviews._cli.messages import complain

METHODS = ("vote", "svm", "lcv", "recognizer")
#: The options that only meshes heed.
ORIENTATIONS = "up", "hemisphere"
#: The defaults of the renders on which `evaluate` compares the methods.
RENDERING = {"size": 256, "renderer": "software"}
TESTING = {"test_views": 100, "seed": 0}

_CATALOGUE = "a folder of meshes, or of a folder for each object with a mesh or photos"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        raise SystemExit(2)


def make_parser() -> argparse.ArgumentParser:
    """Describe ``skviews`` and its subcommands."""
    parser = _Parser(
        prog="skviews",
        description="Tell which known object a picture shows, and from where.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, describe, summary in [
        ("fit", _add_fit, "learn a catalogue, and save the model"),
        ("recognize", _add_recognize, "name the object in each picture"),
        ("add", _add_add, "teach a saved model more objects, or more photos"),
        ("remove", _add_remove, "take objects out of a saved model"),
        ("rename", _add_rename, "give an object a new name"),
        ("show", _add_show, "list or draw the objects of a saved model"),
        ("evaluate", _add_evaluate, "measure accuracy, or compare the methods"),
    ]:
        description = f"{summary.capitalize()}."
        describe(commands.add_parser(name, help=summary, description=description))
    parser.set_defaults(jobs=None)
    return parser


def options_given(arguments: argparse.Namespace, *names: str) -> list[str]:
    """List, as typed, the options among `names` that were changed."""
    defaults = RENDERING | TESTING | {"methods": METHODS}
    return [
        f"--{name.replace('_', '-')}"
        for name in names
        if getattr(arguments, name, defaults.get(name)) != defaults.get(name)
    ]


def warn_of_mesh_options(arguments: argparse.Namespace, *names: str) -> None:
    """Say which options do nothing, since the catalogue holds photos."""
    for option in options_given(arguments, *ORIENTATIONS, *RENDERING, *names):
        complain(f"{option} is for meshes, and does nothing to photos.", "warning")


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "With --photos, print how well the recogniser names your photos. With a data "
        "set in BOP's layout, print how well it finds the poses. Otherwise train each "
        "method, and print its error and time on new views."
    )
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        help="a catalogue, or a BOP data set (default: the built-in chairs)",
    )
    parser.add_argument(
        "--photos",
        type=Path,
        metavar="FOLDER",
        help="photos to test on, a folder for each object; the path may be a model",
    )
    _add_answer_options(parser)
    parser.add_argument(
        "--results",
        type=Path,
        metavar="FILE",
        help="for a BOP data set: write the poses to a new file, as BOP's results CSV",
    )
    parser.add_argument(
        "--split", metavar="NAME", help="for a BOP data set: its scenes (default: test)"
    )
    parser.add_argument(
        "--methods", nargs="+", choices=METHODS, default=METHODS, help="default: all"
    )
    parser.add_argument(
        "--test-views",
        type=_count,
        default=TESTING["test_views"],
        metavar="N",
        help="random views of each mesh to test on (default: 100)",
    )
    parser.add_argument(
        "--seed", type=int, default=TESTING["seed"], help="draws the test views"
    )
    _add_catalogue_options(parser, "each object (default: 89 of a mesh, 8 photos)")
    _add_rendering_options(parser)
    parser.set_defaults(max_roll=None)


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("catalogue", type=Path, metavar="CATALOGUE", help=_CATALOGUE)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL", help="the file"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace the model even if it has objects that the catalogue lacks",
    )
    _add_learning_options(parser)
    _add_rendering_options(parser)


def _add_add(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument(
        "catalogue",
        type=Path,
        metavar="CATALOGUE",
        help=f"{_CATALOGUE}; or the folder of one object",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace a different mesh of the same name"
    )
    _add_learning_options(parser)


def _add_remove(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("names", nargs="+", metavar="NAME", help="an object")
    _add_jobs(parser)


def _add_rename(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("old", metavar="OLD", help="the object's name")
    parser.add_argument("new", metavar="NEW", help="a name that no other object has")


def _add_show(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument(
        "names", nargs="*", default=[], metavar="NAME", help="an object (default: all)"
    )
    _add_plot(parser, "catalogue.png", "what was learnt of each object")
    _add_json(parser)


def _add_recognize(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Print the object in each picture and its viewpoint: as a table in a terminal, "
        "and as CSV to a pipe or a file."
    )
    parser.add_argument(
        "catalogue",
        type=Path,
        metavar="MODEL_OR_CATALOGUE",
        help="a file from `skviews fit`, or a catalogue to learn first",
    )
    parser.add_argument(
        "pictures",
        type=Path,
        nargs="+",
        metavar="PICTURE",
        help="a picture, a folder of them, or a video",
    )
    _add_plot(parser, "matches.png", "each cut-out, its match and the runner-up")
    parser.add_argument(
        "--locate",
        action="store_true",
        help="find every known object in cluttered pictures: a row and a box for each",
    )
    parser.add_argument(
        "--scales",
        type=float,
        nargs=2,
        metavar=("LEAST", "GREATEST"),
        help="the sizes for --locate, against those trained on (default: any)",
    )
    _add_answer_options(parser)
    _add_learning_options(parser)
    _add_rendering_options(parser)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="a file from `skviews fit`"
    )


def _add_plot(parser: argparse.ArgumentParser, default: str, what: str) -> None:
    parser.add_argument(
        "--plot",
        type=Path,
        nargs="?",
        const=Path(default),
        metavar="FILE",
        help=f"draw {what} in a new file ({default})",
    )


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print JSON, one object a line"
    )


def _add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="cores to use (default: all)"
    )


def _add_answer_options(parser: argparse.ArgumentParser) -> None:
    _add_json(parser)
    parser.add_argument(
        "--threshold",
        type=_score,
        metavar="T",
        help="the score, from 0 to 1, from which an object is known or is reported",
    )
    parser.add_argument(
        "--camera",
        type=Path,
        metavar="FILE",
        help="the photos' calibration, from OpenCV, ROS or BOP; it gives meshes a pose",
    )
    parser.add_argument(
        "--distance",
        type=float,
        nargs=2,
        metavar=("NEAR", "FAR"),
        help="from the camera, in the meshes' units; it tells sizes apart",
    )


def _add_learning_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--max-roll",
        type=float,
        metavar="DEGREES",
        help="how far objects may be turned in a picture (default: 180; 15 for photos)",
    )
    _add_catalogue_options(parser, "each mesh (default: 500)")


def _add_catalogue_options(parser: argparse.ArgumentParser, views: str) -> None:
    parser.add_argument(
        "--views", type=_count, metavar="N", help=f"training views of {views}"
    )
    _add_jobs(parser)
    meshes = parser.add_argument_group("meshes")
    meshes.add_argument(
        "--up",
        metavar="AXIS",
        help="the meshes' upward axis, such as z, or --up=-z (default: y)",
    )
    meshes.add_argument(
        "--hemisphere",
        choices=("upper", "full"),
        help="see the meshes from above only, or from all round (default: full; upper "
        "when methods are compared)",
    )


def _add_rendering_options(parser: argparse.ArgumentParser) -> None:
    renders = parser.add_argument_group("renders on which methods are compared")
    renders.add_argument(
        "--size",
        type=_count,
        default=RENDERING["size"],
        help="their side in pixels (default: 256)",
    )
    renders.add_argument(
        "--renderer",
        choices=("auto", "pyrender", "software"),
        default=RENDERING["renderer"],
        help="default: auto",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _score(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")
