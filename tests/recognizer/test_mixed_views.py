import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skviews import ViewRecognizer
from skviews.datasets import make_chair_meshes, render_views, view_sphere
from skviews.metrics import angular_error

MESHES = make_chair_meshes(3, random_state=0)
POSED, MIXED, UNPOSED = MESHES
#: MIXED has views without viewpoints from exactly here, so they are the nearest.
NEW_VIEWS = [[40, 25], [150, 35], [290, 15]]


def render(names, viewpoints):
    return render_views({n: MESHES[n] for n in names}, viewpoints, 128, "software")


@pytest.fixture(scope="module")
def model():
    model = ViewRecognizer()
    for views in render([MIXED], NEW_VIEWS), render([UNPOSED], view_sphere(60)):
        model.partial_fit(views.images, views.target)
    views = render([POSED, MIXED], view_sphere(60))
    return model.partial_fit(views.images, views.target, views.viewpoints)


@pytest.fixture(scope="module")
def new():
    return render(MESHES, NEW_VIEWS)


def test_views_with_viewpoints_give_the_angles(model, new):
    answers, has_angles = model.recognize(new.images), new.target != UNPOSED
    assert_array_equal(answers.label, new.target)
    assert_array_equal(model.views_.labels[answers.view], new.target)
    for name in ("azimuth", "elevation", "roll", "viewpoint_std"):
        assert_array_equal(np.isfinite(answers[name]), has_angles)
    found = model.predict_viewpoint(new.images[has_angles])
    assert angular_error(new.viewpoints[has_angles], found).max() < 5


def test_views_without_viewpoints_help_to_name():
    front, back = render(MESHES, [[0, 10], [15, 10]]), render(MESHES, [[130, 60]])
    model = ViewRecognizer().fit(front.images, front.target, front.viewpoints)
    assert not model.recognize(back.images).known.any()
    answers = model.partial_fit(back.images, back.target).recognize(back.images)
    assert_array_equal(answers.label, back.target)
    assert answers.known.all()


@pytest.mark.parametrize("index", [0, 3, 4, 6])
def test_locate_gives_angles_to_the_objects_that_have_any(model, new, index):
    found = model.locate(np.pad(new.images[index], 40, constant_values=255))[0]
    assert found.label == new.target[index]
    if found.label == UNPOSED:
        assert np.isnan([found.azimuth, found.roll, found.viewpoint_std]).all()
    else:
        viewpoint = [[found.azimuth, found.elevation]]
        assert angular_error(new.viewpoints[[index]], viewpoint)[0] < 8
        assert 0 < found.viewpoint_std < 30


def test_a_mixed_catalogue_is_saved_and_pickled(model, new, tmp_path):
    model.save(tmp_path / "mixed.skviews")
    loaded = ViewRecognizer.load(tmp_path / "mixed.skviews")
    expected = model.recognize(new.images).azimuth
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        assert_allclose(copy.recognize(new.images).azimuth, expected, atol=1e-3)


def test_viewpoints_are_given_for_any_class_or_for_none(model, new):
    photos = model._photos
    pictures = new.images[:3, ..., None]
    evidence = photos.examine(pictures, background="auto", second_look=False)
    columns = photos.viewpoints(evidence, np.array([0, 1, -1]))
    assert_array_equal(model.views_.labels[columns["view"][:2]], model.classes_[:2])
    assert columns["view"][2] == -1
    assert_array_equal(np.isnan(columns["azimuth"]), [False, False, True])


def test_subsets_may_be_empty(model):
    views = model.views_
    some, none = views.subset([0, 100]), views.subset([])
    assert_array_equal(some.images, views.images[[0, 100]])
    assert some.is_posed.tolist() == [False, True]
    assert some.has_viewpoints
    assert not none.has_viewpoints
    for joined in none.extended(some), some.extended(none):
        assert_array_equal(joined.labels, some.labels)
