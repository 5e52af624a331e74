"""Model files that release 0.1.0 wrote still open, with all that they held.

To write them again, run this file as a script with that release installed.
"""

import json
import lzma
import tempfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skviews import ViewDescriptor, ViewRecognizer
from skviews.datasets import make_chair_meshes, render_views

DATA = Path(__file__).parent / "data"
AZIMUTHS = [20, 60, 140]
#: For each file: the model's arguments, the objects' names and their colour.
KINDS = {
    "colour": ({"second_look": False}, ["chaise à bras", "=1+1"], "teal"),
    "no-viewpoints": ({"unknown_label": -1}, [7, 2**40], 0.75),
    "any-roll": ({"max_roll": 180, "threshold": 0.25}, ["a", "b"], 0.75),
    "flat-rows": ({"image_shape": (48, 48), "background": "white"}, [1.0, 2.0], 0.75),
}


def catalogue(kind, turn=0, roll=0):
    """Give the pictures, names and viewpoints of a file, turned by some degrees."""
    _, names, colour = KINDS[kind]
    viewpoints = [[azimuth + turn, 25] for azimuth in AZIMUTHS]
    options = {"size": 48, "color": colour, "roll": roll, "renderer": "software"}
    views = render_views(make_chair_meshes(2), viewpoints, **options)
    X = views.images.reshape(6, -1) if kind == "flat-rows" else views.images
    return X, np.repeat(names, 3), None if kind == "no-viewpoints" else views.viewpoints


def write(kind, scratch):
    features = ViewDescriptor(n_components=4)  # Each component takes many kilobytes.
    model = ViewRecognizer(features=features, **KINDS[kind][0])
    model.fit(*catalogue(kind)).save(scratch / kind)
    packed = lzma.compress((scratch / kind).read_bytes())
    (DATA / f"format-1-{kind}.skviews.xz").write_bytes(packed)


@pytest.fixture(scope="module", params=KINDS)
def released(request, tmp_path_factory):
    """Give a file's kind, its arrays, and the model that it opens as."""
    path = tmp_path_factory.mktemp("released") / "model.skviews"
    packed = DATA / f"format-1-{request.param}.skviews.xz"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    with np.load(path) as file:
        arrays = dict(file)
    assert json.loads(arrays["skviews"].item())["format"] == 1
    return request.param, arrays, ViewRecognizer.load(path)


def test_nothing_is_lost_on_opening_or_on_saving_again(released, tmp_path):
    kind, arrays, model = released
    arguments, names, _ = KINDS[kind]
    model.save(tmp_path / "again")
    for each in model, ViewRecognizer.load(tmp_path / "again"):
        assert_array_equal(each.classes_, np.sort(names), strict=True)
        assert_array_equal(each.views_.images, arrays["views/images"])
        assert_array_equal(each.views_.masks, arrays["views/masks"])
        for name, value in arguments.items():
            assert_array_equal(getattr(each, name), value)


def test_it_names_new_views_and_finds_their_viewpoints(released):
    kind, _, model = released
    roll = 130 if kind == "any-roll" else 0
    X, names, viewpoints = catalogue(kind, turn=2, roll=roll)
    answers = model.recognize(X)
    assert_array_equal(answers.label, names)
    if viewpoints is None:
        assert np.isnan(answers.azimuth).all()
    else:  # Three views of 48 pixels leave doubt, which the model must report.
        errors = abs(answers.azimuth - viewpoints[:, 0])
        assert np.median(errors) < 3
        assert (errors < 2 * answers.viewpoint_std).all()
        assert_allclose(answers.roll[:3], roll, atol=6)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in KINDS:
            write(name, Path(folder))
