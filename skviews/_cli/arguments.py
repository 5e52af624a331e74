"""The command's arguments."""

import argparse
from pathlib import Path
from typing import NoReturn

from skviews import __version__
from skviews._cli.messages import complain

METHODS = ("vote", "svm", "lcv", "recognizer")
#: The defaults of the options that only meshes heed.
ORIENTATIONS = {"up": "y", "hemisphere": None}
#: Those of the renders on which `evaluate` compares the methods.
RENDERING = {"size": 256, "renderer": "auto"}
TESTING = {"test_views": 100, "seed": 0}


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
    _add_evaluate(
        commands.add_parser("evaluate", help="compare the methods on a catalogue")
    )
    _add_fit(commands.add_parser("fit", help="learn a catalogue, and save the model"))
    _add_recognize(
        commands.add_parser("recognize", help="name the object in each picture")
    )
    return parser


def options_given(arguments: argparse.Namespace, *names: str) -> list[str]:
    """List, as typed, the options among `names` that were changed."""
    defaults = ORIENTATIONS | RENDERING | TESTING | {"methods": METHODS}
    return [
        f"--{name.replace('_', '-')}"
        for name in names
        if getattr(arguments, name) != defaults.get(name)
    ]


def warn_of_mesh_options(arguments: argparse.Namespace, *names: str) -> None:
    """Say which options do nothing, since the catalogue holds photos."""
    for option in options_given(arguments, *ORIENTATIONS, *RENDERING, *names):
        complain(f"{option} is for meshes, and does nothing to photos.", "warning")


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "With --photos, print how well the recogniser names your photos. Without, "
        "train each method, and print its error and time on new views."
    )
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        help="a folder of meshes or photos (default: the built-in chairs)",
    )
    parser.add_argument(
        "--photos",
        type=Path,
        metavar="FOLDER",
        help="photos to test on, a folder for each object; the path may be a model",
    )
    _add_camera_options(parser)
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
    parser.set_defaults(max_roll=None)


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.description = "Learn the objects in a catalogue, and save the model."
    parser.add_argument("catalogue", type=Path, help="a folder of meshes or photos")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL", help="the file"
    )
    _add_learning_options(parser)


def _add_recognize(parser: argparse.ArgumentParser) -> None:
    parser.description = "Print, as CSV, the object in each picture and its viewpoint."
    parser.add_argument(
        "catalogue",
        type=Path,
        metavar="MODEL_OR_CATALOGUE",
        help="a file from `skviews fit`, or a folder of meshes or photos",
    )
    parser.add_argument(
        "pictures", type=Path, nargs="+", metavar="PICTURE", help="a file or a folder"
    )
    parser.add_argument(
        "--plot",
        type=Path,
        nargs="?",
        const=Path("matches.png"),
        metavar="FILE",
        help="draw the answers in a new file (matches.png)",
    )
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
        help="the sizes for --locate, against those trained on (default: 0.6 1.6)",
    )
    _add_camera_options(parser)
    _add_learning_options(parser)


def _add_camera_options(parser: argparse.ArgumentParser) -> None:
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
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="cores to use (default: all)"
    )
    meshes = parser.add_argument_group("meshes")
    meshes.add_argument(
        "--up",
        default=ORIENTATIONS["up"],
        metavar="AXIS",
        help="the meshes' upward axis, such as z, or --up=-z (default: y)",
    )
    meshes.add_argument(
        "--hemisphere",
        choices=("upper", "full"),
        help="see the meshes from above only, or from all round (default: full; upper "
        "when methods are compared)",
    )
    meshes.add_argument(
        "--size",
        type=_count,
        default=RENDERING["size"],
        help="of the renders on which methods are compared (default: 256)",
    )
    meshes.add_argument(
        "--renderer",
        choices=("auto", "pyrender", "software"),
        default=RENDERING["renderer"],
        help="for the same renders",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
