"""The figures of ``--plot``. Only they need matplotlib."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from skviews._evaluation.answers import Question
from skviews._io.files import atomic_path
from skviews.recognizer import ViewRecognizer

MAX_PLOTTED = 100


def check_plot(path: Path, count: int, things: str) -> None:
    """Refuse, before any work is done, a figure that could not be written."""
    import matplotlib
    from matplotlib.backend_bases import FigureCanvasBase

    matplotlib.use("agg")
    if _plot_format(path) not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"--plot cannot write {path}; try .png, .pdf or .svg.")
    if path.exists():
        raise FileExistsError(f"{path} exists already; give --plot a new file.")
    if count > MAX_PLOTTED:
        raise ValueError(
            f"--plot takes at most {MAX_PLOTTED} {things}; got {count}. Name fewer."
        )


def save_answers(
    question: Question, answers: list[tuple[Path, list]], path: Path
) -> None:
    """Draw each scene with its detections, or each picture with its matches."""
    from skviews.plotting import RecognitionDisplay

    if question.is_scene:
        _save(_draw_scenes(question, answers), path)
    else:
        model, files = question.model, [file for file, _ in answers]
        display = RecognitionDisplay.from_estimator(model, files, **question.options)
        _save(display.figure_, path)


def save_catalogue(model: ViewRecognizer, labels: list, path: Path) -> None:
    """Draw what was learnt of some objects."""
    from skviews.plotting import CatalogueDisplay

    _save(CatalogueDisplay.from_estimator(model, labels).figure_, path)


def _draw_scenes(question: Question, scenes: list[tuple[Path, list]]) -> Any:
    """Give a figure with each scene's poses, or its outlines if any pose is unknown."""
    import matplotlib.pyplot as plt

    from skviews import plotting
    from skviews.plotting._panels import fit_to_width

    across = math.ceil(math.sqrt(len(scenes)))
    down = math.ceil(len(scenes) / across)
    figure = plt.figure(figsize=(6.4 * across, 5.2 * down), layout="constrained")
    for index, (file, rows) in enumerate(scenes, start=1):
        ax, poses = figure.add_subplot(down, across, index), [row.pose for row in rows]
        if rows and np.isfinite(poses).all():
            meshes = [question.model.meshes_[row.label] for row in rows]
            names = [f"{row.label} (score {row.score:.2f})" for row in rows]
            camera = question.options["camera"]
            plotting.PoseDisplay(file, meshes, poses, camera, names).plot(ax)
        else:
            plotting.DetectionDisplay(file, rows).plot(ax)
        ax.set_title(fit_to_width(file.name, 5), fontsize="small", parse_math=False)
    return figure


def _save(figure: Any, path: Path) -> None:
    import matplotlib.pyplot as plt

    with atomic_path(path, overwrite=False) as draft:
        figure.savefig(draft, format=_plot_format(path))
    plt.close(figure)


def _plot_format(path: Path) -> str:
    return path.suffix[1:].lower() or "png"
