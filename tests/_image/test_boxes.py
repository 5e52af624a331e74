import numpy as np
import pytest

from skviews._image.boxes import box_iou, box_of


@pytest.mark.parametrize("seed", range(20))
def test_boxes_agree_with_counted_pixels(seed):
    random = np.random.default_rng(seed)
    corners = random.integers(0, 10, (2, 2))
    boxes = np.hstack([corners, corners + random.integers(1, 10, (2, 2))])
    first, second = masks = np.zeros((2, 20, 20), bool)
    for mask, (x0, y0, x1, y1) in zip(masks, boxes, strict=True):
        mask[y0:y1, x0:x1] = True
        assert box_of(mask) == (x0, y0, x1, y1)
    counted = (first & second).sum() / (first | second).sum()
    assert box_iou(*boxes) == pytest.approx(counted)
