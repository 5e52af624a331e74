"""Names from meshes, alone and together with photos."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skviews import ViewRecognizer
from skviews.datasets import render_views, view_sphere

BOX = trimesh.creation.box([20, 40, 70])
FLAT = trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2]], process=False)


@pytest.fixture(scope="module")
def photos(cad):
    """Give 12 pictures of each of the first two meshes."""
    two = {name: cad[name] for name in "ab"}
    return render_views(two, view_sphere(12), 128, "software", color=(0.8, 0.3, 0.2))


def test_names_and_strangers(cad_model, shots):
    answers = pd.DataFrame(cad_model.recognize(shots.images))
    assert answers.label.tolist() == shots.target.tolist()
    assert answers.known.all()
    assert (answers.view == -1).all()
    probabilities, scores = cad_model.predict_proba(shots.images, return_score=True)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.max(axis=1), answers.probability)
    assert_array_equal(scores, answers.score)
    ring = trimesh.creation.torus(3, 1)
    stranger = render_views(ring, [[30, 40]], 160, "software").images[0]
    model = deepcopy(cad_model).set_params(unknown_label=-1)
    assert model.predict([stranger, shots.images[0]]).tolist() == [-1, "a"]


def test_real_photos_of_lego(real_data):
    folder = real_data("lego-red")
    names = "2639", "3021", "3308", "3710"
    files = [
        f for n in names for f in sorted((folder / "photos" / n).iterdir())[:40:10]
    ]
    answers = ViewRecognizer().fit(meshes=folder / "meshes").recognize(files)
    is_right = answers.label == [file.parent.name for file in files]
    assert len(files) == 16
    assert is_right.sum() >= 11
    assert (answers.known & is_right).sum() >= 4


def test_one_mesh_a_file_or_whole_numbers_as_names(tmp_path):
    BOX.export(tmp_path / "3001.stl")
    picture = render_views(BOX, [[40, 25]], 96, "software").images
    for meshes, name in [
        (BOX, "mesh0"),
        (str(tmp_path / "3001.stl"), "3001"),
        ({np.int64(3001): BOX}, 3001),
    ]:
        model = ViewRecognizer(n_views=50).fit(meshes=meshes)
        assert model.predict(picture).tolist() == [name]
        assert_allclose(model.meshes_[name].bounds, BOX.bounds, atol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image / 255,
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image[..., 1],
        lambda image: np.dstack([image // 2, 255 * (image[..., 2] < 200)]).astype("u1"),
        lambda image: np.asfortranarray(image[:, ::-1])[:, ::-1],
    ],
    ids=["float", "uint16", "grey", "rgba", "strided"],
)
def test_any_kind_of_picture(cad_model, shots, change):
    assert cad_model.predict(list(map(change, shots.images[::2]))).tolist() == [*"abc"]


@pytest.mark.parametrize("shape", [(60, 80), (1, 300), (300, 1, 3), (1, 1), (9, 9, 4)])
@pytest.mark.parametrize("camera", [None, np.diag([300, 300, 1])], ids=["", "camera"])
def test_a_blank_or_thin_picture_is_unknown(cad_model, shots, shape, camera):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    answers = cad_model.recognize([shots.images[0], 0 * noise, noise], camera)
    assert not answers.known[1:].any()
    assert np.isfinite([answers.probability, answers.score]).all()


def test_an_answer_depends_on_its_picture_alone(cad_model, shots):
    def ask(model, rows):
        answers = model.recognize(shots.images[rows], shots.camera, return_pose=True)
        return np.c_[answers.score, answers.pose.reshape(-1, 16)]

    rows = np.arange(6)
    expected = ask(cad_model, rows)
    assert_array_equal(ask(cad_model, [5, 0, 5]), expected[[5, 0, 5]])
    copy = pickle.loads(pickle.dumps(cad_model))
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(ask, [copy] * 6, rows[:, None]))
    assert_allclose(np.vstack(answers), expected, rtol=1e-4, atol=1e-4)
    many = ask(copy.set_params(n_jobs=2), np.tile(rows, 3))
    assert_allclose(many, np.tile(expected, (3, 1)), rtol=1e-4, atol=1e-4)


def test_a_group_shares_its_name_and_outvotes_a_wrong_picture(cad_model, shots):
    rows, groups = [0, 4, 2, 1, 5], ["x", 7, "x", "x", 7]
    answers = cad_model.recognize(shots.images[rows], groups=groups)
    assert answers.label.tolist() == [*"acaac"]
    for column in answers.probability, answers.score, answers.known:
        assert len(set(zip(column, groups, strict=True))) == 2
    alone = cad_model.recognize(shots.images[[0, 4, 1, 5]])
    assert_allclose(answers.azimuth[[0, 1, 3, 4]], alone.azimuth, atol=2)


def test_groups_serve_photos_alone_too(photos):
    model = ViewRecognizer().fit(photos.images, photos.target, photos.viewpoints)
    pictures, groups = photos.images[[0, 20, 21, 3, 5]], [1, 2, 1, 1, 1]
    answers = model.recognize(pictures, groups=groups, return_pose=True)
    assert answers.label.tolist() == [*"abaaa"]
    assert answers.view[[0, 1, 3, 4]].tolist() == [0, 20, 3, 5]
    assert np.isnan(answers.pose).all()
    with pytest.raises(ValueError, match=r"X\[2\]"):
        model.predict([*pictures[:2], np.full((9, 9), np.nan)], groups=[1, 2, 1])


@pytest.mark.parametrize("steps", ["mesh+photos", "mesh photos", "photos mesh"])
@pytest.mark.parametrize("extras", [(), ("viewpoints", "masks")], ids=["", "extras"])
def test_meshes_and_photos_mix_in_any_order(cad, photos, shots, steps, extras):
    rows = np.r_[0:12, 14, 17, 20]  # "a" has photos, "b" has both and "c" a mesh.
    given = {
        "mesh": {"meshes": {name: cad[name] for name in "bc"}},
        "photos": {"X": photos.images[rows], "y": photos.target[rows]}
        | {name: photos[name][rows] for name in extras},
    }
    given["mesh+photos"] = given["mesh"] | given["photos"]
    model = ViewRecognizer(n_views=200)
    for step in steps.split():
        model.partial_fit(**given[step])
    assert model.classes_.tolist() == [*"abc"]
    assert model.views_.labels.tolist() == ["a"] * 12
    assert [len(each.photos) for each in model._meshes.objects.values()] == [3, 0]
    answers = model.recognize([photos.images[4], *shots.images[2:]], return_pose=True)
    assert answers.label.tolist() == [*"abbcc"]
    assert answers.known.all()
    assert np.isnan(answers.pose[:, :3, 0]).all(axis=1).tolist() == [1, 0, 0, 0, 0]
    azimuth = photos.viewpoints[4, 0] if extras else np.nan
    assert_allclose(answers.azimuth[0], azimuth, atol=2)


def test_a_mask_chooses_the_object_in_a_photo_of_a_mesh(cad_model, shots):
    picture = np.hstack(shots.images[[0, 2]])
    picture[:, 320:] = picture[:, 320:, ::-1]  # The other chair turns blue.
    mask = np.hstack([shots.masks[0], 0 * shots.masks[2]])
    model = deepcopy(cad_model).partial_fit([picture], ["a"], masks=[mask])
    (kept,) = model._meshes.objects["a"].photos
    redness = kept[..., 0].astype(int) - kept[..., 2]
    assert (redness.min() > -10, redness.max() > 50) == (True, True)
    with pytest.raises(ValueError, match=r"no object in X\[0\]"):
        model.partial_fit([picture], ["a"], masks=[0 * mask])


def test_a_mesh_replaces_one_of_its_name_and_fit_forgets_all(cad_model, photos):
    model = deepcopy(cad_model).partial_fit(meshes={"b": BOX})
    assert [len(each) for each in model.symmetries_.values()] == [1, 4, 1]
    assert_allclose(model.meshes_["b"].bounds, BOX.bounds, atol=1e-3)
    model.fit(photos.images[:2], ["x", "y"])
    assert (model.classes_.tolist(), model.meshes_) == (["x", "y"], {})
    model.fit(meshes=BOX)
    assert (model.classes_.tolist(), len(model.views_.labels)) == (["mesh0"], 0)
    assert not hasattr(model, "n_features_in_")


BLANKS = np.zeros((2, 40, 40), np.uint8)
TINY = np.random.default_rng(0).random((2, 4))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "X is None"),
        ({"X": "cad/"}, "pass meshes="),
        ({"meshes": {}}, "meshes is empty"),
        ({"meshes": {"wire": FLAT}}, "'wire' has no surface"),
        ({"meshes": {"lid": "lid.stl"}}, "'lid' is a str"),
        ({"meshes": {(1, 2): BOX}}, r"whole number; got \(1, 2\)"),
        ({"meshes": {"1": BOX, 2: BOX}}, "mixes numbers and text"),
        ({"meshes": {"1": BOX}, "X": BLANKS, "y": [1, 1]}, "mixes numbers and text"),
        ({"meshes": BOX, "X": BLANKS}, "y is None"),
        ({"meshes": BOX, "viewpoints": [0, 90]}, "X is None"),
        ({"meshes": BOX, "X": TINY, "y": ["p", "q"]}, "8 pixels|too small"),
        ({"meshes": {"p": BOX}, "X": BLANKS, "y": ["p", "q"]}, r"no object in X\[1\]"),
        ({"meshes": {"p": BOX}, "X": BLANKS, "y": ["p", "p"]}, r"no object in X\[0\]"),
    ],
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_fit_names_its_cause_and_changes_nothing(
    cad_model, method, arguments, cause
):
    model = deepcopy(cad_model)
    before = vars(model).copy()
    with pytest.raises(ValueError, match=cause):
        getattr(model, method)(**arguments)
    assert vars(model).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(model).items())
    assert list(model.meshes_) == [*"abc"]


def test_a_failed_fit_keeps_the_shape_of_earlier_pictures(photos):
    model = ViewRecognizer().fit(photos.images[::6], photos.target[::6])
    with pytest.raises(FileNotFoundError, match="absent"):
        model.fit(meshes="absent")
    assert model.n_features_in_ == photos.images[0].size


def test_a_search_gives_each_fold_all_meshes(cad, cad_model, shots):
    with pytest.raises(NotFittedError):
        clone(cad_model).predict_pose(shots.images)
    pipeline = make_pipeline(ViewRecognizer(n_views=100))
    grid, folds = {"viewrecognizer__second_look": [False]}, [([0], [1, 2, 3])]
    search = GridSearchCV(pipeline, grid, cv=folds, refit=False, error_score="raise")
    two = {name: cad[name] for name in "ab"}
    search.fit(shots.images[:4], shots.target[:4], viewrecognizer__meshes=two)
    assert search.best_score_ == 1
