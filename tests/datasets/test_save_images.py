import csv

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skviews.datasets import load_images, save_images


def blank(target, **fields):
    return {"images": np.zeros((len(target), 8, 8)), "target": target, **fields}


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_round_trip(tmp_path, channels):
    rng = np.random.default_rng(0)
    data = {
        "images": rng.integers(1, 256, (12, 9, 14, *channels), dtype=np.uint8),
        "target": np.array(["a"] * 11 + ["masks"]),
        "viewpoints": rng.uniform([-360, -90], [360, 90], (12, 2)),
        "masks": rng.random((12, 9, 14)) < 0.5,
    }
    save_images(data, tmp_path / "set", n_jobs=2)
    loaded = load_images(tmp_path / "set")
    for field, saved in data.items():
        assert_array_equal(loaded[field], saved, strict=True)


def test_every_scale_and_size_is_saved_as_8_bits(tmp_path):
    images = [
        np.full((8, 9), 0.2),
        np.full((10, 8, 1), 51 * 257, np.uint16),
        np.full((8, 8), 51),
    ]
    save_images({"images": images, "target": [1, 2, 10]}, tmp_path)
    loaded = load_images(tmp_path)
    assert [image.shape for image in loaded.images] == [(8, 9), (10, 8), (8, 8)]
    assert all((image == 51).all() for image in loaded.images)
    assert loaded.target.tolist() == ["1", "2", "10"]
    assert loaded.viewpoints is None


@pytest.mark.parametrize("seed", range(10))
def test_odd_names_keep_their_viewpoints_and_are_no_formulas(tmp_path, seed):
    rng = np.random.default_rng(seed)
    endings = ["".join(rng.choice(list("ab,;'\" =é椅°."), 4)) + "z" for _ in range(7)]
    target = [start + ending for start, ending in zip("=+-@'\"é", endings, strict=True)]
    save_images(blank(target, viewpoints=range(7)), tmp_path)

    loaded = load_images(tmp_path)
    assert [target[int(i)] for i in loaded.viewpoints[:, 0]] == loaded.target.tolist()
    with (tmp_path / "viewpoints.csv").open(encoding="utf-8-sig") as stream:
        assert not any(row["file"][0] in "=+-@" for row in csv.DictReader(stream))


@pytest.mark.parametrize(
    "name", ["", "..", "../out", "a/b", "a\\b", ".hidden", "a\nb", " a", "__MACOSX"]
)
def test_names_that_are_no_folder_are_refused(tmp_path, name):
    with pytest.raises(ValueError, match="cannot be a folder's"):
        save_images(blank(["fine", name]), tmp_path / "set")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "target", [["Cup", "cup"], ["\u00e9", "e\u0301"], ["Viewpoints.csv"]]
)
def test_names_that_collide_are_refused(tmp_path, target):
    with pytest.raises(ValueError, match="Rename an object"):
        save_images(blank(target), tmp_path)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path in [tmp_path, tmp_path / "notes.txt"]:
        with pytest.raises(FileExistsError):
            save_images(blank(["a"]), path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"images": np.zeros((3, 8, 8))}, "images has 3 entries"),
        ({"images": [np.zeros((8, 8)), np.full((8, 8), np.nan)]}, r"images\[1\].*NaN"),
        ({"images": np.zeros((2, 64))}, "must have the shape"),
        ({"images": np.full((2, 8, 8), 200.0)}, "floats in 0..1"),
        ({"masks": np.ones((2, 8, 9))}, "picture's size"),
        ({"viewpoints": [0]}, "viewpoints has 1 entries"),
        ({"target": []}, "no pictures"),
    ],
)
def test_bad_data_leaves_nothing_behind(tmp_path, fields, message, n_jobs):
    with pytest.raises(ValueError, match=message):
        save_images(blank(["a", "b"]) | fields, tmp_path / "set", n_jobs=n_jobs)
    assert not list(tmp_path.iterdir())


def test_a_soft_mask_is_saved_where_it_covers_over_half(tmp_path):
    masks = np.tile([0, 0.1, 0.9, 1], (1, 8, 2))
    save_images({"images": masks, "target": ["a"], "masks": masks}, tmp_path)
    assert load_images(tmp_path).masks.tolist() == (masks > 0.5).tolist()
