import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skviews import OrientedFilterFeatures

STACK = np.random.default_rng(0).random((3, 80, 70))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.where(STACK > 0.99, np.nan, STACK), "NaN"),
        (np.where(STACK > 0.99, -np.inf, STACK), "infinity"),
        (STACK * 255, "floats in 0..1"),
        ((STACK * 4095).astype(int), "integers in 0..255"),
        (STACK[0], r"X\[None\].*image_shape"),
        (np.zeros((80, 70, 3)), r"lone picture.*X\[None\]"),
        (np.zeros((2, 3, 80, 70)), "channels last"),
        (np.zeros((2, 80, 0)), "must have the shape"),
        ([STACK[0], STACK[1, :50]], "different sizes"),
    ],
)
def test_bad_pictures_are_refused_by_fit_and_transform(X, message):
    with pytest.raises(ValueError, match=message):
        OrientedFilterFeatures().fit(X)
    with pytest.raises(ValueError, match=message):
        OrientedFilterFeatures().fit(STACK).transform(X)


@pytest.mark.parametrize("other", [STACK[:, :, :60], STACK.transpose(0, 2, 1)])
def test_another_size_than_at_fit_is_refused(other):
    with pytest.raises(ValueError, match="fitted on 80 x 70"):
        OrientedFilterFeatures().fit(STACK).transform(other)


def test_a_small_lone_picture_is_refused_after_fit():
    with pytest.raises(ValueError, match=r"X\[None\]"):
        OrientedFilterFeatures().fit(STACK[:, :32, :32]).transform(STACK[0, :32, :32])


def test_flat_rows_are_read_by_image_shape():
    rows = STACK.reshape(3, -1)
    assert_array_equal(
        OrientedFilterFeatures(image_shape=(80, 70)).fit_transform(rows),
        OrientedFilterFeatures().fit_transform(STACK),
    )
    with pytest.raises(ValueError, match="needs 4900"):
        OrientedFilterFeatures(image_shape=(70, 70)).fit(rows)
