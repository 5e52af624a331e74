"""``skviews evaluate``."""

from argparse import Namespace

from sklearn.utils import Bunch

from skviews import datasets
from skviews._cli.arguments import TESTING, warn_of_mesh_options
from skviews._cli.messages import shows_progress
from skviews._evaluation import splits
from skviews._evaluation.catalogue import holds_meshes
from skviews._evaluation.methods import default_methods, measure
from skviews._evaluation.table import HEADER, result_row


def run(arguments: Namespace) -> int:
    """Print each method's error and time."""
    train, test = _views(arguments)
    print(
        f"{len(set(train.target))} objects, {len(train.target)} training views, "
        f"{len(test.target)} test views\n\n{HEADER}"
    )
    methods = default_methods(arguments.jobs)
    for name in arguments.methods:
        print(result_row(measure(methods[name], train, test)))
    print("\nPaper: Blanz et al. (1996), on their own 25 chairs.")
    return 0


def _views(arguments: Namespace) -> tuple[Bunch, Bunch]:
    path = arguments.path
    work = {"n_jobs": arguments.jobs, "progress": shows_progress()}
    if path is not None and not holds_meshes(path):
        warn_of_mesh_options(arguments, *TESTING)
        photos = datasets.load_images(path, **work)
        _need_two_objects(set(photos.target), arguments)
        return splits.split_photos(photos, arguments.views or splits.TRAINING_PHOTOS)
    if path is None:
        meshes = datasets.make_chair_meshes(random_state=0)
    else:
        meshes = datasets.load_meshes(path, up=arguments.up)
    _need_two_objects(set(meshes), arguments)
    return splits.render_split(
        meshes,
        n_train=arguments.views or splits.TRAINING_VIEWS,
        n_test=arguments.test_views,
        hemisphere=arguments.hemisphere,
        random_state=arguments.seed,
        size=arguments.size,
        renderer=arguments.renderer,
        **work,
    )


def _need_two_objects(names: set[str], arguments: Namespace) -> None:
    if len(names) < 2:
        raise ValueError(f"{arguments.path} holds one object; comparing needs two.")
