import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skviews import ViewRecognizer
from skviews._image.crop_stacks import crop_all
from skviews.datasets import make_chair_meshes, render_views

MESHES = make_chair_meshes(7)
*OLD, NEW = sorted(MESHES)


def render(names, viewpoints, **options):
    meshes = {name: MESHES[name] for name in names}
    return render_views(meshes, viewpoints, 64, "software", **options)


def names_of(photos, pictures, **options):
    images, masks, _ = crop_all(pictures[..., None], background="auto")
    evidence = photos.examine_crops(images, masks, **options)
    return photos.classes[evidence.probabilities.argmax(axis=1)], evidence


@pytest.fixture(scope="module", params=[15, 180])
def photos(request):
    train = render(OLD, np.c_[0:360:30, [20] * 12])
    model = ViewRecognizer(max_roll=request.param)
    return model.fit(train.images, train.target, train.viewpoints)._photos


@pytest.fixture(scope="module")
def more():
    train = render([NEW], np.c_[0:360:30, [20] * 12])
    return ViewRecognizer().fit(train.images, train.target, train.viewpoints).views_


@pytest.fixture(scope="module")
def new():
    return render(MESHES, [[37, 22], [205, 18]])


def test_an_object_is_added_under_the_old_metric(photos, more, new):
    larger = photos.extended(more)
    assert larger.features is photos.features
    assert_array_equal(names_of(larger, new.images)[0], new.target)
    assert photos.classes.tolist() == OLD


def test_the_metric_is_learnt_again_after_enough_edits(photos, more):
    assert photos.extended(more).without([OLD[0]]).features is not photos.features


def test_a_removed_object_leaves_the_others_named(photos, new):
    smaller = photos.without([OLD[1]])
    stays = np.isin(new.target, smaller.classes)
    assert stays.sum() == 10
    assert_array_equal(names_of(smaller, new.images[stays])[0], new.target[stays])
    assert photos.without(OLD) is None


def test_renaming_only_moves_the_columns(photos, new):
    renamed = photos.renamed({OLD[0]: "zebra"})
    assert renamed.classes.tolist() == [*OLD[1:], "zebra"]
    before, after = (names_of(p, new.images)[1].scores for p in (photos, renamed))
    assert_allclose(after, np.roll(before, -1, axis=1), atol=0.01)


def test_an_added_twin_is_confusable(photos):
    twin = photos.views.subset(photos.views.labels == OLD[2])
    twin.labels[:] = "twin"
    assert photos.extended(twin).confusable == [(OLD[2], "twin")]


def test_crops_may_be_tried_at_any_roll(photos):
    rolled = render(OLD, [[33, 20]], roll=120)
    names, evidence = names_of(photos, rolled.images, any_roll=True)
    assert_array_equal(names, rolled.target)
    rolls = photos.viewpoints(evidence, np.arange(len(OLD)))["roll"]
    assert np.median(rolls) == pytest.approx(120, abs=3)
