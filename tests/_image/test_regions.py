import cv2
import numpy as np
import pytest

from skviews._image.boxes import box_iou, box_of
from skviews._image.regions import find_regions


def lay_out(seed, scale=1, channels=3):
    """Give six turned bars on an unevenly lit, noisy table, with shadows and masks."""
    random = np.random.default_rng(seed)
    shape = 480 * scale, 640 * scale
    scene = np.linspace(150, 220, shape[1], dtype=np.float32)[:, None]
    scene = scene * np.ones((shape[0], 1, channels), np.float32)
    masks = []
    for x, y in np.ndindex(3, 2):
        centre = scale * (120 + 200 * x), scale * (130 + 220 * y)
        bar = centre, scale * random.uniform(40, 110, 2), random.uniform(0, 180)
        mask = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(mask, cv2.boxPoints(bar).astype(np.int32), 1)
        shadow = np.roll(mask, 8 * scale, (0, 1)).astype(np.float32)
        scene *= 1 - 0.3 * cv2.blur(shadow, (25 * scale,) * 2)[..., None]
        scene[mask > 0] = random.uniform(0, 90, channels)
        masks.append(mask > 0)
    scene += 2 * random.standard_normal(scene.shape, np.float32)
    return scene.clip(0, 255).astype(np.uint8), masks


def best_overlaps(regions, masks):
    boxes = [region.box for region in regions]
    return np.array([box_iou(boxes, box_of(mask)).max() for mask in masks])


@pytest.mark.parametrize(("scale", "channels"), [(1, 3), (1, 1), (2, 3)])
def test_each_object_is_one_region_without_its_shadow(scale, channels):
    scene, masks = lay_out(scale, scale, channels)
    regions = find_regions(scene)
    assert len(regions) == 6
    assert best_overlaps(regions, masks).min() > 0.85
    for (x0, y0, x1, y1), found, _ in regions:
        truth = np.any(masks, axis=0)[y0:y1, x0:x1]
        assert (found & truth).sum() / (found | truth).sum() > 0.85


def test_objects_on_a_tray_follow_the_tray():
    tray, masks = lay_out(0)
    margins = (60, 60), (80, 80)
    scene = np.pad(tray, (*margins, (0, 0)), constant_values=60)
    regions = find_regions(scene)
    assert [region.holds_others for region in regions] == [True] + 6 * [False]
    assert best_overlaps(regions, [np.pad(m, margins) for m in masks]).min() > 0.8


def test_min_side_leaves_out_small_regions():
    scene = np.full((200, 300, 1), 255, np.uint8)
    scene[20:30, 20:30] = scene[100:150, 100:180] = 0
    assert len(find_regions(scene, min_side=8)) == 2
    assert len(find_regions(scene, min_side=20)) == 1


def test_clutter_and_blank_pictures_have_no_regions():
    random = np.random.default_rng(0)
    tiles = random.integers(256, size=(24, 32, 3), dtype=np.uint8)
    assert find_regions(tiles.repeat(20, axis=0).repeat(20, axis=1)) == []
    assert find_regions(random.integers(256, size=(99, 99, 3), dtype=np.uint8)) == []
    assert find_regions(np.zeros((99, 99, 3), np.uint8)) == []
    assert find_regions(np.zeros((1, 999, 3), np.uint8)) == []
