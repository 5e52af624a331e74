import numpy as np
import pytest
from numpy.testing import assert_allclose

from skviews._image import augmentation, warping


def test_a_quarter_turn_is_counter_clockwise():
    planes = np.pad(
        np.random.default_rng(0).random((2, 7, 7), "f4"), [(0,), (2,), (2,)]
    )
    truth = np.rot90(planes, axes=(1, 2))
    assert_allclose(warping.warp(planes, warping.rolling(90)), truth, atol=1e-6)


@pytest.mark.parametrize(
    "changes",
    [(), augmentation.RELIT, augmentation.PHOTOGRAPHED, augmentation.BADLY_MASKED],
)
def test_augmented_views_roll_as_they_report_and_are_never_mirrored(changes):
    masks = np.zeros((30, 96, 96), np.uint8)
    masks[:, 42:54, 55:90] = 255
    _, covers, rolls = augmentation.augment(
        masks[..., None] // 2, masks, changes, 18, 0
    )
    y, x = np.mgrid[:96, :96] - 47.5
    found = np.degrees(np.arctan2((covers * -y).sum((1, 2)), (covers * x).sum((1, 2))))
    assert np.median(np.abs(found - rolls)) < 6
    assert rolls.std() > 8
