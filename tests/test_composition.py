"""The papers' estimators inside scikit-learn's tools, on stacks of pictures."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from skviews import OneVsRestSVC, OrientedFilterFeatures, ThresholdVoteClassifier

FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
VOTE = make_pipeline(OrientedFilterFeatures(), ThresholdVoteClassifier())
SVM = make_pipeline(OrientedFilterFeatures(filters=False), OneVsRestSVC())


@pytest.mark.parametrize("model", [VOTE, SVM], ids=["vote", "svm"])
def test_pipeline_survives_pickling_and_threads(model, chairs, new_chair_views):
    model = clone(model).fit(chairs.images, chairs.target)
    pictures = new_chair_views.images
    assert model.score(pictures, new_chair_views.target) >= 0.9
    scores = model.decision_function(pictures)
    copy = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(2) as pool:
        singly = list(pool.map(copy.decision_function, pictures[:, None]))
    assert_allclose(np.vstack(singly), scores, atol=1e-3)


def test_grid_search_in_two_processes(chairs):
    grid = {"orientedfilterfeatures__resolution": [1, 16]}
    search = GridSearchCV(SVM, grid, cv=FOLDS, n_jobs=2, error_score="raise")
    search.fit(chairs.images, chairs.target)
    alone = cross_validate(SVM, chairs.images, chairs.target, cv=FOLDS)["test_score"]
    assert search.cv_results_["mean_test_score"][1] == pytest.approx(alone.mean())
    assert alone.mean() > 0.6


@pytest.mark.parametrize("routing", [True, False])
@pytest.mark.parametrize("extra", ["stored", "viewpoints"])
def test_extras_are_sliced_for_each_fold(chairs, routing, extra):
    value = chairs.viewpoints if extra == "viewpoints" else np.arange(96) % 2 == 0
    model = clone(VOTE).set_params(thresholdvoteclassifier__n_stored_views=5)
    with config_context(enable_metadata_routing=routing):
        folds = cross_validate(
            model,
            chairs.images,
            chairs.target,
            cv=FOLDS,
            params={extra if routing else f"thresholdvoteclassifier__{extra}": value},
            return_estimator=True,
            return_indices=True,
        )
    for fitted, rows in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        by_hand = clone(model[-1]).fit(
            fitted[0].transform(chairs.images[rows]),
            chairs.target[rows],
            **{extra: value[rows]},
        )
        assert_array_equal(fitted[-1].stored_indices_, by_hand.stored_indices_)
