"""The commands that keep a catalogue: fit, add, remove, rename and show."""

from pathlib import Path

import pytest
import trimesh
from PIL import Image

from skviews import ViewRecognizer
from skviews.datasets import render_views, save_images
from skviews.detection.calibration import Calibration
from skviews.recognizer._meshes import catalogue as mesh_catalogue

BOX = trimesh.creation.box([20, 40, 70])


@pytest.fixture(autouse=True)
def _no_calibration(monkeypatch):
    monkeypatch.setattr(mesh_catalogue, "calibrate", lambda *_, **__: Calibration())


@pytest.fixture(scope="module")
def photo_model(chairs):
    return ViewRecognizer().fit(chairs.images[:48:12], ["cup", "cup", "pen", "pen"])


@pytest.fixture
def shop(skviews, photo_model, chairs):
    """Save the model ``shop``, and give ``new/`` two photos of a third object."""
    photo_model.save("shop")
    save_images({"images": chairs.images[[50, 60]], "target": ["mug"] * 2}, "new")
    return Path("shop")


def contents(skviews, field="photos"):
    return {r["label"]: r[field] for r in skviews("show shop --json").records}


def test_fit_loses_no_object_unless_forced(skviews, shop):
    before = shop.read_bytes()
    status, _, errors = skviews("fit new -o shop")
    assert (status, shop.read_bytes()) == (1, before)
    assert all(word in errors for word in ["cup, pen", "skviews add", "--force"])
    assert skviews("fit new -o shop --force").status == 0
    assert contents(skviews) == {"mug": 2}
    next(Path("new/mug").iterdir()).unlink()
    status, _, errors = skviews("fit new -o shop")
    assert (status, "photos that shop has of mug" in errors) == (0, True)


def test_add_rename_and_remove(skviews, shop):
    shop.chmod(0o600)
    assert "Added mug" in skviews("add shop new/mug").out
    assert "Nothing is new" in skviews("add shop new").out
    assert skviews("rename shop cup", "tea cup").status == 0
    assert skviews("remove shop pen").status == 0
    assert contents(skviews) == {"mug": 2, "tea cup": 2}
    (answer, _) = skviews("recognize shop new/mug --json").records
    assert (answer["label"], shop.stat().st_mode & 0o777) == ("mug", 0o600)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("add shop new", "bad.png"),
        ("add shop absent", "absent"),
        ("add absent new", "absent"),
        ("remove shop cup cap", "no object named 'cap'"),
        ("remove shop cup pen", "every object"),
        ("rename shop cup pen", "Two objects"),
        ("show shop mug", "no object named 'mug'"),
    ],
)
def test_a_failed_edit_leaves_the_file_whole(skviews, shop, line, cause):
    Path("new/mug/bad.png").write_text("junk")
    before = shop.read_bytes()
    status, _, errors = skviews(line)
    assert (status, cause in errors, errors.count("\n")) == (1, True, 1)
    assert shop.read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["new", "shop"]


def test_an_edit_does_not_undo_one_made_meanwhile(skviews, shop, monkeypatch):
    remove = ViewRecognizer.remove

    def remove_slowly(model, labels):
        ViewRecognizer.load(shop).rename({"cup": "bowl"}).save(shop)
        return remove(model, labels)

    monkeypatch.setattr(ViewRecognizer, "remove", remove_slowly)
    assert "meanwhile" in skviews("remove shop pen").err
    assert list(contents(skviews)) == ["bowl", "pen"]


def test_labels_that_are_numbers_stay_numbers(skviews, shop, photo_model):
    ViewRecognizer.load(shop).rename({"cup": 1, "pen": -2}).save(shop)
    assert "mixes numbers and text" in skviews("add shop new").err
    Path("new/mug").rename("new/30")
    assert skviews("add shop new").status == skviews("rename shop 1 4").status == 0
    assert list(contents(skviews)) == [-2, 4, 30]
    assert "'-2" not in skviews("recognize shop new/30").out


def test_each_object_has_a_folder_with_a_mesh_photos_or_both(skviews, shop):
    save_images(render_views({"box": BOX}, [[30, 20]], 96, "software"), "more")
    Path("more/viewpoints.csv").unlink()
    Path("more/box/masks").rename("masks")
    Path("more/box").rename("new/box")
    Path("new/rod").mkdir()
    BOX.export("new/box/export.stl")
    trimesh.creation.cylinder(1, 9, sections=96).export("new/rod/rod.stl")
    assert skviews("fit new -o shop --force --views 30 --up z")[::2] == (0, "")
    assert contents(skviews) == {"box": 1, "mug": 2, "rod": 0}
    assert contents(skviews, "size") == {
        "box": [20, 40, 70],
        "mug": None,
        "rod": [2, 2, 9],
    }
    BOX.copy().apply_scale(2).export("crate.stl")
    assert "box and crate look the same" in skviews("add shop crate.stl --up z").err
    lines = skviews("show shop --plot").out.splitlines()
    assert "meshes with z up" in lines[0]
    assert lines[3].endswith("4 poses alike        crate")
    assert "round about an axis" in lines[6]
    with Image.open("catalogue.png") as figure:
        assert figure.width > 400


def test_another_mesh_of_the_same_name_needs_force(skviews, shop):
    BOX.export("box.stl")
    assert skviews("add shop box.stl --views 20").status == 0
    assert "Nothing is new" in skviews("add shop box.stl").out
    assert "--up cannot change" in skviews("add shop box.stl --up z").err
    trimesh.creation.box([20, 40, 71]).export("box.stl")
    status, _, errors = skviews("add shop box.stl")
    assert (status, "--force" in errors) == (1, True)
    assert contents(skviews, "size")["box"] == [20, 40, 70]
    assert "New mesh for box" in skviews("add shop box.stl --force").out
    assert contents(skviews, "size")["box"] == [20, 40, 71]
