"""``skviews evaluate``."""

from argparse import Namespace

from sklearn.utils import Bunch

from skviews import datasets
from skviews._cli.arguments import TESTING, options_given, warn_of_mesh_options
from skviews._cli.cameras import camera_options
from skviews._cli.fit import open_model
from skviews._cli.messages import shows_progress
from skviews._evaluation import splits
from skviews._evaluation.catalogue import holds_meshes
from skviews._evaluation.methods import default_methods, measure
from skviews._evaluation.photos import measure_photos
from skviews._evaluation.table import HEADER, result_row, share_row
from skviews.datasets._listing import list_images


def run(arguments: Namespace) -> int:
    """Test the recogniser on photos, or else compare the methods."""
    if arguments.photos is not None:
        return _test_on_photos(arguments)
    if given := options_given(arguments, "camera", "distance"):
        raise ValueError(f"{given[0]} needs --photos.")
    return _compare_methods(arguments)


def _test_on_photos(arguments: Namespace) -> int:
    if arguments.path is None:
        raise ValueError("--photos needs a catalogue or a model to test.")
    if given := options_given(arguments, "methods", *TESTING):
        raise ValueError(f"{given[0]} is for comparing methods, not for --photos.")
    photos, view = list_images(arguments.photos), camera_options(arguments)
    model = open_model(arguments.path, arguments)
    names = set(photos.target.tolist())
    if not (shared := names & set(map(str, model.classes_))):
        raise ValueError(
            f"No folder in {arguments.photos} is named as an object of "
            f"{arguments.path}."
        )
    model.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    shares, seconds = measure_photos(model, photos.files, photos.target, **view)
    strangers = f" and {len(names - shared)} strangers" if names - shared else ""
    print(
        f"{len(model.classes_)} objects, {len(photos.files)} photos of {len(shared)} "
        f"of them{strangers}\n"
    )
    print(*map(share_row, shares), f"\nPer photo: {seconds * 1000:.1f} ms", sep="\n")
    return 0


def _compare_methods(arguments: Namespace) -> int:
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
        hemisphere=arguments.hemisphere or "upper",
        random_state=arguments.seed,
        size=arguments.size,
        renderer=arguments.renderer,
        **work,
    )


def _need_two_objects(names: set[str], arguments: Namespace) -> None:
    if len(names) < 2:
        raise ValueError(f"{arguments.path} holds one object; comparing needs two.")
