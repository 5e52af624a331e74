"""Adding, removing and renaming the objects of a fitted recogniser."""

from copy import deepcopy

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

from skviews import ViewRecognizer
from skviews.datasets import render_views, view_sphere
from skviews.detection.calibration import Calibration
from skviews.recognizer._meshes import catalogue as mesh_catalogue


@pytest.fixture(scope="module")
def others(chairs):
    """Give six pictures each of a ring and of a chair that has no mesh."""
    ring = render_views(trimesh.creation.torus(3, 1), view_sphere(6), 64, "software")
    return np.concatenate([ring.images, chairs.images[72::4]])


@pytest.fixture(scope="module")
def mixed(cad_model, others):
    """Give the meshes a, b and c, and the objects p and q with only photos."""
    return deepcopy(cad_model).partial_fit(others, [*"ppppppqqqqqq"])


@pytest.fixture
def pictures(shots, others):
    return [*shots.images[::2], *others[[0, 6]]]


@pytest.fixture
def calibrations(monkeypatch):
    """List the size of each catalogue that is calibrated, and spare the work."""
    sizes = []

    def calibrate(retriever, *_, **__):
        sizes.append(len(retriever.models))
        return Calibration(offset=len(sizes))

    monkeypatch.setattr(mesh_catalogue, "calibrate", calibrate)
    return sizes


def test_removed_objects_are_gone_from_the_model_and_its_file(
    mixed, pictures, tmp_path
):
    deepcopy(mixed).remove(["a", "q"]).save(tmp_path / "model")
    model = ViewRecognizer.load(tmp_path / "model")
    assert model.classes_.tolist() == [*"bcp"]
    assert list(model.meshes_) == list(model.symmetries_) == [*"bc"]
    assert set(model.views_.labels) == {"p"}
    assert model.predict(pictures[1:4]).tolist() == [*"bcp"]
    assert deepcopy(model).remove("p").predict(pictures[1:3]).tolist() == [*"bc"]
    assert model.remove({"b", "c"}).predict(pictures[3:4]).tolist() == ["p"]


@pytest.mark.parametrize(
    "mapping",
    [
        {"a": "zebra", "p": "q", "q": "p"},
        dict(zip("abcpq", [9, 2, 5, 7, 1], strict=True)),
    ],
)
def test_renaming_changes_nothing_but_names(mixed, pictures, mapping, tmp_path):
    deepcopy(mixed).rename(mapping).save(tmp_path / "model")
    model = ViewRecognizer.load(tmp_path / "model")
    names = [mapping.get(name, name) for name in "abcpq"]
    assert model.classes_.tolist() == sorted(names)
    assert model.predict(pictures).tolist() == names
    probabilities = model.predict_proba(pictures)[:, model.classes_.searchsorted(names)]
    assert_allclose(probabilities, mixed.predict_proba(pictures), atol=0.02)


@pytest.mark.parametrize(
    ("method", "argument", "cause"),
    [
        ("remove", ["a", "bb"], "no object named 'bb'. Did you mean 'b'"),
        ("remove", "ab", "no object named 'ab'"),
        ("remove", [*"abcpq"], "every object"),
        ("remove", None, "None"),
        ("rename", {"x": "y"}, "no object named 'x'"),
        ("rename", {"a": "p"}, "Two objects would be named 'p'"),
        ("rename", {"a": "x", "b": "x"}, "Two objects would be named 'x'"),
        ("rename", {"a": 1}, "mixes numbers and text"),
        ("rename", {"a": np.nan}, "NaN"),
        ("rename", ["a", "x"], "takes a dict"),
    ],
)
def test_a_refused_edit_changes_nothing(mixed, method, argument, cause):
    before = vars(mixed).copy()
    with pytest.raises(ValueError, match=cause):
        getattr(mixed, method)(argument)
    assert all(value is before[name] for name, value in vars(mixed).items())


def test_a_photo_is_stored_once(mixed, shots, chairs, calibrations):
    model = deepcopy(mixed)
    for _ in range(2):
        model.partial_fit([shots.images[0], *chairs.images[72:74]], [*"aqq"])
    assert len(model.views_.labels) == 13
    assert len(model._meshes.objects["a"].photos) == 1


def test_a_large_catalogue_is_calibrated_again_after_a_tenth_has_changed(
    calibrations, tmp_path
):
    def plate(width):
        corners = [[0, 0, 0], [width, 0, 0], [0.3, 1, 0]]
        return trimesh.Trimesh(corners, [[0, 1, 2]])

    model = ViewRecognizer(n_views=2).fit(
        meshes={i: plate(2 + i / 4) for i in range(21)}
    )
    model.partial_fit(meshes={21: plate(2).apply_scale(3)}).save(tmp_path / "model")
    model = ViewRecognizer.load(tmp_path / "model").remove(5)
    assert (calibrations, model._meshes.calibration.offset) == ([21], 1)
    assert model.confusable_ == [(0, 21)]
    assert model.rename({0: 50}).confusable_ == [(21, 50)]
    assert model.partial_fit(meshes={21: plate(1.1)}).confusable_ == []
    assert calibrations == [21, 21]


def test_adding_to_a_small_catalogue_gives_a_fresh_fit(cad, cad_model, shots):
    model = deepcopy(cad_model).remove(["b"]).partial_fit(meshes={"b": cad["b"]})
    answers = (m.predict_proba(shots.images[:1]) for m in (model, cad_model))
    assert_array_equal(*answers)
    assert model.threshold_ == cad_model.threshold_
