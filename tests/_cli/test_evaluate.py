import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from skviews._cli import main
from skviews.datasets import make_chair_meshes, save_images

SMALL = ["--size", "64", "--renderer", "software", "--jobs", "1"]


def errors_in(output):
    """Map each method in the table to its wrong and total counts."""
    rows = re.findall(r"^(\S.*?) +[\d.]+% +(\d+)/(\d+)", output, flags=re.MULTILINE)
    return {name: (int(wrong), int(total)) for name, wrong, total in rows}


def test_a_folder_of_meshes(tmp_path, capsys):
    for name, mesh in make_chair_meshes(3, random_state=0).items():
        mesh.export(tmp_path / f"{name}.STL", file_type="stl")
    assert main(["evaluate", str(tmp_path), "--test-views", "10", *SMALL]) == 0
    output = capsys.readouterr().out
    assert "3 objects, 267 training views" in output
    assert {"Threshold vote", "SVM"} <= set(errors_in(output))
    assert all(
        wrong <= 3 and total == 30 for wrong, total in errors_in(output).values()
    )


def test_a_folder_of_photos(tmp_path, capsys, chairs):
    save_images(chairs, tmp_path / "photos")
    options = "--methods", "svm", "--test-views", "5"
    assert main(["evaluate", str(tmp_path / "photos"), *options]) == 0
    output = capsys.readouterr()
    (warning,) = output.err.splitlines()
    assert "--test-views is for meshes" in warning
    ((wrong, total),) = errors_in(output.out).values()
    assert total == 64
    assert wrong < 24


def test_a_model_is_tested_on_photos(cad_model, shots, tmp_path, capsys):
    cad_model.save(tmp_path / "model")
    a, other_a, b, _, c, _ = shots.images
    files = {"a/1_top": a, "a/1_side": other_a, "a/1_back": b, "c/IMG_1": c}
    for name, image in (files | {"c/IMG_2": b, "mug/1": np.zeros_like(a)}).items():
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / "photos" / f"{name}.png")
    command = ["evaluate", str(tmp_path / "model"), "--jobs", "1", "--photos"]
    assert main([*command, str(tmp_path / "photos")]) == 0
    assert errors_in(capsys.readouterr().out) == {
        "Right": (3, 5),
        "In the top five": (5, 5),
        "Right, above probability 0.9": (3, 5),
        "Known, among the right": (3, 3),
        "Wrong, among the known": (2, 5),
        "Strangers rejected": (1, 1),
        "Right, a capture's photos together": (2, 3),
    }
    save_images({"images": [a], "target": ["mug"]}, tmp_path / "others")
    assert main([*command, str(tmp_path / "others")]) == 1
    assert "is named as an object" in capsys.readouterr().err


def test_the_real_chairs_are_told_apart_as_well_as_the_papers(real_data, capsys):
    folder = str(real_data("chairs"))
    main(["evaluate", folder, "--renderer", "software", "--methods", "vote", "svm"])
    errors = errors_in(capsys.readouterr().out)
    assert errors["Threshold vote"][0] <= 0.047 * 2500
    assert errors["SVM"][0] <= 0.010 * 2500


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "folder of pictures"),
        ({"a.obj": "junk", "b.obj": "junk"}, "a.obj"),
        ({"a.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"}, "one object"),
    ],
)
def test_a_bad_folder_gets_one_line(tmp_path, capsys, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert main(["evaluate", str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["absent"], "does not exist"), (["--size", "0"], "--size")],
)
def test_the_module_runs_as_a_command(tmp_path, arguments, cause):
    command = [sys.executable, "-m", "skviews", "evaluate", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    assert cause in line
