from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from skviews import (
    LCVTemplateClassifier,
    LocalRidgeClassifier,
    OneVsRestSVC,
    ThresholdVoteClassifier,
    ViewRecognizer,
)
from skviews._core.labels import with_unknown


@pytest.mark.parametrize("classes", [[3, 5], ["a", "b"], [False, True]])
@pytest.mark.parametrize("unknown", [-1, "unknown", False])
def test_every_label_keeps_its_value_and_type(classes, unknown):
    labels = with_unknown(np.array(classes), unknown).tolist()
    assert repr(labels) == repr([*classes, unknown])


def test_unknown_label_is_one_label():
    with pytest.raises(ValueError, match="unknown_label must be one label"):
        with_unknown(np.array([1, 2]), ("a", "b"))


@pytest.mark.parametrize(
    "model", [ViewRecognizer(threshold=0.5), LCVTemplateClassifier(min_correlation=0.9)]
)
@pytest.mark.parametrize(("names", "unknown"), [([3, 5], "?"), (["a", "b"], -1)])
def test_score_takes_an_unknown_label_of_another_type(chairs, model, names, unknown):
    views = chairs.images[[0, 30]]
    model.set_params(unknown_label=unknown).fit(views, names)
    pictures = np.concatenate([views, np.full_like(views, 255)])
    truth = [*names, unknown, names[0]]
    assert model.score(pictures, truth) == 0.75
    assert model.score(pictures, truth, sample_weight=[1, 1, 1, 3]) == 0.5


def test_a_refused_fit_does_not_rename_the_objects(chairs):
    views = chairs.images[[0, 30]]
    model = LCVTemplateClassifier().fit(views, ["a", "b"])
    with pytest.raises(ValueError, match="viewpoints"):
        model.fit(views, ["c", "d"], viewpoints=[0])
    assert model.predict(views).tolist() == ["a", "b"]


BIG = 2**63
CLASSIFIERS = [
    ViewRecognizer(),
    LCVTemplateClassifier(),
    LocalRidgeClassifier(),
    OneVsRestSVC(),
    ThresholdVoteClassifier(),
]
ROWS = np.eye(2, 4)


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (["a", np.nan], "NaN"),
        (np.array([1, np.inf]), "infinity"),
        (["a", None], "None"),
        (pd.Series(["a", None], dtype="string"), "<NA>"),
        (pd.Categorical(["a", None]), "NaN"),
        (["1", 1], "1 and '1'"),
        ([True, 2], "2 and True"),
        ([b"a", b"b"], "b'b'|b'a'"),
        (["a", "a\0"], r"'a\\x00'"),
        ([1, 2.5], r"2\.5"),
        ([-1, BIG], str(BIG)),
        ([1, 2**70], str(2**70)),
        ([1.0, 2**53 + 1], str(2**53 + 1)),
        ([date(2020, 1, 1), date(2020, 1, 2)], "2020"),
    ],
)
def test_a_label_that_would_change_is_refused_by_name(model, labels, named):
    with pytest.raises(ValueError, match=named):
        clone(model).fit(ROWS, labels)


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize(
    "labels",
    [
        [5, BIG + 1],
        np.array([BIG + 1, BIG + 2], np.uint64),
        pd.Series([2**53, 2**53 + 1], dtype="Int64"),
        np.array([3, 5], dtype=object),
        np.array(["", "nan"], dtype=np.dtypes.StringDType()),
        [False, True],
    ],
    ids=range(6),
)
def test_labels_come_back_as_given(model, labels):
    given = np.asarray(labels, dtype=object).tolist()
    assert repr(clone(model).fit(ROWS, labels).predict(ROWS).tolist()) == repr(given)


@pytest.mark.parametrize("unknown", [-1, np.nan, "?"])
def test_large_numbers_survive_adding_saving_and_loading(chairs, tmp_path, unknown):
    views = chairs.images[[0, 30, 60]]
    model = ViewRecognizer(threshold=0.5, unknown_label=unknown).fit(views[:1], [7])
    model.partial_fit(views[1:], np.array([BIG + 1, BIG + 2], np.uint64))
    model.save(tmp_path / "model")
    pictures = [*views, np.full_like(views[0], 255)]
    predicted = ViewRecognizer.load(tmp_path / "model").predict(pictures).tolist()
    assert repr(predicted) == repr([7, BIG + 1, BIG + 2, unknown])
    with pytest.raises(ValueError, match=f"-3 and {BIG + 2}"):
        model.partial_fit(views[:1], [-3])
