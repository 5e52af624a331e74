"""``skviews fit``, and the model of the commands that take a file or a catalogue."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from skviews._cli.arguments import (
    RENDERING,
    options_given,
    warn_of_mesh_options,
)
from skviews._cli.messages import complain, counted, listed, say, shows_progress
from skviews._evaluation.catalogue import learn_files
from skviews.datasets._catalogue_files import CatalogueFiles, list_catalogue
from skviews.datasets._listing import list_meshes
from skviews.recognizer import ViewRecognizer
from skviews.recognizer._model_file import (
    check_replaceable,
    is_model_file,
    read_contents,
)


def run(arguments: Namespace) -> int:
    """Learn the catalogue and save the model."""
    output = arguments.output
    check_replaceable(output)
    files = list_catalogue(arguments.catalogue)
    if not arguments.force:
        _refuse_loss(output, files)
    model = learn(files, arguments)
    if not arguments.force:  # An object may have been added meanwhile.
        _refuse_loss(output, files, warn=False)
    model.save(output)
    say(f"Saved {counted(len(model.classes_), 'object')} in {output}: {sources(files)}")
    return 0


def open_model(path: Path, arguments: Namespace) -> ViewRecognizer:
    """Load a model file or learn a catalogue, and set any ``--threshold``."""
    if not is_model_file(path) and (path.is_dir() or list_meshes(path)):
        model = learn(list_catalogue(path), arguments)
    elif given := options_given(arguments, *RENDERING):
        raise ValueError(f"{given[0]} is for comparing methods, not for a model.")
    else:
        model = ViewRecognizer.load(path)
        refuse_changes(model, learning_options(arguments, has_meshes=True))
    if arguments.threshold is not None:
        model.set_params(threshold=arguments.threshold)
    return model


def refuse_changes(model: ViewRecognizer, options: dict) -> None:
    """Refuse `learning_options` other than those with which a model was learnt."""
    for name, value in options.items():
        if value != getattr(model, name):
            option = name.removeprefix("n_").replace("_", "-")
            raise ValueError(
                f"--{option} cannot change a model, and this one has "
                f"{getattr(model, name)}. Give it to skviews fit."
            )


def learn(files: CatalogueFiles, arguments: Namespace) -> ViewRecognizer:
    """Fit a recogniser to a catalogue, with the options in `arguments`."""
    if files.meshes:
        for option in options_given(arguments, *RENDERING):
            complain(
                f"{option} is for comparing methods, and does nothing here.", "warning"
            )
    else:
        warn_of_mesh_options(arguments, "views")
    model = ViewRecognizer(n_jobs=arguments.jobs, verbose=shows_progress())
    model.set_params(**learning_options(arguments, bool(files.meshes)))
    warn_of_look_alikes(learn_files(model, files).confusable_)
    return model.set_params(n_jobs=None, verbose=False)


def learning_options(arguments: Namespace, has_meshes: bool) -> dict:
    """Give the options that were set, as arguments of the recogniser."""
    given = {"max_roll": arguments.max_roll}
    if has_meshes:
        given |= {"up": arguments.up, "hemisphere": arguments.hemisphere}
        given |= {"n_views": arguments.views}
    return {name: value for name, value in given.items() if value is not None}


def warn_of_look_alikes(pairs: list[tuple]) -> None:
    """Name the objects that a model cannot tell apart."""
    for first, second in pairs:
        complain(f"{first} and {second} look the same", "warning")


def sources(files: CatalogueFiles) -> str:
    """Count a catalogue's meshes and photos."""
    n_photos = len(files.photos.files) if files.photos else 0
    counts = {"mesh": len(files.meshes), "photo": n_photos}
    return " and ".join(counted(n, noun) for noun, n in counts.items() if n)


def _refuse_loss(output: Path, files: CatalogueFiles, warn: bool = True) -> None:
    """Refuse to replace a model that has objects which the catalogue lacks."""
    if not output.exists():
        return
    try:
        contents = read_contents(output)
    except ValueError as error:
        raise ValueError(f"{error} To replace it, give --force.") from error
    if lost := sorted(contents.keys() - files.names):
        raise ValueError(
            f"{output} has {counted(len(lost), 'object')} that would be lost: "
            f"{listed(lost)}. To keep them, use `skviews add`; to replace the model, "
            "give --force."
        )
    n_photos = Counter(files.photos.target.tolist() if files.photos else ())
    poorer = [
        name
        for name, (has_mesh, count) in contents.items()
        if count > n_photos[name] or (has_mesh and name not in files.meshes)
    ]
    if poorer and warn:
        complain(
            f"the catalogue lacks a mesh or photos that {output} has of "
            f"{listed(poorer)}; the new model will be without them.",
            "warning",
        )
