import numpy as np
import pytest

from skviews import LCVTemplateClassifier, ViewRecognizer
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
