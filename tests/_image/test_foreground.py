"""Segmentation and cropping, on drawn objects whose true masks are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from skviews._image.crop import crop_object
from skviews._image.foreground import foreground_mask
from skviews.datasets import read_image


def stool(side=200):
    """Draw a plate with a hole, on two thin legs."""
    y, x = np.indices((side, side)) * 200 / side
    plate = (abs(y - 70) < 30) & (abs(x - 100) < 50) & (np.hypot(y - 65, x - 85) > 9)
    return plate | (abs(abs(x - 100) - 45) < 2) & (abs(y - 130) < 35)


def photo(
    mask, colour=0.35, background=1.0, *, shadow=0.0, slope=0.0, noise=0.0, seed=0
):
    light = 1 - shadow * ndimage.gaussian_filter(
        np.roll(mask, (9, 11), (0, 1)) * 1.0, 5
    )
    light *= 1 - slope * np.linspace(0, 1, mask.shape[1])
    picture = np.where(mask[..., None], colour, light[..., None] * background)
    picture += np.random.default_rng(seed).normal(0, noise, picture.shape)
    return np.rint(255 * picture.clip(0, 1)).astype(np.uint8)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("background", [1.0, 0.0, 0.37, (0.1, 0.6, 0.3)])
def test_on_a_plain_background_the_mask_is_exact(background):
    mask = stool()
    mask[60, 120] = False  # A pinhole
    mask[20:41, 100] = True  # and a wire.
    assert_array_equal(foreground_mask(photo(mask, background=background)), mask)


def test_a_shadow_on_spotless_white_is_background():
    mask = ndimage.binary_fill_holes(stool())
    assert iou(foreground_mask(photo(mask, shadow=0.3)), mask) > 0.97


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("colour", "background"),
    [(0.35, 0.9), (0.7, 0.2), (0.5, (0.2, 0.3, 0.8)), ((0.8, 0.3, 0.1), 0.6)],
)
def test_shadow_slope_and_noise_are_background(colour, background, seed):
    rng = np.random.default_rng(seed)
    mask = np.roll(stool(), rng.integers(-20, 20, size=2), (0, 1))
    shadow, slope, noise = rng.uniform([0.2, 0, 0.005], [0.4, 0.2, 0.02])
    picture = photo(mask, colour, background, shadow=shadow, slope=slope, noise=noise)
    assert iou(foreground_mask(picture), mask) > 0.95
    unshadowed = photo(mask, colour, background, slope=slope, noise=noise, seed=seed)
    assert (
        foreground_mask(unshadowed)[ndimage.binary_fill_holes(mask) & ~mask].mean()
        < 0.1
    )


@pytest.mark.parametrize("noise", [0, 0.01])
def test_parts_are_kept_and_specks_are_not(noise):
    mask = stool()
    mask[170:190, 90:110] = True
    dusty = mask.copy()
    dusty[10:13, 180:183] = dusty[190:192, 10:12] = True
    assert (
        iou(found := foreground_mask(photo(dusty, background=0.9, noise=noise)), mask)
        > 0.97
    )
    assert found[180, 100]
    assert not found[dusty & ~mask].any()


def test_an_object_may_fill_the_frame():
    y, x = np.indices((128, 128)) - 63.5
    disc = np.hypot(y, x) < 68
    assert iou(foreground_mask(photo(disc, 0.7, 0.1, noise=0.01)), disc) > 0.98


@pytest.mark.parametrize("noise", [0, 0.002, 0.02, 0.08])
@pytest.mark.parametrize("background", [0.0, 0.5, (0.2, 0.4, 0.9)])
def test_a_blank_picture_has_no_object(background, noise):
    picture = photo(np.zeros((90, 120), bool), background=background, noise=noise)
    assert not foreground_mask(picture).any()
    crop = crop_object(picture)
    assert crop.image.max() == crop.mask.max() == 0
    assert_allclose(crop.to_crop([59.5, 44.5]), 47.5, atol=1e-3)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_the_way_pixels_are_stored_makes_no_difference(noise):
    grey = photo(stool(), background=0.8, noise=noise)
    rgb = grey.repeat(3, axis=2)
    opaque = np.dstack([rgb, np.full_like(grey, 255)])
    expected = crop_object(grey)
    for same in grey / 255, grey * np.uint16(257), np.asfortranarray(rgb), opaque:
        crop = crop_object(same)
        assert (crop.image == expected.image).all()
        assert (crop.centre, crop.scale) == (expected.centre, expected.scale)


@pytest.mark.parametrize("side", [200, 700])
def test_alpha_is_the_mask_whatever_lies_beneath(side):
    mask = stool(side)
    alpha = mask * np.uint8(255)
    plain = np.dstack([np.full((side, side, 3), 90, np.uint8), alpha])
    hidden = np.dstack([photo(mask, 90 / 255, (1, 0, 0.5)), alpha])
    assert_array_equal(foreground_mask(hidden), mask)
    assert_array_equal(crop_object(hidden).image, crop_object(plain).image)


def test_a_given_background_overrules_the_corners():
    corners = np.ones((100, 100), bool)
    corners[20:80] = corners[:, 20:80] = False
    assert iou(foreground_mask(photo(corners), "white"), corners) > 0.95
    assert iou(foreground_mask(photo(corners)), ~corners) > 0.95


def test_a_small_object_in_a_large_frame_keeps_its_detail():
    mask = np.pad(stool(), ((900, 301), (203, 1400)))
    assert iou(foreground_mask(photo(mask, background=0.9, noise=0.01)), mask) > 0.97


def test_a_large_object_is_found_in_its_own_pixels():
    mask = stool(1001)
    picture = photo(mask, background=0.9, noise=0.01)
    assert iou(foreground_mask(picture), mask) > 0.96
    assert_allclose(
        crop_object(picture).centre, np.argwhere(mask).mean(0)[::-1], atol=1
    )


def test_edges_keep_nothing_of_the_background():
    coverage = stool(600).reshape(200, 3, 200, 3).mean((1, 3))[..., None]
    for background in (1, 1, 1), (0, 0, 0), (1, 0, 1):
        crop = crop_object(0.4 * coverage + (1 - coverage) * background)
        assert_allclose(crop.image, 0.4 * crop.mask[..., None].repeat(3, 2), atol=2)


@pytest.mark.parametrize("angle", [17, 45, 130])
def test_roll_changes_neither_the_scale_nor_the_fit_in_the_circle(angle):
    coverage = stool().astype(float)[..., None]
    upright = crop_object(1 - 0.6 * coverage)
    rolled = crop_object(1 - 0.6 * ndimage.rotate(coverage, angle, order=1))
    assert rolled.scale == pytest.approx(upright.scale, rel=0.01)
    reach = np.hypot(*(np.argwhere(rolled.mask) - 47.5).T).max()
    assert 45 < reach < 48
    assert (
        iou(ndimage.rotate(upright.mask, angle, reshape=False) > 127, rolled.mask > 127)
        > 0.9
    )


def test_points_map_into_the_crop():
    crop = crop_object(photo(stool()))
    x, y = np.rint(crop.to_crop([[85, 65], [120, 65]])).astype(int).T
    assert crop.mask[y, x].tolist() == [0, 255]


def test_eth_80_masks(real_data):
    folder = real_data("eth-80-part")
    scores = []
    for path in sorted(folder.glob("photos/*/*.jpg"))[3::10]:
        truth = read_image(folder / "masks" / path.parent.name / f"{path.stem}.png")
        scores.append(iou(foreground_mask(read_image(path)), truth > 127))
    assert np.mean(scores) > 0.95


def test_coil_objects_are_whole_and_a_handle_keeps_its_hole(real_data):
    folder = real_data("coil-20-proc")
    for number in range(1, 21):
        picture = read_image(folder / f"obj{number}__7.png")
        found = foreground_mask(picture[..., None])
        assert found[picture > 60].mean() > 0.98
        assert found[~ndimage.binary_dilation(picture > 10, iterations=3)].mean() < 0.02
    cup = foreground_mask(read_image(folder / "obj18__0.png")[..., None])
    assert (ndimage.binary_fill_holes(cup) & ~cup).sum() > 200
