import numpy as np
import pytest
from sklearn.utils import Bunch

from skviews._evaluation.splits import split_photos


def photos(counts, viewpoints=None):
    numbers = np.arange(sum(counts), dtype=np.uint8)
    target = np.repeat(np.arange(len(counts)), counts)
    return Bunch(images=numbers[:, None, None], target=target, viewpoints=viewpoints)


def test_training_photos_are_evenly_spaced_and_never_tested():
    azimuth = np.random.default_rng(0).permutation(72) * 5
    train, test = split_photos(photos([72], np.c_[azimuth, 0 * azimuth]), 4)
    assert list(np.diff(np.sort(train.viewpoints[:, 0]))) == [90, 90, 90]
    assert sorted([*train.images.ravel(), *test.images.ravel()]) == list(range(72))


def test_objects_with_few_photos_keep_half_to_test():
    train, test = split_photos(photos([1, 5, 30]))
    assert list(np.bincount(train.target)) == [1, 2, 8]
    assert list(np.bincount(test.target)) == [0, 3, 22]


def test_nothing_to_test_is_an_error():
    with pytest.raises(ValueError, match="none to test"):
        split_photos(photos([1, 1]))
