import csv
import io
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from skviews import ViewRecognizer
from skviews._cli import main
from skviews._image.boxes import box_iou, box_of
from skviews.datasets import (
    load_images,
    make_chair_meshes,
    make_part_meshes,
    make_scenes,
    render_views,
    view_sphere,
)
from skviews.metrics import angular_error
from skviews.plotting import DetectionDisplay

SMALL = 240, 320


def render(meshes, viewpoints, **options):
    return render_views(meshes, viewpoints, 128, "software", **options)


@pytest.fixture(scope="module")
def meshes():
    return make_chair_meshes(3, random_state=0)


@pytest.fixture(scope="module")
def model(meshes):
    views = render(meshes, view_sphere(89))
    return ViewRecognizer().fit(views.images, views.target, views.viewpoints)


@pytest.fixture(scope="module")
def new_views(meshes):
    return render(meshes, view_sphere(10, "random", random_state=0))


@pytest.fixture(scope="module")
def parts():
    return render(make_part_meshes(6, random_state=0), [[20, 30], [100, 50]])


@pytest.fixture(scope="module")
def chair(meshes):
    """Give one view that was not trained on."""
    return render(dict([next(iter(meshes.items()))]), [[40, 25]])


@pytest.fixture(scope="module")
def simple(chair):
    """Give a small scene of that view on a photograph."""
    options = {"n_objects": 1, "n_distractors": 0, "scales": 1.2, "shape": SMALL}
    return make_scenes(chair, 1, random_state=0, **options)


def on_white(view, shape, corners):
    """Paste a view's pixels with its frame's corner at each (row, column)."""
    canvas = np.full(np.add(shape, 256), 255, np.uint8)
    for row, column in np.add(corners, 128):
        part = canvas[row : row + 128, column : column + 128]
        np.minimum(part, view.images[0], out=part)
    return canvas[128:-128, 128:-128]


def paired(model, scenes, scales=(0.6, 1.6)):
    """Give each right detection with its scene and object, and count the others."""
    right, false = [], 0
    for index, image in enumerate(scenes.images):
        detections = model.locate(image, scales)
        assert detections == sorted(detections, key=lambda one: -one.score)
        for one in detections:
            hits = box_iou(one.box, scenes.boxes[index]) >= 0.5
            hits &= scenes.target[index] == one.label
            right += [(one, index, k) for k in np.flatnonzero(hits)]
            false += not hits.any()
    return right, false


@pytest.mark.parametrize(("hidden", "recall"), [(0, 0.75), (0.25, 0.33)])
def test_new_views_are_found_in_clutter(model, new_views, parts, hidden, recall):
    scenes = make_scenes(
        new_views, 6, n_objects=2, distractors=parts, hidden=hidden, random_state=0
    )
    right, false = paired(model, scenes)
    assert len(right) >= recall * 12
    assert false <= 1
    angles, rolls, overlaps = [], [], []
    for one, index, k in right:
        truth, mask = scenes.viewpoints[index][[k]], scenes.masks[index][k]
        angles.append(angular_error(truth, [[one.azimuth, one.elevation]])[0])
        rolls.append(abs(one.roll - scenes.roll[index][k]))
        overlaps.append((one.mask & mask).sum() / (one.mask | mask).sum())
    assert np.median(angles) < 3
    assert np.median(rolls) < 3
    assert np.median(overlaps) > 0.8


def test_photos_of_real_objects_are_found(real_data, parts):
    photos = load_images(real_data("coil-20-proc"))
    used = np.isin(photos.target, np.unique(photos.target)[::4])
    trained = photos.viewpoints[:, 0] % 20 == 0
    train, test = (
        {key: photos[key][chosen] for key in ("images", "target", "viewpoints")}
        for chosen in (used & trained, used & ~trained)
    )
    model = ViewRecognizer().fit(*train.values())
    scenes = make_scenes(test, 4, n_objects=2, distractors=parts, random_state=5)
    right, false = paired(model, scenes, "auto")
    assert (len(right), false) == (8, 0)


def test_unknown_objects_are_not_reported(model, parts):
    scenes = make_scenes(parts, 4, n_objects=0, distractors=parts, random_state=0)
    assert paired(model, scenes) == ([], 0)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_scenes_hold_nothing_likely(model, level):
    flat = np.full(SMALL, level, np.uint8)
    assert all(one.score < 1e-3 for one in model.locate(flat, threshold=0))
    flat[:, 150:] = 90
    assert all(one.score < 0.1 for one in model.locate(flat, threshold=0))


@pytest.mark.parametrize("shape", [(1, 1), (20, 20, 3), (5, 900)])
def test_a_scene_smaller_than_any_view_is_empty(model, shape):
    assert model.locate(np.random.default_rng(0).random(shape), threshold=0) == []


@pytest.mark.parametrize("seed", range(6))
def test_any_picture_gives_well_formed_detections(model, seed):
    random = np.random.default_rng(seed)
    blocks = random.random((*random.integers(5, 20, 2), random.choice([1, 3, 4])))
    scene = blocks.repeat(random.integers(2, 12), 0).repeat(random.integers(2, 12), 1)
    for one in model.locate(scene, threshold=0):
        assert 0 <= one.score < 0.5
        assert not one.known
        assert 0 < one.probability <= 1
        assert np.isfinite([one.azimuth, one.roll, one.viewpoint_std]).all()
        assert one.mask.shape == scene.shape[:2]
        assert one.mask.any()


@pytest.mark.parametrize("side", ["left", "bottom"])
def test_an_object_partly_out_of_frame_is_found(model, chair, side):
    y, x = np.nonzero(chair.masks[0])
    corner = {
        "left": (50, -int(np.percentile(x, 30))),
        "bottom": (SMALL[0] - int(np.percentile(y, 70)), 100),
    }[side]
    scene = on_white(chair, SMALL, [corner])
    [found] = model.locate(scene)
    assert found.label == chair.target[0]
    assert box_iou(found.box, box_of(scene < 250)) > 0.8


def test_twenty_touching_copies_are_counted():
    part = make_part_meshes(1, random_state=0)
    views, view = render(part, view_sphere(40)), render(part, [[25, 55]])
    model = ViewRecognizer().fit(views.images, views.target, views.viewpoints)
    x0, y0, x1, y1 = box_of(view.masks[0])
    pitch = np.array([y1 - y0, x1 - x0]) - 1
    corners = np.indices((4, 5)).reshape(2, -1).T * pitch
    found = model.locate(on_white(view, (4, 5) * pitch + 128, corners))
    boxes = np.tile(corners[:, ::-1], 2) + np.array([x0, y0, x1, y1])
    overlaps = box_iou(boxes[:, None], [one.box for one in found])
    assert len(found) == 20
    assert overlaps.max(axis=1).min() > 0.8


def test_every_form_of_a_scene_gives_the_same_answer(model, simple, tmp_path):
    scene = simple.images[0]
    Image.fromarray(scene).save(tmp_path / "scene.png")
    opaque = np.dstack([scene, np.full(SMALL, 255, np.uint8)])
    [expected] = model.locate(scene)
    forms = scene / 255, scene * np.uint16(257), opaque, tmp_path / "scene.png"
    with ThreadPoolExecutor(2) as pool:
        for [found] in pool.map(model.locate, forms):
            assert (found.label, found.box) == (expected.label, expected.box)
            assert found.score == pytest.approx(expected.score)


def test_grey_and_colour_may_differ_from_the_catalogue(model, meshes, chair):
    red = render(meshes, [[40, 25]], color=(0.9, 0.3, 0.2))
    assert [one.label for one in model.locate(red.images[1])] == [red.target[1]]
    views = render(meshes, view_sphere(40), color=(0.9, 0.6, 0.5))
    coloured = ViewRecognizer().fit(views.images, views.target, views.viewpoints)
    assert [one.label for one in coloured.locate(chair.images[0])] == [chair.target[0]]


def test_colour_tells_apart_objects_of_one_shape(meshes):
    mesh, colours = next(iter(meshes.values())), ["tomato", "steelblue"]
    views = np.vstack([render(mesh, [[35, 25]], color=c).images for c in colours])
    model = ViewRecognizer().fit(views, colours)
    scene = np.hstack([render(mesh, [[38, 25]], color=c).images[0] for c in colours])
    found = sorted(model.locate(scene), key=lambda one: one.box)
    assert [one.label for one in found] == colours


def test_scales_choose_the_sizes_and_boxes_stay_in_the_scenes_pixels(model, simple):
    large = np.asarray(Image.fromarray(simple.images[0]).resize((1600, 1200)))
    [found] = model.locate(large, scales=(5, 7))
    assert box_iou(found.box, 5 * simple.boxes[0][0]) > 0.9
    assert box_iou(box_of(found.mask), found.box) > 0.9
    assert model.locate(large, scales=(2.5, 3.5)) == []


def test_one_view_without_a_viewpoint_at_any_roll(chair):
    model = ViewRecognizer(max_roll=180).fit(chair.images, chair.target)
    scene = np.rot90(on_white(chair, SMALL, [(40, 90)]))
    [found] = model.locate(scene)
    assert box_iou(found.box, box_of(scene < 250)) > 0.85
    assert (found.probability, found.runner_up) == (1, None)
    assert np.isnan([found.azimuth, found.elevation, found.viewpoint_std]).all()


def test_locating_leaves_the_model_as_it_was(chair, simple):
    model = ViewRecognizer().fit(chair.images, chair.target)
    before = len(pickle.dumps(model))
    [found] = model.locate(simple.images[0])
    assert len(pickle.dumps(model)) == pytest.approx(before, rel=0.01)
    [again] = pickle.loads(pickle.dumps(model)).locate(simple.images[0])
    assert again.box == found.box


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scales": (0, 1)}, "scales must be"),
        ({"scales": (2, 1)}, "scales must be"),
        ({"scales": (0.01, 1)}, r"too small for this scene. Start from 0\.2"),
        ({"distance": (1, 2)}, "camera"),
        ({"scales": "all"}, "scales must be"),
        ({"threshold": np.nan}, "threshold must be"),
        ({"scene": np.zeros((2, 50, 50, 3))}, "scene must have the shape"),
        ({"scene": np.full(SMALL, np.nan)}, "scene contains NaN"),
    ],
)
def test_bad_arguments(model, options, message):
    with pytest.raises(ValueError, match=message):
        model.locate(**({"scene": np.zeros(SMALL)} | options))


def test_the_display_draws_each_box(model, simple):
    display = DetectionDisplay.from_estimator(model, simple.images[0])
    [box], [caption] = display.boxes_, display.captions_
    assert box_iou(box.get_bbox().extents, simple.boxes[0][0]) > 0.85
    assert caption.get_text().startswith(simple.target[0][0])
    plt.close(display.figure_)


def test_the_command_prints_a_row_for_each_object(model, chair, tmp_path, capsys):
    files = [str(tmp_path / name) for name in ("two.png", "bad.png", "none.png")]
    Image.fromarray(on_white(chair, SMALL, [(10, 10), (90, 170)])).save(files[0])
    (tmp_path / "bad.png").write_text("no picture")
    Image.new("L", SMALL, 255).save(files[2])
    saved, plot = tmp_path / "model.skviews", tmp_path / "found.png"
    model.save(saved)
    assert main(["recognize", str(saved), *files, "--locate", "--plot", str(plot)]) == 1
    output = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(output.out)))
    assert [(r["file"], r["label"]) for r in rows] == [(files[0], chair.target[0])] * 2
    lefts = np.add(box_of(chair.masks[0])[0], [10, 170])
    np.testing.assert_allclose(sorted(int(row["x0"]) for row in rows), lefts, atol=2)
    assert "bad.png" in output.err
    assert plot.stat().st_size > 0
    plt.close("all")


def test_the_kernels_stay_in_bounds():
    """Without compilation, NumPy checks every index."""
    code = """if True:
        import numpy as np
        from skviews.recognizer._locating.aligning.probes import probe
        from skviews.recognizer._locating.gradients import gradient
        from skviews.recognizer._locating.proposing.members import best_members
        rng, F = np.random.default_rng(0), np.float32
        y, x = np.indices((5, 7))
        assert np.allclose(gradient(F(2) * x - 3 * y)[1:-1, 1:-1], 2 - 3j)
        gradient(np.ones((1, 1), F))

        points = rng.uniform(-9, 15, (2, 99, 2)).astype(F).view("c8")[..., 0]
        normals = np.exp(1j * rng.uniform(0, 7, (2, 99))).astype("c8")
        out, ones = np.empty((3, 2, 99), F), np.ones((2, 99, 3), F)
        field = rng.random((5, 7, 6)).astype(F)
        probe(field, points, normals, ones, ones[..., 0], F([1, 3]), F([1, 9]), out)
        assert np.isfinite(out).all()

        windows, rows = rng.random((2, 3, 4)).astype(F)
        best, products = np.zeros(2, int), np.zeros(2, F)
        groups = np.array([2, 0, 1]), np.array([0, 1, 3]), np.ones(3, bool)
        best_members(windows, np.array([[2, 1], [0, 0]]), rows, *groups, best, products)
        assert best.tolist() == [(rows[:2] @ windows[2]).argmax(), 2]
    """
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.mark.parametrize("azimuth", [20, 110, 320])
def test_an_object_seen_from_above_is_found_at_any_azimuth(model, meshes, azimuth):
    view = render(dict([next(iter(meshes.items()))]), [[azimuth, 89]])
    # From here a chair is little more than a square, which earns a low score.
    (found,) = model.locate(on_white(view, SMALL, [(50, 90)]), threshold=0.1)
    assert found.label == view.target[0]
    assert found.elevation > 80
