"""A `MeshCatalogue` as the entries of a model file.

The ``meshes/`` arrays keep their meaning in every release. The ``templates/`` arrays
and the calibration hold for one method, and are otherwise learnt again.
"""

import zlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._io.sources import check_picture
from skviews._rendering.shapes import make_shape
from skviews.detection.calibration import Calibration
from skviews.detection.descriptor import N_HARMONICS, N_TERMS
from skviews.detection.templates import MeshObject, Sampling, Templates
from skviews.pose.meshes import MeshModel
from skviews.pose.symmetries import Symmetries
from skviews.recognizer._meshes.catalogue import MeshCatalogue
from skviews.recognizer._meshes.inputs import kept_photo

#: Raise it with any change to the meaning of a template or of the calibration. A change
#: of the shipped weights is noticed without.
METHOD = 1
WEIGHT_FILES = "network.npz", "projection.npz", "weights.json"


def to_entries(catalogue: MeshCatalogue) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Give the header's entry, and the arrays."""
    arrays: dict[str, NDArray] = {}
    for i, each in enumerate(catalogue.objects.values()):
        model, shape = each.model, each.model.shape
        own = {
            "vertices": shape.vertices,
            "faces": shape.faces,
            "colors": shape.colors if model.has_colors else shape.colors[:1],
            "placement": np.r_[model.centre, model.radius],
            "symmetries": model.symmetries.rotations,
            "axes": model.symmetries.axes,
        } | {f"photos/{j}": pixels for j, pixels in enumerate(each.photos)}
        arrays |= {f"meshes/{i}/{name}": array for name, array in own.items()}
        arrays |= {f"templates/{i}/{k}": v for k, v in each.templates._asdict().items()}
    entry = {
        "labels": list(catalogue.objects),
        "n_photos": [len(each.photos) for each in catalogue.objects.values()],
        "method": _method(),
        "calibration": catalogue.calibration._asdict(),
        "confusable": catalogue.confusable,
        "n_edits": catalogue.n_edits,
    }
    return entry, arrays


def from_entries(
    entry: Mapping[str, Any],
    arrays: Mapping[str, NDArray],
    sampling: Sampling,
    **settings: Any,
) -> MeshCatalogue:
    """Undo `to_entries`. Another method's are learnt again, with `settings`."""
    labels = entry["labels"]
    models = [_read_model(arrays, f"meshes/{i}") for i in range(len(labels))]
    photos = [
        tuple(
            check_picture(arrays[f"meshes/{i}/photos/{j}"], "a photo") for j in range(n)
        )
        for i, n in enumerate(entry["n_photos"])
    ]
    if entry["method"] != _method():
        named = [
            kept_photo(label, pixels)
            for label, own in zip(labels, photos, strict=True)
            for pixels in own
        ]
        meshes = dict(zip(labels, models, strict=True))
        return MeshCatalogue.learn(None, meshes, named, sampling, **settings)
    templates = [_read_templates(arrays, f"templates/{i}") for i in range(len(labels))]
    objects = dict(zip(labels, map(MeshObject, models, templates, photos), strict=True))
    calibration = Calibration(**entry["calibration"])
    if not (np.isfinite(calibration).all() and calibration.temperature > 0):
        raise ValueError("its calibration is out of range.")
    n_edits = int(entry["n_edits"])
    return MeshCatalogue(objects, sampling, calibration, entry["confusable"], n_edits)


def _method() -> list[int]:
    folder = files("skviews.detection")
    return [
        METHOD,
        *(zlib.crc32((folder / name).read_bytes()) for name in WEIGHT_FILES),
    ]


def _read_model(arrays: Mapping[str, NDArray], folder: str) -> MeshModel:
    names = "vertices", "faces", "colors", "symmetries", "axes"
    row_shapes = (3,), (3,), (3,), (3, 3), (3,)
    vertices, faces, colors, *symmetries = _checked(arrays, folder, names, row_shapes)
    # Compiled loops do not check their indices.
    if not 0 <= faces.min() <= faces.max() < len(vertices):
        raise ValueError(f"{folder} has faces that refer to missing vertices.")
    shape = make_shape(vertices, faces, np.broadcast_to(colors, faces.shape))
    x, y, z, radius = _checked(arrays, folder, ["placement"], ((),))[0].tolist()
    if radius <= 0 or not len(symmetries[0]):
        raise ValueError(f"{folder} has no size, or its symmetries are missing.")
    return MeshModel(shape, np.array([x, y, z]), radius, Symmetries(*symmetries))


def _read_templates(arrays: Mapping[str, NDArray], folder: str) -> Templates:
    row_shapes = (N_HARMONICS, 2 * N_TERMS), (3, 3), (3,)
    templates = Templates(*_checked(arrays, folder, Templates._fields, row_shapes))
    lengths = set(map(len, templates))
    if len(lengths) > 1 or 0 in lengths or templates.descriptors.dtype != np.int8:
        raise ValueError(f"the arrays in {folder} do not match.")
    return templates


def _checked(
    arrays: Mapping[str, NDArray], folder: str, names: Sequence[str], row_shapes: tuple
) -> list[NDArray]:
    found = [arrays[f"{folder}/{name}"] for name in names]
    for name, array, row_shape in zip(names, found, row_shapes, strict=True):
        if array.shape[1:] != row_shape or not np.isfinite(array).all():
            raise ValueError(f"{folder}/{name} has the wrong shape, or is not finite.")
    return found
