"""``skviews fit``, and the model of the commands that take a file or a catalogue."""

from argparse import Namespace
from pathlib import Path

from skviews._cli.arguments import (
    ORIENTATIONS,
    RENDERING,
    options_given,
    warn_of_mesh_options,
)
from skviews._cli.messages import complain, shows_progress
from skviews._evaluation.catalogue import holds_meshes, learn_photos
from skviews.recognizer import ViewRecognizer
from skviews.recognizer._model_file import check_replaceable, is_model_file


def run(arguments: Namespace) -> int:
    """Learn the catalogue and save the model."""
    check_replaceable(arguments.output)
    model = learn(arguments.catalogue, arguments)
    model.save(arguments.output)
    n_objects, n_views = len(model.classes_), len(model.views_.labels)
    source = f"{n_views} views" if n_views else "the meshes"
    print(f"Saved {source} of {n_objects} objects in {arguments.output}")
    return 0


def open_model(path: Path, arguments: Namespace) -> ViewRecognizer:
    """Load a model file, or learn a catalogue."""
    if not is_model_file(path) and (path.is_dir() or holds_meshes(path)):
        return learn(path, arguments)
    if given := options_given(
        arguments, *ORIENTATIONS, *RENDERING, "views", "max_roll"
    ):
        raise ValueError(f"{given[0]} cannot change a model; give it to skviews fit.")
    return ViewRecognizer.load(path)


def learn(catalogue: Path, arguments: Namespace) -> ViewRecognizer:
    """Fit a recogniser to a catalogue, with the options in `arguments`."""
    model = ViewRecognizer(n_jobs=arguments.jobs, verbose=shows_progress())
    if arguments.max_roll is not None:
        model.set_params(max_roll=arguments.max_roll)
    if holds_meshes(catalogue):
        for option in options_given(arguments, *RENDERING):
            complain(
                f"{option} is for comparing methods, and does nothing here.", "warning"
            )
        model.set_params(
            up=arguments.up,
            hemisphere=arguments.hemisphere or model.hemisphere,
            n_views=arguments.views or model.n_views,
        ).fit(meshes=catalogue)
    else:
        warn_of_mesh_options(arguments, "views")
        learn_photos(model, catalogue)
    for first, second in model.confusable_:
        complain(f"{first} and {second} look the same", "warning")
    return model.set_params(n_jobs=None, verbose=False)
