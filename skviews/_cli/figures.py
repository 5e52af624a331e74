"""The figure of ``skviews recognize --plot``. Only it needs matplotlib."""

from pathlib import Path
from typing import Any

from skviews._io.files import atomic_path
from skviews.recognizer import ViewRecognizer

MAX_PLOTTED = 100


def check_plot(path: Path, n_pictures: int) -> None:
    """Refuse, before any work is done, a figure that could not be written."""
    from matplotlib.backend_bases import FigureCanvasBase

    if _plot_format(path) not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"--plot cannot write {path}; try .png, .pdf or .svg.")
    if path.exists():
        raise FileExistsError(f"{path} exists already; give --plot a new file.")
    if n_pictures > MAX_PLOTTED:
        raise ValueError(
            f"--plot takes at most {MAX_PLOTTED} pictures; got {n_pictures}."
        )


def save_plot(
    model: ViewRecognizer,
    answers: list[tuple[Path, list]],
    path: Path,
    located: bool,
    view: dict[str, Any],
) -> None:
    """Draw each file with its detections if `located`, or else beside its match."""
    import matplotlib

    matplotlib.use("agg")
    from skviews.plotting import RecognitionDisplay
    from skviews.plotting._detections import draw_scenes

    if located:
        figure = draw_scenes(answers)
    else:
        files = [file for file, _ in answers]
        figure = RecognitionDisplay.from_estimator(model, files, **view).figure_
    with atomic_path(path, overwrite=False) as draft:
        figure.savefig(draft, format=_plot_format(path))


def _plot_format(path: Path) -> str:
    return path.suffix[1:].lower() or "png"
