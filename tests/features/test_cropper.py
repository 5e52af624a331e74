import tracemalloc

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skviews import ObjectCropper, OrientedFilterFeatures


def bar(shape=(60, 80), box=np.s_[10:20, 30:70], colour=100, ground=255):
    picture = np.full(shape, ground, np.uint8)
    picture[box] = colour
    return picture


@pytest.fixture
def cropper():
    return ObjectCropper(size=32).fit([bar()])


def test_place_size_and_ground_make_no_difference(cropper):
    moved = bar((150, 200), np.s_[100:130, 10:130], ground=20)
    first, second = cropper.transform([bar(), moved]).astype(int)
    assert first[16, 16] == 100
    assert np.abs(first - second).mean() < 1


def test_stacks_rows_lists_and_paths_agree(cropper, tmp_path):
    stack = np.array([bar(), bar(box=np.s_[5:50, 8:20])])
    paths = [tmp_path / "a.png", str(tmp_path / "é b.png")]
    for picture, path in zip(stack, paths, strict=True):
        Image.fromarray(picture).save(path)
    palettes = [Image.fromarray(p).quantize().convert("RGB").quantize() for p in stack]
    expected = cropper.transform(stack)
    for X in list(stack), paths, pd.Series(paths, index=[5, 3]), np.array(paths, str):
        assert_array_equal(cropper.transform(X), expected)
    assert_array_equal(cropper.transform(palettes)[..., 0], expected)
    from_rows = ObjectCropper(size=32, image_shape=(60, 80))
    assert_array_equal(from_rows.fit_transform(stack.reshape(2, -1)), expected)


def test_one_colour_picture_makes_all_crops_colour(cropper):
    crops = cropper.transform([bar(), bar((60, 80, 3), colour=(200, 70, 90)), bar()])
    assert crops[:, 16, 16].tolist() == [[100] * 3, [200, 70, 90], [100] * 3]


def test_a_memory_map_is_never_copied_and_jobs_make_no_difference(cropper, tmp_path):
    stack = [bar((300, 300), np.s_[10 : 30 + i, 30:70]) for i in range(200)]
    np.save(tmp_path / "stack.npy", stack)
    mapped = np.load(tmp_path / "stack.npy", mmap_mode="r")
    expected = cropper.transform(stack)
    tracemalloc.start()
    crops = cropper.set_params(n_jobs=2).transform(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(crops, expected)
    assert peak < mapped.nbytes / 2


def test_points_and_masks_are_in_the_pixels_of_a_large_file(cropper, tmp_path):
    picture = bar((1200, 2048), np.s_[400:600, 1000:1800])
    Image.fromarray(picture).save(path := tmp_path / "large.png")
    assert (cropper.segment([path])[0] != (picture == 100)).mean() < 0.001
    points = [[[1399.5, 499.5], [1799.5, 499.5], [np.nan, np.nan]]]
    end = 15.5 + 32 * 0.48 * 400 / np.hypot(400, 100)
    expected = [[[15.5, 15.5], [end, 15.5], [np.nan, np.nan]]]
    for masks in None, [picture == 100]:
        assert_allclose(
            cropper.transform_points([path], points, masks), expected, atol=0.1
        )


def test_segment_gives_a_stack_for_a_stack(cropper):
    stack = np.array([bar(), bar(colour=255)])
    assert_array_equal(cropper.segment(stack), stack == 100, strict=True)


@pytest.mark.parametrize("routing", [False, True])
def test_given_masks_are_used_in_a_pipeline(routing):
    square = np.s_[10:20, 30:40]
    masks = [bar(box=square, colour=1, ground=0), None]
    with sklearn.config_context(enable_metadata_routing=routing):
        extras = {"masks" if routing else "objectcropper__masks": masks}
        pipeline = make_pipeline(ObjectCropper(size=32))
        masked, alone = pipeline.fit_transform([bar(), bar(box=square)], **extras)
    assert_allclose(masked.astype(int), alone, atol=1)


def test_black_objects_can_be_told_apart_by_the_next_step():
    def pictures(shift):
        boxes = np.s_[10:20, 10:50], np.s_[10:50, 10:20], np.s_[10:30, 10:30]
        return [np.roll(bar(box=box, colour=0), shift, axis=1) for box in boxes]

    steps = ObjectCropper(), OrientedFilterFeatures(), KNeighborsClassifier(1)
    pipeline = make_pipeline(*steps).fit(pictures(0), [0, 1, 2])
    assert pipeline.predict(pictures(25)).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("X", "masks", "message"),
    [
        ("photo.png", None, r"lone path 'photo.png'.*\[X\]"),
        (bar(), None, r"X\[None\]"),
        (bar((60, 80, 3)), None, r"X\[None\]"),
        ([bar()] * 40 + [bar((60, 80, 2))], None, r"X\[40\] must have the shape"),
        ([bar(), bar() * np.nan], None, r"X\[1\] contains NaN"),
        ([bar() * 1.0], None, r"X\[0\] holds float64 values"),
        ([bar()], [bar(), bar()], "masks has 2 entries for 1 pictures"),
        ([bar()], [bar().T], r"mask of X\[0\] has the shape \(80, 60\)"),
        ([bar()], [bar() * np.nan], r"mask of X\[0\] must be boolean"),
    ],
)
def test_bad_input_is_named(cropper, X, masks, message):
    with pytest.raises(ValueError, match=message):
        cropper.transform(X, masks)


def test_a_corrupt_file_is_named(cropper, tmp_path):
    (path := tmp_path / "broken.png").write_bytes(b"not a picture")
    with pytest.raises(ValueError, match=r"broken\.png"):
        cropper.transform([bar(), path])


@pytest.mark.parametrize("shape", [(1, 4, 3), (2, 4, 2), (2,)])
def test_bad_points_are_refused(cropper, shape):
    with pytest.raises(ValueError, match="points"):
        cropper.transform_points([bar()], np.zeros(shape))
