"""``skviews add``."""

from argparse import Namespace
from typing import Any

import numpy as np

from skviews._cli.arguments import warn_of_mesh_options
from skviews._cli.editing import edited
from skviews._cli.fit import learning_options, refuse_changes, warn_of_look_alikes
from skviews._cli.messages import counted, listed, say
from skviews._evaluation.catalogue import as_labels, photo_arguments, read_mesh_files
from skviews._evaluation.contents import list_contents
from skviews.datasets._catalogue_files import CatalogueFiles, list_additions
from skviews.recognizer import ViewRecognizer
from skviews.recognizer._model_file import read_header
from skviews.recognizer._settings import PHOTO_ROLL


def run(arguments: Namespace) -> int:
    """Teach a saved model more objects, or more of those that it has."""
    files = list_additions(arguments.catalogue)
    with edited(arguments.model, arguments.jobs) as model:
        _set_options(model, files, arguments)
        before = {record["label"]: record for record in list_contents(model)}
        look_alikes = set(model.confusable_)
        meshes = _new_meshes(model, files, arguments)
        photos = photo_arguments(model, files.photos)
        if photos:
            photos["y"] = as_labels(model, photos["y"].tolist())
        if meshes or photos:
            model.partial_fit(**photos, meshes=meshes or None)
    warn_of_look_alikes([pair for pair in model.confusable_ if pair not in look_alikes])
    after = {record["label"]: record for record in list_contents(model)}
    changes = {
        "Added": [name for name in after if name not in before],
        "New mesh for": [name for name in meshes if name in before],
        "More photos of": [
            name for name in before if after[name]["photos"] > before[name]["photos"]
        ],
    }
    done = [f"{change} {listed(names)}." for change, names in changes.items() if names]
    total = f"{arguments.model} has {counted(len(after), 'object')}."
    say(" ".join([*(done or ["Nothing is new."]), total]))
    return 0


def _set_options(
    model: ViewRecognizer, files: CatalogueFiles, arguments: Namespace
) -> None:
    """Apply the options, which a model's first meshes settle for all later ones."""
    if not files.meshes:
        warn_of_mesh_options(arguments, "views")
    options = learning_options(arguments, bool(files.meshes))
    if model.symmetries_:
        refuse_changes(model, options)
        return
    # The first format had no "auto", and its default was meant for photos.
    if model.max_roll == PHOTO_ROLL and read_header(arguments.model)["format"] == 1:
        model.set_params(max_roll="auto")
    model.set_params(**options)


def _new_meshes(
    model: ViewRecognizer, files: CatalogueFiles, arguments: Namespace
) -> dict[Any, Any]:
    """Read the meshes that the model lacks. Replacing one needs ``--force``."""
    read = read_mesh_files(files.meshes)
    meshes = dict(zip(as_labels(model, read), read.values(), strict=True))
    stored = model._catalogue.mesh_objects
    new = {
        name: mesh
        for name, mesh in meshes.items()
        if name not in stored or not _is_same(stored[name].model, mesh)
    }
    if (replaced := [name for name in new if name in stored]) and not arguments.force:
        raise ValueError(
            f"{arguments.model} has another mesh for {listed(replaced)}. To replace "
            "it, give --force; to keep both, rename one."
        )
    return new


def _is_same(stored: Any, mesh: Any) -> bool:
    old, new = (
        [*each.shape, each.centre, each.radius]
        for each in (stored, stored.from_mesh(mesh))
    )
    return all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, atol=1e-6)
        for a, b in zip(old, new, strict=True)
    )
