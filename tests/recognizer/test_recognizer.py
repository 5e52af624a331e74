import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from skviews import OrientedFilterFeatures, ViewRecognizer
from skviews.datasets import load_images, make_chair_meshes, render_views, view_sphere
from skviews.metrics import angular_error, viewpoint_scorer
from skviews.model_selection import ViewpointSplit

MESHES = make_chair_meshes(10)
KNOWN, UNKNOWN = (dict(list(MESHES.items())[part]) for part in (np.s_[:6], np.s_[6:]))
NEW_VIEWS = view_sphere(6, "random", random_state=0)


def render(meshes, viewpoints, size=128, **options):
    return render_views(meshes, viewpoints, size, "software", **options)


@pytest.fixture(scope="module")
def model():
    train = render(KNOWN, view_sphere(89))
    return ViewRecognizer().fit(train.images, train.target, train.viewpoints)


@pytest.fixture(scope="module")
def new():
    return render(KNOWN, NEW_VIEWS)


def test_names_objects_and_finds_their_viewpoints(model, new):
    table = pd.DataFrame(model.recognize(new.images))
    assert_array_equal(table.label, new.target)
    assert (table.runner_up != table.label).all()
    errors = angular_error(new.viewpoints, table[["azimuth", "elevation"]])
    assert np.median(errors) < 1.5
    assert np.mean(errors < 2 * table.viewpoint_std) > 0.85
    probabilities = model.predict_proba(new.images)
    assert_allclose(table.probability, probabilities.max(axis=1))
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], table.label)


def test_unknown_objects_and_blank_pictures_are_not_known(model, new):
    strict = pickle.loads(pickle.dumps(model)).set_params(
        unknown_label="something else"
    )
    assert np.mean(strict.predict(new.images) == new.target) > 0.9
    strangers = strict.predict(render(UNKNOWN, NEW_VIEWS).images)
    assert np.mean(strangers == "something else") > 0.8
    blank = strict.recognize(np.ones((1, 40, 50)))
    assert not blank.known[0]
    assert np.isfinite([blank.probability, blank.score, blank.azimuth]).all()
    assert strict.set_params(threshold=-1.0).recognize(np.ones((1, 40, 50))).known[0]


def test_a_grey_catalogue_knows_its_objects_in_another_studio(model):
    studio = {"color": "darkred", "background": (0.5, 0.8, 0.6), "light": (50, 10)}
    photos = render(KNOWN, NEW_VIEWS, 200, field_of_view=45, roll=10, **studio)
    answers = model.recognize(photos.images)
    assert np.mean(answers.label == photos.target) > 0.9
    assert np.median(answers.roll) == pytest.approx(10, abs=2)


def test_answers_do_not_depend_on_batches_threads_or_the_form_of_input(
    model, new, tmp_path
):
    before = joblib.hash(model)
    together = model.recognize(new.images)
    with ThreadPoolExecutor(2) as pool:
        singly = list(pool.map(model.recognize, new.images[::-6, None] / 255))
    assert joblib.hash(model) == before
    assert_allclose([a.score[0] for a in singly], together.score[::-6], atol=1e-3)
    assert_allclose([a.azimuth[0] for a in singly], together.azimuth[::-6], atol=0.1)
    Image.fromarray(new.images[0]).save(tmp_path / "a.png")
    wide = np.pad(new.images[7], [(0, 0), (90, 0)], constant_values=255)
    mixed = model.recognize([tmp_path / "a.png", wide])
    assert_allclose(mixed.score, together.score[[0, 7]], atol=0.02)


@pytest.mark.parametrize(
    "shape", [trimesh.creation.box((1, 2, 3)), trimesh.creation.icosphere(4)]
)
def test_a_symmetric_object_alone_has_an_uncertain_viewpoint(shape):
    train, test = render(shape, np.arange(0, 360, 15)), render(shape, [38, 200])
    model = ViewRecognizer().fit(train.images, train.target, train.viewpoints)
    answers = model.recognize(test.images)
    assert (answers.viewpoint_std > 45).all()
    assert list(answers.runner_up) == [None, None]
    assert answers.known.all()


def test_different_objects_are_not_confusable(model):
    assert model.confusable_ == []


@pytest.mark.parametrize("colours", [[0.15, 0.75], ["red", "green"]])
def test_one_shape_in_two_colours_is_two_objects(colours):
    chair = KNOWN[min(KNOWN)]
    train, test = (
        np.concatenate([render(chair, views, 96, color=c).images for c in colours])
        for views in (view_sphere(8), NEW_VIEWS)
    )
    model = ViewRecognizer().fit(train, np.repeat([0, 1], 8))
    assert_array_equal(model.predict(test), np.repeat([0, 1], 6))


@pytest.mark.parametrize("counts", [[1], [1, 1, 1], [1, 2, 9]])
def test_few_and_uneven_views_suffice(counts):
    meshes = list(KNOWN.values())[: len(counts)]
    train = render(meshes, [[[30 + 40 * i, 20] for i in range(n)] for n in counts])
    model = ViewRecognizer().fit(train.images, train.target, train.viewpoints)
    test = render(meshes, [[33, 21]])
    answers = model.recognize(test.images)
    assert_array_equal(answers.label, test.target)
    assert_allclose(answers.azimuth, 33, atol=6)
    assert answers.known.all()


def test_a_large_partial_fit_gives_the_model_of_a_fresh_fit(chairs, new_chair_views):
    model = ViewRecognizer()
    for part in (np.s_[:30], np.s_[30:]):
        model.partial_fit(chairs.images[part], chairs.target[part])
    fresh = ViewRecognizer().fit(chairs.images, chairs.target)
    assert_allclose(
        model.predict_proba(new_chair_views.images),
        fresh.predict_proba(new_chair_views.images),
    )
    assert np.isnan(model.recognize(chairs.images[:1]).azimuth[0])
    with pytest.raises(ValueError, match="needs viewpoints"):
        model.predict_viewpoint(chairs.images)


def thumbnails(crops):
    return crops.reshape(-1, 12, 8, 12, 8).mean(axis=(2, 4))


@pytest.mark.parametrize(
    "parts",
    [
        {"features": PCA(20, random_state=0)},
        {"features": FunctionTransformer(thumbnails), "max_roll": 30},
        {"features": OrientedFilterFeatures(filters=False), "classifier": SVC(C=100)},
        {"classifier": KNeighborsClassifier(1)},
    ],
)
def test_parts_can_be_swapped(chairs, new_chair_views, parts):
    model = ViewRecognizer(**parts).fit(chairs.images, chairs.target)
    assert model.score(new_chair_views.images, new_chair_views.target) > 0.7


def test_order_dtype_and_read_only_input_change_no_answer(model, new):
    expected = model.predict_proba(new.images[:8], return_score=True)
    floats = np.asfortranarray(new.images[7::-1] / np.float32(255))
    floats.flags.writeable = False
    found = pickle.loads(pickle.dumps(model)).predict_proba(floats, return_score=True)
    for first, second in zip(expected, found, strict=True):
        assert_allclose(first, second[::-1], atol=2e-3)


def test_a_given_classifier_has_the_last_word(chairs):
    model = ViewRecognizer(classifier=DummyClassifier())
    model.fit(chairs.images[:30], chairs.target[:30])
    assert set(model.predict(chairs.images[24:30])) == {chairs.target[0]}


def test_grid_search_for_viewpoints(chairs):
    search = GridSearchCV(
        ViewRecognizer(),
        {"max_roll": [0, 15]},
        cv=ViewpointSplit(2),
        scoring=viewpoint_scorer,
        refit=False,
        error_score="raise",
    )
    views = chairs.viewpoints[:24]
    with config_context(enable_metadata_routing=True):
        search.fit(
            chairs.images[:24], chairs.target[:24], groups=views, viewpoints=views
        )
    assert -45 < search.best_score_ < 0


def test_given_masks_replace_segmentation(chairs, new_chair_views):
    clutter = np.random.default_rng(0).integers(0, 256, chairs.images.shape, np.uint8)
    pictures = np.where(chairs.masks, chairs.images, clutter)
    model = ViewRecognizer().fit(pictures, chairs.target, masks=chairs.masks)
    assert model.score(new_chair_views.images, new_chair_views.target) > 0.8


def test_bad_input_is_refused(model, chairs):
    for lone in (chairs.images[0], chairs.images[0, :32, :32]):
        with pytest.raises(ValueError, match=r"X\[None\]"):
            model.predict(lone)
    pictures = chairs.images.copy()
    pictures[40] = 255
    with pytest.raises(ValueError, match=r"no object in X\[40\]"):
        ViewRecognizer().fit(pictures, chairs.target)
    with pytest.raises(ValueError, match="y has 5 entries for 96"):
        ViewRecognizer().fit(chairs.images, chairs.target[:5])


def test_coil_from_four_views(real_data):
    photos = load_images(real_data("coil-20-proc"))
    train = photos.viewpoints[:, 0] % 90 == 20
    model = ViewRecognizer().fit(photos.images[train], photos.target[train])
    assert model.score(photos.images[~train][::4], photos.target[~train][::4]) > 0.985


def test_a_second_look_rescues_faces_as_bright_as_the_ground(model):
    views = render(KNOWN, [[30, 25], [220, 30]])
    ground = [
        np.median(image[mask])
        for image, mask in zip(views.images, views.masks, strict=True)
    ]
    photos = np.where(views.masks, views.images, np.reshape(ground, (-1, 1, 1)) + 4)
    photos = (photos + np.random.default_rng(0).normal(0, 1.5, photos.shape)) / 255
    hasty = pickle.loads(pickle.dumps(model)).set_params(second_look=False)
    assert model.score(photos, views.target) > hasty.score(photos, views.target) + 0.1


def test_an_svc_that_scores_pairs_of_classes_names_the_right_ones(chairs):
    pictures, names = chairs.images[:72:6], chairs.target[:72:6]
    model = ViewRecognizer(classifier=SVC(decision_function_shape="ovo"))
    assert model.fit(pictures, names).predict(pictures).tolist() == names.tolist()


def test_repeats_of_one_viewpoint_do_not_make_it_certain(chairs):
    model = ViewRecognizer().fit(chairs.images[[0, 0, 0]], ["a"] * 3, [0, 0, 0])
    assert model.recognize(chairs.images[[5]]).viewpoint_std[0] > 20


def test_repeated_viewpoints_do_not_crowd_out_neighbours():
    chair = KNOWN[min(KNOWN)]
    train, test = render(chair, view_sphere(40), 96), render(chair, NEW_VIEWS, 96)
    once, often = (
        ViewRecognizer()
        .fit(
            *(
                train[key].repeat(n, axis=0)
                for key in ("images", "target", "viewpoints")
            )
        )
        .predict_viewpoint(test.images)
        for n in (1, 9)
    )
    assert np.median(angular_error(once, often)) < 0.3


def test_fit_holds_blas_to_one_thread(chairs):
    seen = []

    def note_threads(X):
        seen.extend(
            p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"
        )
        return X[:, ::97]

    with threadpool_limits(2):
        features = FunctionTransformer(note_threads)
        ViewRecognizer(features=features, n_jobs=1).fit(
            chairs.images[::8], chairs.target[::8]
        )
    assert set(seen) == {1}
