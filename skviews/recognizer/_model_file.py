"""A recogniser as one file: a zip of NumPy arrays and a JSON header, with no pickle.

The header, the arguments and the ``views/`` and ``meshes/`` arrays keep their meaning
in every release. The others hold for one ``method``, and are otherwise learnt again.
"""

import json
import math
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skviews import __version__
from skviews._io.files import StrPath, atomic_path
from skviews.classifiers import LocalRidgeClassifier
from skviews.features import ViewDescriptor
from skviews.recognizer._catalogue import Catalogue
from skviews.recognizer._photos.model import PhotoModel
from skviews.recognizer._settings import Settings
from skviews.recognizer._views import StoredViews

#: The layout of the file. A release reads this one and all earlier ones.
FORMAT = 2
HEADER = "skviews"
PARTS = {part.__name__: part for part in (ViewDescriptor, LocalRidgeClassifier)}
#: What `fit` records of its input, when that is a stack.
INPUT = ("n_features_in_", "picture_shape_")


def write(model: Any, path: StrPath) -> None:
    """Save a fitted recogniser."""
    header = {
        "format": FORMAT,
        "release": __version__,
        "arguments": model.get_params(deep=False) | model._settings.orientations,
        "labels": model.classes_,
        "label_dtype": model.classes_.dtype.str,
        "input": {name: getattr(model, name) for name in INPUT if hasattr(model, name)},
    }
    arrays: dict[str, Any] = {}
    if model._photos is not None:
        entries, arrays = model._photos.state()
        header |= entries
        codes = model.classes_.searchsorted(model.views_.labels)
        arrays |= _prefixed("views", vars(model.views_) | {"labels": codes})
    if model._meshes is not None:
        from skviews.recognizer._meshes.storage import to_entries

        header["meshes"], more = to_entries(model._meshes)
        arrays |= more
    arrays[HEADER] = np.array(json.dumps(header, default=_to_json))
    check_replaceable(path)
    with atomic_path(path, overwrite=True) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def read(recognizer: type, path: StrPath) -> Any:
    """Load a recogniser of the given class."""
    with _opened(path) as (header, file):
        return _restore(recognizer(**header["arguments"]), header, file)


def read_header(path: StrPath) -> dict[str, Any]:
    """Give a model file's header."""
    with _opened(path) as (header, _):
        return header


def read_contents(path: StrPath) -> dict[str, tuple[bool, int]]:
    """Tell for each name, as text, whether it has a mesh, and how many photos."""
    with _opened(path) as (header, file):
        names = list(map(str, header["labels"]))
        counts = Counter(file.get("views/labels", ()))
        contents = {name: (False, counts[i]) for i, name in enumerate(names)}
        if meshes := header.get("meshes"):
            for label, count in zip(meshes["labels"], meshes["n_photos"], strict=True):
                contents[str(label)] = True, count
        return contents


@contextmanager
def _opened(path: StrPath) -> Iterator[tuple[dict, Any]]:
    """Give the header and the arrays. Any error in using them names the file."""
    source = Path(path).expanduser()
    source.stat()
    if not is_model_file(source):
        raise ValueError(f"{path} is not a skviews model, or it is cut short.")
    try:
        _check_sizes(source)
        with np.load(source, allow_pickle=False) as file:
            header = json.loads(file[HEADER].item(), object_hook=_from_json)
            if header["format"] <= FORMAT:
                yield header, file
                return
    except MemoryError:
        raise
    except Exception as error:  # Zip and NumPy's headers fail in many ways.
        raise ValueError(f"The model {path} is damaged: {error}") from error
    raise ValueError(f"{path} needs skviews {header['release']} or later.")


def check_replaceable(path: StrPath) -> None:
    """Refuse a place that holds anything but a model."""
    target = Path(path).expanduser()
    if target.exists() and not is_model_file(target):
        raise FileExistsError(f"{path} exists and is not a model; it is not replaced.")


def is_model_file(path: Path) -> bool:
    """Tell whether `path` is a file that `write` made."""
    try:
        with zipfile.ZipFile(path) as file:
            return f"{HEADER}.npy" in file.namelist()
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError):
        return False


def _check_sizes(path: Path) -> None:
    """Refuse a file that would take more memory to read than it takes on disk."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it is compressed, and skviews writes no such file.")
        sizes = [member.file_size for member in members]
        stored = [member.compress_size for member in members]
        if sizes != stored or sum(sizes) > path.stat().st_size:
            raise ValueError("its members are not of the size that they claim.")
        for member in members:
            with archive.open(member) as file:
                np.lib.format.read_magic(file)
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                size = math.prod(shape) * max(dtype.itemsize, 1)
                if file.tell() + size != member.file_size:
                    raise ValueError(
                        f"{member.filename} is not of the size that it claims."
                    )


def _restore(model: Any, header: dict, file: Any) -> Any:
    model._validate_params()
    classes = np.array(header["labels"], dtype=header["label_dtype"])
    for name in set(INPUT) & set(header["input"]):
        value = header["input"][name]
        setattr(model, name, tuple(value) if isinstance(value, list) else value)
    settings, photos, meshes = Settings.of(model), None, None
    if "meshes" in header:
        from skviews.recognizer._meshes.storage import from_entries

        meshes = from_entries(header["meshes"], file, **settings.for_meshes())
    if "meshes" not in header or "method" in header:
        arrays = {each.name: file[f"views/{each.name}"] for each in fields(StoredViews)}
        views = StoredViews(**arrays | {"labels": classes[arrays["labels"]]})
        photos = PhotoModel.restore(views, header, file, **settings.for_photos())
    return model._adopt(Catalogue(photos, meshes), settings)


def _prefixed(folder: str, arrays: dict[str, NDArray]) -> dict[str, Any]:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def _to_json(value: Any) -> Any:
    if type(value) in PARTS.values():
        return {"part": type(value).__name__, "arguments": value.get_params()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, np.random.RandomState):
        return None
    advice = " Pickle this model instead." if isinstance(value, BaseEstimator) else ""
    raise ValueError(
        f"A model file holds no code, so it cannot hold {type(value).__name__}.{advice}"
    )


def _from_json(entry: dict) -> Any:
    return PARTS[entry["part"]](**entry["arguments"]) if "part" in entry else entry
