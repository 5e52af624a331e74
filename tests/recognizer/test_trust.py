"""An answer from stored pictures is right, or says that it may not be."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_array_equal

from skviews import ViewRecognizer
from skviews.datasets import load_images, make_chair_meshes, render_views, view_sphere
from skviews.metrics import angular_error

CHAIRS = list(make_chair_meshes(4).values())
NEW_VIEWS = view_sphere(20, "random", random_state=0)


def render(meshes, viewpoints, **options):
    return render_views(meshes, viewpoints, 96, "software", **options)


def fit(views, **options):
    return ViewRecognizer(**options).fit(views.images, views.target, views.viewpoints)


def hook(hand):
    """Give three bars at right angles, which no turn takes to their mirror image."""
    bounds = [[0, 0, 0], [4, 1, 1]], [[0, 0, 0], [1, 3, 1]], [[3, 0, 0], [4, 1, 2.5]]
    bars = [trimesh.creation.box(bounds=each) for each in bounds]
    return trimesh.util.concatenate(bars).apply_transform(np.diag([hand, 1, 1, 1]))


@pytest.fixture(scope="module")
def solids():
    meshes = {
        "box": trimesh.creation.box((1, 2, 4)),
        "rod": trimesh.creation.cylinder(1, 3),
        "hook": hook(1),
    }
    return meshes, fit(render(meshes, view_sphere(60)))


def test_viewpoint_std_covers_symmetry_and_is_small_without(solids):
    meshes, model = solids
    new = render(meshes, NEW_VIEWS)
    found, std = model.predict_viewpoint(new.images, return_std=True)
    is_covered = angular_error(new.viewpoints, found) <= 2 * std
    for name in meshes:
        assert is_covered[new.target == name].mean() >= 0.85
    assert np.median(std[new.target == "hook"]) < 6


@pytest.mark.parametrize(("hand", "roll"), [(-1, 0), (1, 180), (1, 90), (1, -50)])
def test_a_mirror_twin_or_a_rolled_object_is_not_known(solids, hand, roll):
    low = NEW_VIEWS[NEW_VIEWS[:, 1] < 60]  # Near the pole, a roll is another azimuth.
    pictures = render(hook(hand), low, roll=roll).images
    assert solids[1].recognize(pictures).known.mean() <= 0.1


def test_the_object_itself_is_known(solids):
    assert solids[1].recognize(render(hook(1), NEW_VIEWS).images).known.mean() >= 0.95


@pytest.mark.parametrize("n_objects", [1, 3])
def test_a_small_catalogue_of_photos_refuses_strangers(real_data, n_objects):
    photos = load_images(real_data("coil-100-part"))
    is_ours = np.isin(photos.target, np.unique(photos.target)[1::2][:n_objects])
    stored = is_ours & (photos.viewpoints[:, 0] % 45 == 0)
    model = ViewRecognizer().fit(photos.images[stored], photos.target[stored])
    for pictures, least, most in (
        (photos.images[is_ours & ~stored][::3], 0.95, 1),
        (photos.images[~is_ours][::23], 0, 0.02),
    ):
        scores = model.predict_proba(pictures, return_score=True)[1]
        assert least <= np.mean(scores >= model.threshold_) <= most


def test_one_view_of_one_object_knows_it_and_no_other():
    model = fit(render(CHAIRS[0], [[30, 20]]))
    answers = model.recognize(render(CHAIRS, [[35, 20]]).images)
    assert answers.known.tolist() == [True, False, False, False]


def test_a_colour_object_leaves_grey_ones_known_in_any_colour():
    meshes = dict(zip("abc", CHAIRS, strict=False))
    red = render({"red": CHAIRS[3]}, view_sphere(25), color="red")
    model = fit(render(meshes, view_sphere(25))).partial_fit(red.images, red.target)
    tan = render(meshes, NEW_VIEWS[:5], color="tan")
    answers = model.recognize(tan.images)
    assert_array_equal(answers.label, tan.target)
    assert answers.known.mean() > 0.9


def test_warm_or_cool_light_keeps_colours_apart_and_known():
    colours = ["tan", "steelblue", "seagreen"]

    def painted(viewpoints):
        sets = [
            render(CHAIRS[0], viewpoints, color=c, background="black").images
            for c in colours
        ]
        return np.concatenate(sets), np.repeat(colours, len(viewpoints))

    model = ViewRecognizer().fit(*painted(view_sphere(25)))
    pictures, names = painted(NEW_VIEWS[:4])
    known = model.recognize(pictures).known.sum()
    assert known >= 11
    for light in (1.1, 1, 0.8), (0.8, 1, 1.1):
        answers = model.recognize((pictures / 255 * light).clip(0, 1))
        assert_array_equal(answers.label, names)
        assert answers.known.sum() >= known - 2


@pytest.mark.parametrize("shift", [0, 7])
def test_objects_that_cannot_be_told_apart_share_their_probability(shift):
    meshes = {"a": CHAIRS[0], "b": CHAIRS[0].copy().apply_scale(3), "c": CHAIRS[1]}
    ring = np.c_[0:360:15, [20] * 24]
    model = fit(render(meshes, [ring, np.add(ring, [shift, 0]), ring]))
    assert model.confusable_ == [("a", "b")]
    answers = model.recognize(render(meshes, [[41, 20], [200, 21]]).images)
    assert answers.probability[:4] == pytest.approx([0.5] * 4, abs=0.03)
    assert answers.probability[4:].min() > 0.95
    assert answers.known.all()
