"""``skviews evaluate``."""

from argparse import Namespace
from contextlib import nullcontext
from statistics import mean

from sklearn.utils import Bunch

from skviews import datasets
from skviews._cli.arguments import (
    RENDERING,
    TESTING,
    options_given,
    warn_of_mesh_options,
)
from skviews._cli.cameras import camera_options
from skviews._cli.fit import learning_options, open_model
from skviews._cli.messages import complain, counted, listed, shows_progress
from skviews._cli.output import print_json
from skviews._evaluation import bop, splits
from skviews._evaluation.answers import SCENE_THRESHOLD
from skviews._evaluation.catalogue import read_mesh_files
from skviews._evaluation.methods import default_methods, measure
from skviews._evaluation.photos import Share, measure_photos
from skviews._evaluation.table import HEADER, result_record, result_row, share_row
from skviews._io.files import atomic_path
from skviews.datasets._bop import is_bop_folder
from skviews.datasets._catalogue_files import list_catalogue
from skviews.datasets._listing import list_images
from skviews.datasets._load_images import read_photos
from skviews.geometry import check_distance
from skviews.recognizer import ViewRecognizer

#: The options that only one kind of evaluation takes.
FOR_METHODS, FOR_BOP = ("methods", *TESTING), ("results", "split")


def run(arguments: Namespace) -> int:
    """Test the recogniser on photos or on a BOP data set, or compare the methods."""
    if arguments.photos is not None:
        _refuse(arguments, "is not for --photos", *FOR_METHODS, *FOR_BOP)
        return _test_on_photos(arguments)
    if arguments.path is not None and is_bop_folder(arguments.path):
        _refuse(arguments, "is not for BOP data", *FOR_METHODS, *RENDERING, "camera")
        return _test_on_bop(arguments)
    _refuse(arguments, "needs --photos", "camera", "distance", "threshold")
    _refuse(arguments, "needs a data set in BOP's layout", *FOR_BOP)
    return _compare_methods(arguments)


def _refuse(arguments: Namespace, reason: str, *names: str) -> None:
    if given := options_given(arguments, *names):
        raise ValueError(f"{given[0]} {reason}.")


def _test_on_photos(arguments: Namespace) -> int:
    if arguments.path is None:
        raise ValueError("--photos needs a catalogue or a model to test.")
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
    if arguments.json:
        _print_as_json(shares, {"Seconds per photo": seconds})
        return 0
    strangers = f" and {len(names - shared)} strangers" if names - shared else ""
    print(
        f"{len(model.classes_)} objects, {len(photos.files)} photos of {len(shared)} "
        f"of them{strangers}\n"
    )
    print(*map(share_row, shares), f"\nPer photo: {seconds * 1000:.1f} ms", sep="\n")
    return 0


def _test_on_bop(arguments: Namespace) -> int:
    data, results = (
        datasets.load_bop(arguments.path, arguments.split),
        arguments.results,
    )
    has_truth = any(map(len, data.target))
    if not (has_truth or results):
        raise ValueError(f"{arguments.path} has no true poses to score; try --results.")
    distance = check_distance(arguments.distance, data.cameras[0])
    threshold = SCENE_THRESHOLD if arguments.threshold is None else arguments.threshold
    model = ViewRecognizer(n_jobs=arguments.jobs, verbose=shows_progress())
    model.set_params(**learning_options(arguments, has_meshes=True))
    work = {"n_jobs": arguments.jobs, "progress": "Locating" if model.verbose else None}
    # The file is claimed first, so that no work is done in vain.
    with atomic_path(results, overwrite=False) if results else nullcontext() as draft:
        if draft:
            draft.touch()  # If this run is killed, the next one finds and clears it.
        model.fit(meshes=bop.annotated_meshes(data))
        scenes = bop.locate_all(model, data, threshold, distance, **work)
        if draft:
            bop.write_results(data, scenes, draft)
    if not has_truth:
        complain(f"{arguments.path} has no true poses, so nothing is scored.", "note")
        return 0
    recalls, seconds = bop.pose_recalls(data, scenes), mean(s.seconds for s in scenes)
    shares = [s for s in bop.detection_shares(data, scenes, threshold) if s.total]
    if arguments.json:
        _print_as_json(shares, recalls | {"Seconds per photo": seconds})
        return 0
    print(
        f"{counted(len(model.classes_), 'object')}, {counted(len(scenes), 'photo')}\n"
    )
    both, *parts = (f"{name} {value:.3f}" for name, value in recalls.items())
    print(f"{both} ({', '.join(parts)})\n\nFrom a score of {threshold:g}:")
    print(*map(share_row, shares), f"\nPer photo: {seconds * 1000:.0f} ms", sep="\n")
    return 0


def _print_as_json(shares: list[Share], values: dict[str, float]) -> None:
    for name, part, total in shares:
        print_json(
            {"measure": name, "value": part / total, "part": part, "total": total}
        )
    for name, value in values.items():
        print_json({"measure": name, "value": value})


def _compare_methods(arguments: Namespace) -> int:
    train, test = _views(arguments)
    methods = default_methods(arguments.jobs)
    results = (measure(methods[name], train, test) for name in arguments.methods)
    if arguments.json:
        for result in results:
            print_json(result_record(result))
        return 0
    print(
        f"{len(set(train.target))} objects, {len(train.target)} training views, "
        f"{len(test.target)} test views\n\n{HEADER}"
    )
    for result in results:
        print(result_row(result))
    print("\nPaper: Blanz et al. (1996), on their own 25 chairs.")
    return 0


def _views(arguments: Namespace) -> tuple[Bunch, Bunch]:
    work = {"n_jobs": arguments.jobs, "progress": shows_progress()}
    files = None if arguments.path is None else list_catalogue(arguments.path)
    if files is None:
        meshes = datasets.make_chair_meshes(random_state=0)
    elif files.photos is None or files.names == files.meshes.keys():
        meshes = read_mesh_files(files.meshes, arguments.up or "y")
    else:
        warn_of_mesh_options(arguments, *TESTING)
        photos = read_photos(files.photos, **work)
        if left_out := sorted(files.names - set(photos.target)):
            complain(f"{listed(left_out)}: no photos, so not compared.", "warning")
        _need_two_objects(set(photos.target), arguments)
        return splits.split_photos(photos, arguments.views or splits.TRAINING_PHOTOS)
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
