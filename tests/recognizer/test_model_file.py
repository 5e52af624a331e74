import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from skviews import ViewDescriptor, ViewRecognizer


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


def rewrite(path, keep=lambda name: True, **changes):
    with np.load(path, allow_pickle=False) as file:
        arrays = {name: file[name] for name in file if keep(name)}
    arrays["skviews"] = json.dumps(json.loads(arrays["skviews"].item()) | changes)
    with path.open("wb") as file:
        np.savez(file, **arrays)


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


def test_loading_needs_no_renderer(saved):
    code = "import sys, skviews; skviews.ViewRecognizer.load(sys.argv[1])"
    code += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, saved], text=True)
    assert "skviews.recognizer" in loaded.split()
    assert not {"OpenGL", "pyrender", "trimesh"} & set(loaded.split())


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
