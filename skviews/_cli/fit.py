"""``skviews fit``."""

from argparse import Namespace

from skviews._cli.arguments import RENDERING, warn_of_mesh_options
from skviews._cli.messages import complain, shows_progress
from skviews._evaluation.catalogue import holds_meshes, learn_meshes, learn_photos
from skviews.recognizer import ViewRecognizer
from skviews.recognizer._model_file import check_replaceable


def run(arguments: Namespace) -> int:
    """Learn the catalogue and save the model."""
    check_replaceable(arguments.output)
    model = learn(arguments)
    model.save(arguments.output)
    n_objects, n_views = len(model.classes_), len(model.views_.labels)
    print(f"Saved {n_views} views of {n_objects} objects in {arguments.output}")
    return 0


def learn(arguments: Namespace) -> ViewRecognizer:
    """Fit a recogniser to the catalogue that the arguments name."""
    model = ViewRecognizer(n_jobs=arguments.jobs, verbose=shows_progress())
    if arguments.max_roll is not None:
        model.set_params(max_roll=arguments.max_roll)
    if holds_meshes(arguments.catalogue):
        rendering = {name: getattr(arguments, name) for name in RENDERING}
        learn_meshes(model, arguments.catalogue, n_views=arguments.views, **rendering)
    else:
        warn_of_mesh_options(arguments, "views")
        learn_photos(model, arguments.catalogue)
    for first, second in model.confusable_:
        complain(f"{first} and {second} look the same", "warning")
    return model.set_params(n_jobs=None, verbose=False)
