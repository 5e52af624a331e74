"""The forms of input that `render_views` takes, and where its output goes."""

import numpy as np
import pytest
import trimesh
from joblib import parallel_config
from trimesh.creation import box, cone

from skviews.datasets import render_views, view_sphere
from skviews.datasets._rendering import software

MESHES = {"slab": box([1, 2, 3]), "cone": cone(1, 2)}
VIEWS = view_sphere(3)
POSED = {"viewpoints": None, "poses": np.eye(4)}


def render(meshes=MESHES, viewpoints=VIEWS, **options):
    defaults = {"size": 16, "renderer": "software"}
    return render_views(meshes, viewpoints, **defaults | options)


def test_labels_come_object_by_object():
    data = render(roll=[1, 2, 3], masks=False)
    assert list(data) == ["images", "poses", "target", "viewpoints", "roll", "camera"]
    assert data.target.tolist() == ["slab"] * 3 + ["cone"] * 3
    assert data.roll.tolist() == [1, 2, 3, 1, 2, 3]
    np.testing.assert_array_equal(data.viewpoints, [*VIEWS, *VIEWS])
    assert render([box(), box()], [10]).target.tolist() == ["mesh0", "mesh1"]


@pytest.mark.parametrize(
    ("viewpoints", "rows"),
    [
        (np.stack([VIEWS[:2], VIEWS[1:]]), [0, 1, 4, 5]),
        ([VIEWS[2:], VIEWS], [2, 3, 4, 5]),
        ({"cone": VIEWS[:1], "slab": VIEWS}, [0, 1, 2, 3]),
    ],
)
def test_each_mesh_may_have_its_own_viewpoints_and_rolls(viewpoints, rows):
    rolls = 20 * np.arange(6)
    every, some = render(roll=rolls), render(MESHES, viewpoints, roll=rolls[rows])
    for field in every.keys() - {"camera"}:
        np.testing.assert_array_equal(some[field], every[field][rows])


def test_the_work_travels_to_other_processes():
    with parallel_config(backend="loky"):
        there = render(n_jobs=2, landmarks=4)
    np.testing.assert_equal(dict(there), dict(render(landmarks=4)))


def test_progress(capsys):
    render()
    assert not capsys.readouterr().err
    render(progress=True)
    assert "Rendering" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"meshes": "cad/"}, "call load_meshes"),
        ({"meshes": {}}, "meshes is empty"),
        ({"meshes": {"a": trimesh.Trimesh()}}, "'a' holds no triangles"),
        ({"meshes": {"a": trimesh.Scene()}}, "'a' is a Scene"),
        ({"meshes": trimesh.Trimesh(np.eye(3), [[0, 1, 3]], process=False)}, "missing"),
        ({"viewpoints": []}, "viewpoints is empty"),
        ({"viewpoints": [[0, np.nan]]}, "NaN"),
        ({"viewpoints": [VIEWS] * 3}, "3 sets for 2 meshes"),
        ({"viewpoints": {"slab": VIEWS}}, "no entry for the mesh 'cone'"),
        ({"viewpoints": np.zeros(10**4), "size": 4096}, "memmap="),
        ({"roll": [1, 2]}, "roll has 2 angles"),
        ({"roll": np.inf}, "roll contains"),
        ({"size": 10**5}, "'size'"),
        ({"renderer": "blender"}, "'renderer'"),
        ({"distance": 0.5}, "'distance'"),
        ({"field_of_view": 180}, "'field_of_view'"),
        ({"light": (1, 2, 3)}, "light must be"),
        ({"color": (255, 0, 0)}, "color must be"),
        ({"background": "plaid"}, "background must be"),
        ({"landmarks": 0}, "'landmarks'"),
        ({"size": (8, 8, 3)}, "size must be"),
        ({"size": (8, 0)}, "size must be"),
        ({"size": (8, 8.5)}, "size must be"),
        ({"viewpoints": None}, "either viewpoints or poses"),
        ({"poses": np.eye(4)}, "either viewpoints or poses"),
        (POSED | {"roll": 5}, "go with viewpoints"),
        (POSED | {"distance": 5}, "go with viewpoints"),
        (POSED | {"poses": np.diag([2, 2, 2, 1])}, "not rigid"),
        (POSED | {"poses": np.empty((0, 4, 4))}, "poses is empty"),
        (POSED | {"poses": {"slab": np.eye(4)}}, "no entry for the mesh 'cone'"),
        ({"camera": np.eye(4)}, "3 x 3"),
        ({"camera": np.eye(3), "field_of_view": 40}, "either camera or field_of_view"),
        ({"camera": [[500, 0, 320], [0, 500, 240], [0, 0, 1]]}, "principal point"),
    ],
)
def test_bad_input_is_named(bad, message):
    with pytest.raises(ValueError, match=message):
        render(**bad)


def test_streaming_gives_the_same_views_from_files(tmp_path):
    options = {"color": "red", "landmarks": 3, "depth": True}
    data = render(memmap=tmp_path / "views.npy", **options)
    np.testing.assert_equal(dict(data), dict(render(**options)))
    files = [data.images.filename, data.depth.filename, data.masks.filename]
    assert files == [tmp_path / f"views{end}.npy" for end in ("", "_depth", "_masks")]
    assert sorted(tmp_path.iterdir()) == files


@pytest.mark.parametrize("name", ["views.npy", "views_masks.npy"])
def test_streaming_overwrites_nothing(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(FileExistsError, match=name):
        render(memmap=tmp_path / "views.npy")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_interrupted_stream_leaves_no_file(tmp_path, monkeypatch, error):
    draw = software.draw

    def draw_until_something_is_written(*arguments):
        if any(file.stat().st_size for file in tmp_path.rglob("*.npy")):
            raise error
        return draw(*arguments)

    monkeypatch.setattr(software, "draw", draw_until_something_is_written)
    with pytest.raises(error):
        render(memmap=tmp_path / "views.npy", n_jobs=1)
    assert not list(tmp_path.iterdir())
