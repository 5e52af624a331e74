import numpy as np
import pytest
from scipy import ndimage
from sklearn.utils import Bunch

from skviews.datasets import make_scenes

BLUE = [np.full((30, 40, 3), (0, 0, 255), np.uint8)]


def bar(colour, name):
    """Give a data set of one level bar, 60 x 12 pixels, on white."""
    image = np.full((1, 80, 80, 3), 255, np.uint8)
    image[0, 34:46, 10:70] = colour
    return Bunch(images=image, target=[name], viewpoints=[[30.0, 10.0]])


RED, GREEN = bar((180, 0, 0), "red"), bar((0, 180, 0), "green")
PLAIN = {"grounds": BLUE, "distractors": GREEN, "shape": (160, 200), "random_state": 0}


def shows_red(image):
    return image.argmax(axis=2) == 0


def test_truth_agrees_with_the_pixels():
    scenes = make_scenes(RED, 12, n_objects=1, max_roll=40, **PLAIN)
    assert np.ptp(scenes.scale) > 0.5
    assert np.ptp(scenes.roll) > 40
    for index, image in enumerate(scenes.images):
        y, x = np.nonzero(shows_red(image))
        box = x.min(), y.min(), x.max() + 1, y.max() + 1
        np.testing.assert_allclose(scenes.boxes[index], [box], atol=2)
        area = 60 * 12 * scenes.scale[index][0] ** 2
        assert scenes.masks[index].sum() == pytest.approx(area, rel=0.08)
        assert shows_red(image)[scenes.masks[index][0]].mean() > 0.85
        slope = -np.degrees(np.arctan(np.polyfit(x, y, 1)[0]))
        assert slope == pytest.approx(scenes.roll[index][0], abs=3)
        assert scenes.target[index].tolist() == ["red"]
        assert scenes.viewpoints[index].tolist() == [[30, 10]]


@pytest.mark.parametrize("hidden", [0.25, 0.5])
def test_the_share_asked_for_is_hidden(hidden):
    scenes = make_scenes(RED, 8, n_objects=1, scales=1.5, hidden=hidden, **PLAIN)
    for image, [mask] in zip(scenes.images, scenes.masks, strict=True):
        assert 1 - shows_red(image)[mask].mean() == pytest.approx(hidden, abs=0.1)


@pytest.mark.parametrize("hidden", [0, 0.25])
def test_an_object_thinner_than_a_pixel_has_its_true_box(hidden):
    image = np.full((1, 80, 80), 255, np.uint8)
    image[0, 40, 10:70] = 0
    wire = {"images": image, "target": ["wire"], "masks": image == 0}
    options = {"n_objects": 1, "scales": 0.4, "max_roll": 0, "hidden": hidden}
    [[(x0, y0, x1, y1)]] = make_scenes(wire, 1, **options, **PLAIN).boxes
    assert x1 - x0 == pytest.approx(0.4 * 60, abs=1)
    assert 1 <= y1 - y0 <= 3


def test_distractors_are_pasted_as_known_objects_are():
    options = PLAIN | {"scales": 1, "distractors": RED}

    def softness(**counts):
        blue = make_scenes(RED, 10, **options, **counts).images[..., 2]
        return ((blue > 40) & (blue < 215)).sum() / (blue < 128).sum()

    known = softness(n_objects=1, n_distractors=0)
    assert known > 0.15
    assert softness(n_objects=0, n_distractors=1) == pytest.approx(known, rel=0.1)


def test_no_rim_of_the_views_own_ground_is_left():
    scenes = make_scenes(RED, 5, n_distractors=0, **PLAIN)
    assert scenes.images[..., 1].max() < 15


def test_known_objects_keep_apart():
    scenes = make_scenes(RED, 5, n_objects=3, **PLAIN)
    for masks in scenes.masks:
        assert masks.sum(axis=0).max() == 1
        assert [ndimage.label(mask)[1] for mask in masks] == [1, 1, 1]


def test_defaults_are_repeatable_photographs():
    first, second = (make_scenes(n_scenes=3, random_state=1) for _ in range(2))
    np.testing.assert_array_equal(first.images, second.images)
    assert first.images.shape == (3, 480, 640, 3)
    assert all(1 <= len(names) <= 3 for names in first.target)
    assert first.images.std(axis=(1, 2)).min() > 10


def test_scenes_without_objects_or_viewpoints():
    empty = make_scenes(RED, 1, n_objects=0, **PLAIN)
    assert empty.boxes[0].shape == (0, 4)
    assert empty.masks[0].shape == (0, 160, 200)
    scenes = make_scenes({**RED, "viewpoints": None}, 1, **PLAIN)
    assert np.isnan(scenes.viewpoints[0]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scales": (2, 1)}, "scales must be"),
        ({"n_objects": 1.5}, "n_objects must be a whole"),
        ({"shape": (0, 5)}, "shape must be"),
        ({"hidden": 1}, "hidden"),
        ({"grounds": []}, "grounds needs"),
        ({"distractors": []}, "distractors is empty"),
        ({"views": {"images": RED.images}}, "with images and target"),
        ({"views": {**RED, "target": ["a", "b"]}}, "2 target for 1 images"),
        ({"views": bar(255, "blank")}, "no object to paste"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        make_scenes(**({"views": RED} | PLAIN | options))
