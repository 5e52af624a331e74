import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from skviews.datasets import load_images


def paint(root, name, colour=0, size=(12, 10)):
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[np.size(colour)]
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    Image.new(mode, size, colour).save(root / name)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_folders_are_read_in_natural_order(tmp_path, n_jobs):
    names = ["bolt/a.png", "bolt/B.TIF", "m2/2.PNG", "m2/10.png", "M10 nut/v.1.bmp"]
    for level, name in enumerate(names):
        paint(tmp_path, name, level)
    data = load_images(str(tmp_path), n_jobs=n_jobs)
    assert data.images.shape == (5, 10, 12)
    assert data.images[:, 0, 0].tolist() == [0, 1, 2, 3, 4]
    assert data.target.tolist() == ["bolt", "bolt", "m2", "m2", "M10 nut"]
    assert data.filenames.tolist() == [str(tmp_path / name) for name in names]
    assert data.viewpoints is None
    assert data.masks is None


def test_stray_files_are_ignored(tmp_path):
    for name in [
        "cup/x.jpg",
        ".thumbs/x.png",
        "__MACOSX/cup/x.png",
        "cup/@eaDir/x.png",
    ]:
        paint(tmp_path, name)
    for name in [".DS_Store", "._x.jpg", "Thumbs.db", "notes.txt", "._viewpoints.csv"]:
        (tmp_path / name).write_text("junk")
        (tmp_path / "cup" / name).write_text("junk")
    (tmp_path / "empty").mkdir()
    assert load_images(tmp_path).target.tolist() == ["cup"]


def test_accents_are_composed(tmp_path):
    paint(tmp_path, unicodedata.normalize("NFD", "théière/1.png"))
    assert load_images(tmp_path).target.tolist() == ["th\u00e9i\u00e8re"]


def test_mixed_modes_and_sizes(tmp_path):
    paint(tmp_path, "a/1.png", 7)
    paint(tmp_path, "a/2.png", (1, 2, 3))
    assert load_images(tmp_path).images[:, 0, 0].tolist() == [[7, 7, 7], [1, 2, 3]]

    paint(tmp_path, "a/3.png", (4, 5, 6, 100), size=(9, 8))
    images = load_images(tmp_path).images
    assert [image.shape for image in images] == [(10, 12, 4), (10, 12, 4), (8, 9, 4)]
    corners = [image[0, 0].tolist() for image in images]
    assert corners == [[7, 7, 7, 255], [1, 2, 3, 255], [4, 5, 6, 100]]


@pytest.mark.parametrize("marked", [1, 255, (200, 0, 0), (0, 0, 0, 255)])
def test_masks_follow_their_reduced_pictures(tmp_path, marked):
    paint(tmp_path, "a/photo.jpg", size=(40, 20))
    drawn = np.zeros((20, 40, np.size(marked)), np.uint8)
    drawn[:, :10] = marked
    (tmp_path / "a/masks").mkdir()
    Image.fromarray(drawn.squeeze()).save(tmp_path / "a/masks/photo.png")
    data = load_images(tmp_path, max_side=20)
    assert data.images.shape == (1, 10, 20)
    assert_array_equal(data.masks, np.tile(np.arange(20) < 5, (1, 10, 1)), strict=True)


def test_masks_must_be_complete_and_fit(tmp_path):
    for name in ["a/1.png", "a/2.png", "a/masks/1.png"]:
        paint(tmp_path, name)
    with pytest.raises(ValueError, match=r"2\.png has no mask"):
        load_images(tmp_path)
    paint(tmp_path, "a/masks/2.png", size=(5, 5))
    with pytest.raises(ValueError, match=r"2\.png does not have the size"):
        load_images(tmp_path)


@pytest.mark.parametrize("name", ["bad.jpg", "IMG_1.HEIC"])
def test_unreadable_picture_is_named(tmp_path, name):
    paint(tmp_path, "a/good.png")
    (tmp_path / "a" / name).write_text("junk")
    with pytest.raises(ValueError, match=name):
        load_images(tmp_path, n_jobs=2)


@pytest.mark.parametrize("name", ["loose.png", "train/cup/deep.png"])
def test_misplaced_pictures_are_reported(tmp_path, name):
    paint(tmp_path, name)
    stem = name.split("/")[-1]
    with pytest.raises(ValueError, match=f"for each object.*Found .*{stem}"):
        load_images(tmp_path)
    paint(tmp_path, "cup/1.png")
    with pytest.warns(UserWarning, match=f"{stem}, belong to no object") as caught:
        assert load_images(tmp_path).target.tolist() == ["cup"]
    assert caught[0].filename == __file__


def test_a_raw_file_without_a_readable_copy_is_reported(tmp_path):
    paint(tmp_path, "cup/1.jpg")
    for name in ["1.DNG", "2.DNG"]:
        (tmp_path / "cup" / name).touch()
    with pytest.warns(UserWarning, match=r"^1 picture.*2\.DNG.*Export them"):
        assert len(load_images(tmp_path).images) == 1


def test_missing_and_empty_folders(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load_images(tmp_path / "absent")
    with pytest.raises(ValueError, match="must hold one folder of pictures"):
        load_images(tmp_path)


@pytest.mark.parametrize(
    ("name", "numbers", "step", "azimuths"),
    [
        ("obj1", [0, 18, 71], None, [0, 90, 355]),
        ("obj1", [0, 5, 355], None, [0, 5, 355]),
        ("obj1", [0], None, [0]),
        ("obj1", [0, 5, 10], 1, [0, 5, 10]),
        ("obj1", [0, 5, 10], 5, [0, 25, 50]),
        ("my__cup", [0, 1, 2], 120, [0, 120, 240]),
    ],
)
def test_flat_names(tmp_path, name, numbers, step, azimuths):
    for number in numbers:
        paint(tmp_path, f"{name}__{number}.png")
    data = load_images(tmp_path, azimuth_step=step)
    assert set(data.target) == {name}
    assert data.viewpoints.tolist() == [[azimuth, 0] for azimuth in azimuths]


@pytest.mark.parametrize(
    ("name", "numbers"), [("obj1", [0, 5, 70]), ("obj1", [0, 99]), ("cup", [0, 1, 2])]
)
def test_ambiguous_view_numbers_need_a_step_or_a_table(tmp_path, name, numbers):
    for number in numbers:
        paint(tmp_path, f"{name}__{number}.png")
    with pytest.raises(ValueError, match="azimuth_step"):
        load_images(tmp_path)
    rows = [f"{name}__{number}.png,{2 * number}" for number in numbers]
    (tmp_path / "viewpoints.csv").write_text("\n".join(["file,azimuth", *rows]))
    assert_array_equal(load_images(tmp_path).viewpoints[:, 0], np.multiply(2, numbers))


def test_progress_bar(tmp_path, capsys):
    paint(tmp_path, "a/1.png")
    load_images(tmp_path)
    assert not capsys.readouterr().err
    load_images(tmp_path, progress=True)
    assert "Reading pictures" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "shape"),
    [("coil-20-proc", (1440, 128, 128)), ("coil-100-part", (1440, 128, 128, 3))],
)
def test_real_coil(real_data, name, shape):
    data = load_images(real_data(name))
    assert data.images.shape == shape
    assert len(set(data.target)) == 20
    assert_array_equal(data.viewpoints[:, 0], np.tile(np.arange(0, 360, 5), 20))
