import json
import lzma
import re
import subprocess
import sys
import zipfile
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import trimesh
from numpy.testing import assert_array_equal
from sklearn.svm import SVC

from skviews import ViewDescriptor, ViewRecognizer
from skviews.datasets import make_chairs
from skviews.metrics import angular_error


@pytest.fixture(scope="module")
def model(chairs):
    model = ViewRecognizer(
        features=ViewDescriptor(n_components=40), unknown_label="?", max_roll=10
    )
    names = np.array(["chaise à bras", "=1+1", "b", "c"], dtype=object).repeat(24)
    return model.fit(chairs.images, names, chairs.viewpoints)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, keep=lambda name: True, arrays=None, save=np.savez, **changes):
    with np.load(path, allow_pickle=False) as file:
        arrays = {name: file[name] for name in file if keep(name)} | (arrays or {})
    arrays["skviews"] = json.dumps(header_of(path) | changes)
    with path.open("wb") as file:
        save(file, **arrays)


def header_of(path):
    with np.load(path, allow_pickle=False) as file:
        return json.loads(file["skviews"].item())


def assert_same_answers(first, second, pictures):
    pd.testing.assert_frame_equal(
        *(pd.DataFrame(each.recognize(pictures[::5])) for each in (first, second))
    )
    assert first.threshold_ == second.threshold_
    assert repr(first) == repr(second)


def test_a_loaded_model_gives_the_same_answers(model, saved, new_chair_views):
    assert_same_answers(model, ViewRecognizer.load(saved), new_chair_views.images)


def test_a_model_of_another_method_is_learnt_again_from_its_views(
    model, saved, new_chair_views
):
    rewrite(saved, keep=lambda name: name != "learnt/components", method=0)
    assert_same_answers(model, ViewRecognizer.load(saved), new_chair_views.images)


def test_format_1_still_opens(chairs, tmp_path):
    """The file is written here, by hand, as the manual describes it."""
    header = {
        "format": 1,
        "release": "0.1.0",
        "arguments": {"max_roll": 15, "unknown_label": -1},
        "labels": [3, 5, 7, 9],
        "label_dtype": "<i8",
        "input": {},
        "method": 0,
    }
    views = ViewRecognizer().fit(chairs.images[::4], chairs.target[::4]).views_
    arrays = {
        "views/images": views.images,
        "views/masks": views.masks,
        "views/labels": np.arange(4).repeat(6),
        "views/viewpoints": chairs.viewpoints[::4],
        "views/scales": views.scales,
    }
    np.savez(tmp_path / "old.npz", skviews=json.dumps(header), **arrays)
    model = ViewRecognizer.load(tmp_path / "old.npz")
    assert list(model.predict(chairs.images[::24])) == [3, 5, 7, 9]


def test_a_file_of_the_first_release_is_learnt_again(tmp_path):
    """It learnt ``make_chairs(2, 3, size=64)``, with two components."""
    packed = Path(__file__).parent / "data" / "format-1.skviews.xz"
    (tmp_path / "old").write_bytes(lzma.decompress(packed.read_bytes()))
    assert header_of(tmp_path / "old")["format"] == 1
    new = make_chairs(2, 3, "random", random_state=0, size=64, renderer="software")
    ViewRecognizer.load(tmp_path / "old").save(tmp_path / "new")
    for name in "old", "new":
        model = ViewRecognizer.load(tmp_path / name)
        answers = model.recognize(new.images)
        assert_array_equal(answers.label, new.target)
        assert model.unknown_label == "?"
        found = np.c_[answers.azimuth, answers.elevation]
        errors = angular_error(new.viewpoints, found)
        assert np.count_nonzero(errors < 2 * answers.viewpoint_std) >= 5


def test_a_model_of_photos_needs_no_renderer(saved):
    code = "import sys, numpy, skviews._cli.recognize"
    code += "; skviews.ViewRecognizer.load(sys.argv[1]).recognize([numpy.eye(20)])"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, saved], text=True)
    assert "skviews.recognizer" in loaded.split()
    assert not {"OpenGL", "pyrender", "trimesh", "tifffile"} & set(loaded.split())


def test_a_file_from_a_later_release_says_so(saved):
    rewrite(saved, format=99, release="7.0")
    with pytest.raises(ValueError, match=r"needs skviews 7\.0"):
        ViewRecognizer.load(saved)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:5000] + bytes(1000 * [7]) + data[6000:],
        lambda data: b"",
        lambda data: data.replace(b"), }", b"(, }"),
        lambda data: re.sub(rb"(?s)(PK\x01\x02..).", b"\\1\xff", data),
    ],
)
def test_a_damaged_file_is_named(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match=saved.name):
        ViewRecognizer.load(saved)


def test_only_a_model_is_replaced(model, saved):
    model.save(saved)
    notes = saved.with_name("notes.txt")
    notes.write_text("keep")
    with pytest.raises(FileExistsError, match="not a model"):
        model.save(notes)
    assert notes.read_text() == "keep"


def test_a_failed_save_keeps_the_old_file(model, saved, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(KeyboardInterrupt):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_model_with_foreign_parts_is_not_saved(chairs, tmp_path):
    model = ViewRecognizer(classifier=SVC()).fit(chairs.images[::8], chairs.target[::8])
    with pytest.raises(ValueError, match=r"cannot hold SVC\. Pickle"):
        model.save(tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


def test_the_roll_that_was_learnt_is_the_one_saved(saved):
    ViewRecognizer.load(saved).set_params(max_roll=180).save(saved)
    assert ViewRecognizer.load(saved).max_roll == 10


def test_a_compressed_file_is_refused(saved):
    rewrite(saved, save=np.savez_compressed)
    with pytest.raises(ValueError, match=f"{saved.name} is damaged: it is compressed"):
        ViewRecognizer.load(saved)


def test_an_array_that_claims_a_terabyte_is_refused(saved):
    claim = {"descr": "|u1", "fortran_order": False, "shape": (2**40,)}
    with zipfile.ZipFile(saved, "a") as archive, archive.open("big.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, claim)
    with pytest.raises(ValueError, match=r"big\.npy is not of the size"):
        ViewRecognizer.load(saved)


def test_a_member_that_claims_more_than_the_file_holds_is_refused(saved):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("big.npy", b"")
        archive.getinfo("big.npy").file_size = 2**31
    with pytest.raises(ValueError, match="members are not of the size"):
        ViewRecognizer.load(saved)


@pytest.fixture(scope="module")
def mixed(cad_model, shots, chairs):
    """Give meshes, one of them with a photo, and an object with only photos."""
    model = deepcopy(cad_model).set_params(unknown_label="?")
    return model.partial_fit([shots.images[0], *chairs.images[-6:]], ["a", *"000000"])


@pytest.fixture
def pictures(shots, chairs):
    return [shots.images[1], shots.images[4], chairs.images[-1], np.zeros((40, 40))]


def test_meshes_alone_are_saved_whole(cad_model, shots, tmp_path):
    cad_model.save(tmp_path / "model")
    loaded = ViewRecognizer.load(tmp_path / "model")
    assert header_of(tmp_path / "model")["format"] == 2
    assert_same_answers(cad_model, loaded, shots.images)
    poses = (
        m.predict_pose(shots.images[:2], shots.camera) for m in (cad_model, loaded)
    )
    assert_array_equal(*poses)


def test_meshes_and_photos_are_saved_together(mixed, pictures, tmp_path):
    mixed.save(tmp_path / "model")
    loaded = ViewRecognizer.load(tmp_path / "model")
    assert loaded.predict(pictures).tolist() == ["a", "c", "0", "?"]
    assert_array_equal(loaded.predict_proba(pictures), mixed.predict_proba(pictures))


def test_meshes_of_another_method_are_learnt_again(mixed, pictures, tmp_path):
    mixed.save(path := tmp_path / "model")
    entry = header_of(path)["meshes"] | {"method": [0], "calibration": None}
    rewrite(path, keep=lambda name: not name.startswith("templates/"), meshes=entry)
    loaded = ViewRecognizer.load(path)
    assert loaded.predict(pictures).tolist() == ["a", "c", "0", "?"]
    loaded.save(path)
    assert header_of(path)["meshes"]["n_photos"] == [1, 0, 0]


def test_numbers_colours_and_orientations_are_saved_as_learnt(tmp_path):
    red = trimesh.creation.box([20, 40, 70], face_colors=[200, 0, 0, 255])
    model = ViewRecognizer(n_views=50, up="z")
    model.fit(meshes={10: red, 9: trimesh.creation.box([2, 4, 7])})
    model.set_params(up="x", n_views=7).save(tmp_path / "model")
    loaded = ViewRecognizer.load(tmp_path / "model")
    assert (loaded.classes_.tolist(), loaded.up, loaded.n_views) == ([9, 10], "z", 50)
    assert loaded.confusable_ == model.confusable_
    assert_array_equal(loaded.symmetries_[10], model.symmetries_[10])
    assert (loaded.meshes_[10].visual.face_colors == [200, 0, 0, 255]).all()
    assert not loaded.meshes_[9].visual.defined


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("meshes/0/faces", lambda faces: faces + 10**6),
        ("meshes/1/vertices", lambda vertices: vertices * np.nan),
        ("meshes/1/placement", lambda placement: placement * 0),
        ("meshes/2/symmetries", lambda rotations: rotations[:0]),
        ("templates/0/descriptors", lambda descriptors: descriptors[..., :2]),
        ("templates/2/rotations", lambda rotations: rotations[:5]),
    ],
)
def test_a_damaged_mesh_is_named(cad_model, tmp_path, name, damage):
    cad_model.save(path := tmp_path / "model")
    with np.load(path) as file:
        damaged = {name: damage(file[name])}
    rewrite(path, arrays=damaged)
    with pytest.raises(
        ValueError, match=f"model is damaged: .*{name.rsplit('/', 1)[0]}"
    ):
        ViewRecognizer.load(path)
