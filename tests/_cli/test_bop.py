"""``skviews evaluate BOP_FOLDER``."""

import csv
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from skviews import ViewRecognizer
from skviews._image.boxes import box_of


@pytest.fixture
def _bop(skviews, cad, shots):
    """Write three meshes, and a photo of each of the first two; half of one shows."""
    models, scene = Path("bop/models"), Path("bop/test/000007")
    for folder in models, scene / "rgb":
        folder.mkdir(parents=True)
    for number, mesh in enumerate(cad.values(), 1):
        mesh.export(models / f"obj_{number:06}.ply")
    info = {number: {"diameter": 1000} for number in (1, 2, 3)}
    (models / "models_info.json").write_text(json.dumps(info))
    files = {"camera": {}, "gt": {}, "gt_info": {}}
    for i, number, visible in (0, 1, 1.0), (2, 2, 0.5):
        Image.fromarray(shots.images[i]).save(scene / f"rgb/{i:06}.png")
        rotation, shift = (
            shots.poses[i, :3, :3].tolist(),
            shots.poses[i, :3, 3].tolist(),
        )
        files["camera"][i] = {"cam_K": shots.camera.matrix.tolist()}
        files["gt"][i] = [{"obj_id": number, "cam_R_m2c": rotation, "cam_t_m2c": shift}]
        files["gt_info"][i] = [{"visib_fract": visible, "bbox_obj": [0, 0, 1, 1]}]
    for name, content in files.items():
        (scene / f"scene_{name}.json").write_text(json.dumps(content))


pytestmark = pytest.mark.usefixtures("_bop")


def test_known_detections_get_the_scores_that_they_deserve(skviews, shots, monkeypatch):
    def detection(number, i, score, shift=0):
        pose = shots.poses[i].copy()
        pose[0, 3] += shift
        box = box_of(shots.masks[i])
        return SimpleNamespace(
            label=f"obj_{number:06}", score=score, box=box, pose=pose
        )

    answers = {
        # Right, a second time, and under a wrong name.
        "000000": [detection(1, 0, 0.9), detection(1, 0, 0.8), detection(2, 0, 0.7)],
        # Doubtful, and 0.22 diameters or over 50 pixels off.
        "000002": [detection(2, 2, 0.2, shift=220)],
    }
    learnt = []

    def fit(model, meshes):
        learnt.extend(meshes)
        model.classes_ = list(meshes)

    def locate(model, file, camera, distance, threshold):
        assert (camera.matrix[0, 0], distance) == (420, (500, 4000))
        return [each for each in answers[file.stem] if each.score >= threshold]

    monkeypatch.setattr(ViewRecognizer, "fit", fit)
    monkeypatch.setattr(ViewRecognizer, "locate", locate)
    line = "evaluate bop --distance 500 4000 --jobs 1"
    records = skviews(line, "--json", "--results", "out.csv").records
    values = {record["measure"]: record["value"] for record in records}
    assert learnt == ["obj_000001", "obj_000002"]
    assert_allclose([values[name] for name in ("MSSD", "MSPD")], [0.8, 0.5])
    assert_allclose(values["Pose recall"], 0.65)
    assert (values["Found, where 70% shows"], values["Precision"]) == (1, 1 / 3)
    assert "2/4" in skviews(line, "--threshold", 0.1).out
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [list(row.values())[:4] for row in rows[::3]] == [
        ["7", "0", "1", "0.9"],
        ["7", "2", "2", "0.2"],
    ]
    assert_allclose(np.float64(rows[0]["R"].split()), shots.poses[0, :3, :3].ravel())
    assert_allclose(np.float64(rows[0]["t"].split()), shots.poses[0, :3, 3])
    assert rows[0]["time"] == rows[1]["time"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--results bop/models/models_info.json", "exists already"),
        ("--camera camera.yml", "--camera is not for BOP data"),
        ("--distance 9 1", "distance"),
        ("--split val", "'val'"),
    ],
)
def test_bad_options_are_refused_before_any_work(skviews, options, cause, monkeypatch):
    monkeypatch.delattr(ViewRecognizer, "fit")
    status, _, errors = skviews(f"evaluate bop {options}")
    assert (status, cause in errors) == (1, True)
