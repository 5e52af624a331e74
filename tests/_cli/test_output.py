"""The forms of the answers: JSON, the terminal's table, and videos."""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.transform import Rotation

from skviews import ViewRecognizer
from skviews.datasets import render_views
from skviews.geometry import make_poses


@pytest.fixture(scope="module")
def model(chairs):
    names = np.repeat(["椅子", "bell\a"], 6)
    return ViewRecognizer().fit(chairs.images[:48:4], names, chairs.viewpoints[:48:4])


@pytest.fixture
def _files(skviews, model, chairs):
    model.save("model")
    Image.fromarray(chairs.images[4]).save("known.png")
    Image.new("L", (64, 64), 255).save("blank.png")


@pytest.mark.usefixtures("_files")
def test_json_has_the_fields_and_values_of_the_csv(skviews):
    line = "recognize model known.png blank.png"
    rows = csv.DictReader(skviews(line).out.splitlines())
    records = skviews(line, "--json").records
    for row, record in zip(rows, records, strict=True):
        assert list(row) == list(record)
        assert (row["label"], float(row["score"])) == (record["label"], record["score"])
    assert [record["known"] for record in records] == [True, False]
    assert skviews(line, "--json", "--threshold", 0).records[1]["known"] is True


@pytest.mark.usefixtures("_files")
def test_a_terminal_gets_a_table(skviews, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    titles, known, blank = skviews(
        "recognize model known.png blank.png"
    ).out.splitlines()
    assert known.split()[:3] == ["known.png", "椅子", "100%"]
    assert blank.split()[:2] == ["blank.png", "unknown"]
    # Each of the two characters is twice as wide as a letter.
    assert known.index("bell\\x07") + 2 == titles.index("Runner-up")
    assert "no known object" in skviews("recognize model blank.png --locate").out


@pytest.mark.usefixtures("_files")
def test_an_empty_scene_is_noted_beside_the_csv(skviews):
    status, out, errors = skviews("recognize model blank.png --locate")
    assert (status, len(out.splitlines())) == (0, 1)
    assert "no known object found in blank.png" in errors


def write_video(name, images):
    video = cv2.VideoWriter(name, cv2.VideoWriter_fourcc(*"MJPG"), 10, (320, 240))
    for image in images:
        video.write(np.ascontiguousarray(image[..., ::-1]))
    video.release()


@pytest.mark.parametrize("options", ["", "--camera camera.json"])
def test_a_pose_is_followed_until_the_object_changes(
    skviews, cad, cad_model, shots, options
):
    cad_model.save("model")
    Path("camera.json").write_text(
        f'{{"cam_K": {shots.camera.matrix.ravel().tolist()}}}'
    )
    turns = Rotation.from_euler("yxz", [[40 + 4 * i, 200, 70] for i in range(3)], True)
    poses = make_poses(turns.as_matrix(), [0, 0, 3000] - turns.apply([300, -200, 100]))
    style = {"camera": shots.camera, "size": (240, 320), "color": (0.8, 0.3, 0.2)}
    two = {name: cad[name] for name in "ab"}
    images = render_views(two, poses=poses, renderer="software", **style).images
    write_video("film.avi", [*images[:3], images[5], np.full_like(images[0], 255)])
    records = skviews(f"recognize model film.avi --json {options}").records
    assert [(r["frame"], r["seconds"]) for r in records] == [
        (i, i / 10) for i in range(5)
    ]
    assert [r["label"] for r in records if r["known"]] == [*"aaab"]
    assert [r["tracked"] for r in records] == [False, True, True, False, False]
    if options:
        found = np.array([r["pose"] for r in records[:3]])
        assert_allclose(found[:, :3, :3], poses[:, :3, :3], atol=0.05)
        assert_allclose(found[:, :3, 3], poses[:, :3, 3], atol=100)


@pytest.mark.usefixtures("_files")
def test_a_damaged_video_is_named_and_the_rest_go_on(skviews, shots):
    write_video("whole.avi", shots.images.repeat(2, axis=0))
    data = Path("whole.avi").read_bytes()
    Path("half.avi").write_bytes(data[: len(data) // 2])
    Path("junk.mp4").write_text("junk")
    done = skviews("recognize model junk.mp4 half.avi absent.mov known.png --json")
    junk, half, absent = done.err.splitlines()
    assert "junk.mp4 cannot be read" in junk
    assert ("cut short" in half, "absent.mov" in absent) == (True, True)
    assert (done.status, done.records[-1]["frame"]) == (1, None)
