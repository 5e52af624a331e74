import csv
import io
import os
import subprocess
import sys
import warnings

import cv2
import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

from skviews import ViewRecognizer
from skviews._cli import main
from skviews.datasets import make_chair_meshes, render_views, save_images


@pytest.fixture(scope="module")
def folder(tmp_path_factory, chairs):
    """Make a catalogue with an awkward name in it, its model, and two pictures."""
    folder = tmp_path_factory.mktemp("work")
    save_images(chairs, folder / "photos")
    for name, row in [("@first.png", 3), ("second.PNG", 80)]:
        Image.fromarray(chairs.images[row]).save(folder / name)
    names = np.where(chairs.target == chairs.target[0], "=2+2", chairs.target)
    ViewRecognizer().fit(chairs.images, names, chairs.viewpoints).save(folder / "model")
    return folder


def recognize(capsys, *arguments):
    status = main(["recognize", *map(str, arguments)])
    output = capsys.readouterr()
    return status, list(csv.DictReader(io.StringIO(output.out))), output.err


def test_one_job_keeps_blas_to_one_core(folder, capsys, monkeypatch):
    threads, real = set(), ViewRecognizer.recognize

    def watched(*arguments, **options):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return real(*arguments, **options)

    monkeypatch.setattr(ViewRecognizer, "recognize", watched)
    with threadpool_limits(2):
        recognize(capsys, folder / "model", folder / "second.PNG", "--jobs", 1)
    assert threads == {1}


def test_a_bad_picture_is_reported_and_the_rest_are_named(
    folder, capsys, chairs, monkeypatch
):
    monkeypatch.chdir(folder)
    (folder / "bad.txt").write_text("junk")
    status, rows, errors = recognize(
        capsys, "model", "@first.png", "bad.txt", "second.PNG"
    )
    assert status == 1
    (line,) = errors.splitlines()
    assert "bad.txt" in line
    assert [row["file"] for row in rows] == ["'@first.png", "second.PNG"]
    assert [row["label"] for row in rows] == ["'=2+2", chairs.target[80]]
    assert float(rows[1]["azimuth"]) == pytest.approx(chairs.viewpoints[80, 0], abs=1)


def test_a_catalogue_serves_in_place_of_a_model(folder, capsys, chairs):
    status, rows, _ = recognize(capsys, folder / "photos", folder)
    assert status == 0
    assert [row["label"] for row in rows] == list(chairs.target[[3, 80]])


def test_plot_writes_a_new_file_only(folder, capsys, tmp_path):
    arguments = folder / "model", folder / "second.PNG", "--plot", tmp_path / "plot.png"
    assert recognize(capsys, *arguments)[0] == 0
    with Image.open(tmp_path / "plot.png") as figure:
        assert np.std(figure) > 20
    status, _, errors = recognize(capsys, *arguments)
    assert (status, "exists already" in errors) == (1, True)


def test_options_of_fitting_are_not_ignored_with_a_model(folder, capsys):
    status, _, errors = recognize(capsys, folder / "model", folder, "--max-roll", 180)
    assert (status, "--max-roll" in errors) == (1, True)


def test_fit_stands_meshes_upright_and_sees_them_from_below(tmp_path, capsys):
    meshes = make_chair_meshes(2)
    z_up = [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    for name, mesh in meshes.items():
        mesh.copy().apply_transform(z_up).export(tmp_path / f"{name}.ply")
    options = "--up z --hemisphere full --max-roll 180 --size 96 --renderer software"
    assert (
        main(["fit", str(tmp_path), "-o", str(tmp_path / "m"), *options.split()]) == 0
    )
    assert "--size is for comparing methods" in capsys.readouterr().err
    view = render_views(meshes, [[50, -30]], 96, "software", roll=100)
    Image.fromarray(view.images[1]).save(tmp_path / "view.png")
    _, (row,), _ = recognize(capsys, tmp_path / "m", tmp_path / "view.png")
    assert row["label"] == view.target[1]
    angles = [float(row[name]) for name in ("azimuth", "elevation", "roll")]
    assert angles == pytest.approx([50, -30, 100], abs=6)


def test_a_camera_file_gives_poses(cad_model, shots, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cad_model.save("model")
    Image.fromarray(shots.images[2]).save("b.png")
    calibration = cv2.FileStorage("camera.yml", cv2.FILE_STORAGE_WRITE)
    calibration.write("camera_matrix", shots.camera.matrix)
    calibration.release()
    command = ["model", "b.png", "--camera", "camera.yml", "--distance"]
    status, (row,), _ = recognize(capsys, *command, 2500, 3500, "--plot")
    assert (status, row["label"], row["known"]) == (0, "b", "True")
    rotation = [[float(row[f"r{i}{j}"]) for j in "123"] for i in "123"]
    np.testing.assert_allclose(rotation, shots.poses[2, :3, :3], atol=0.05)
    translation = [float(row[name]) for name in ("tx", "ty", "tz")]
    np.testing.assert_allclose(translation, shots.poses[2, :3, 3], atol=100)
    assert (tmp_path / "matches.png").exists()
    assert recognize(capsys, *command, 500, 1000)[1][0]["known"] == "False"


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--distance 1 2", "needs --camera"), ("--camera absent.yml", "absent.yml")],
)
def test_a_missing_camera_is_named(folder, capsys, options, cause):
    status, rows, errors = recognize(capsys, folder / "model", folder, *options.split())
    assert (status, rows, cause in errors) == (1, [], True)


@pytest.mark.parametrize("stray", ["jig.STEP", "jig.3mf", "jig.sldprt"])
def test_a_stray_cad_file_leaves_photos_a_catalogue(chairs, capsys, tmp_path, stray):
    save_images({"images": chairs.images[[0, 30]], "target": ["a", "b"]}, tmp_path)
    (tmp_path / stray).write_text("never read")
    with warnings.catch_warnings(action="default"):
        status, rows, errors = recognize(capsys, tmp_path, tmp_path / "b")
    assert (status, [row["label"] for row in rows]) == (0, ["b"])
    assert "its CAD files are left out" in errors


@pytest.mark.parametrize("name", ["jig.step", "jig.sldprt"])
def test_a_preview_leaves_cad_files_a_catalogue(chairs, capsys, tmp_path, name):
    Image.fromarray(chairs.images[0]).save(tmp_path / "jig.png")
    (tmp_path / name).write_text("junk")
    status, _, errors = recognize(capsys, tmp_path, tmp_path)
    assert (status, name in errors) == (1, True)


def test_an_unknown_plot_format_is_refused_before_the_work(folder, capsys, tmp_path):
    plot = tmp_path / "plot.doc"
    status, rows, errors = recognize(capsys, folder / "model", folder, "--plot", plot)
    assert (status, rows, "plot.doc" in errors) == (1, [], True)


def test_options_for_meshes_give_a_warning_with_photos(folder, capsys):
    status, _, errors = recognize(capsys, folder / "photos", folder, "--views", 2)
    assert (status, "warning: --views is for meshes" in errors) == (0, True)


def test_objects_may_be_named_after_their_mesh_files(chairs, capsys, tmp_path):
    names = ["bolt.stl", "nut.obj"]
    save_images({"images": chairs.images[[0, 30]], "target": names}, tmp_path)
    status, rows, _ = recognize(capsys, tmp_path, tmp_path / "nut.obj")
    assert (status, [row["label"] for row in rows]) == (0, ["nut.obj"])


def test_an_azimuth_that_rounds_to_a_full_turn_is_zero(chairs, capsys, tmp_path):
    data = {"images": chairs.images[:1], "target": ["a"], "viewpoints": [359.97]}
    save_images(data, tmp_path)
    _, (row,), _ = recognize(capsys, tmp_path, tmp_path / "a")
    assert row["azimuth"] == "0.0"


def test_a_file_is_no_catalogue(folder, capsys, tmp_path):
    assert main(["fit", str(folder / "second.PNG"), "-o", str(tmp_path / "m")]) == 1
    assert "second.PNG is a file, not a folder" in capsys.readouterr().err


def run_command(*arguments, **options):
    command = [sys.executable, "-m", "skviews", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, check=False, **options)


def test_names_survive_an_ascii_locale(chairs, tmp_path):
    rows = [0, 30]
    data = {"images": chairs.images[rows], "viewpoints": chairs.viewpoints[rows]}
    save_images(data | {"target": ["b", "é椅"]}, tmp_path)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run_command(
        *("recognize", ".", "é椅"),
        cwd=tmp_path,
        env=os.environ | ascii_only,
        stdout=subprocess.PIPE,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    (row,) = csv.DictReader(done.stdout.decode().splitlines())
    assert (row["file"][:2], row["label"]) == ("é椅", "é椅")


def test_a_closed_pipe_ends_the_command_quietly(folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = run_command("recognize", folder / "model", folder, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
