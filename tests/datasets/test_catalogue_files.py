"""Which files of a catalogue belong to which object. None of them is decoded."""

from pathlib import Path

import pytest

from skviews.datasets._catalogue_files import (
    list_additions,
    list_catalogue,
    list_mesh_files,
)


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(names, **texts):
        for name, text in (dict.fromkeys(names.split(), "") | texts).items():
            Path("c", name).parent.mkdir(parents=True, exist_ok=True)
            Path("c", name).write_text(text)
        return Path("c")

    return make


def objects(files):
    found = {name: [file.name] for name, file in files.meshes.items()}
    for file, name in zip(*(files.photos or ([], []))[:2], strict=True):
        found.setdefault(name, []).append(file.name)
    return found


def test_a_folder_names_its_mesh_and_photos(make):
    root = make("a/v2.stl b/1.jpg c/c.step c/c.sldprt c/1.jpg")
    expected = {"a": ["v2.stl"], "b": ["1.jpg"], "c": ["c.step", "1.jpg"]}
    assert objects(list_catalogue(root)) == expected
    assert list(list_mesh_files(root)) == ["a", "c"]


@pytest.mark.parametrize(
    ("mesh", "text"),
    [
        ("a/m.mtl", "map_Kd -s 1 1 1 C:\\art\\Skin 1.PNG\r\n"),
        ("a/m.gltf", '{"images": [{"uri": "skin%201.png"}]}'),
        ("a/m.ply", "ply\ncomment TextureFile skin 1.png\n"),
    ],
)
def test_a_texture_is_no_photo(make, mesh, text):
    others = "a/n.png b/1.png" + (" a/m.obj" if mesh.endswith("mtl") else "")
    root = make(others, **{mesh: text, "a/skin 1.png": ""})
    assert [f.name for f in list_catalogue(root).photos.files] == ["n.png", "1.png"]


def test_beside_mesh_files_only_folders_of_their_names_hold_photos(make):
    root = make(
        "a.obj a.png a/wood.jpg b.stl b/wood.jpg", **{"a.mtl": "map_Kd a/wood.jpg"}
    )
    assert objects(list_catalogue(root)) == {"a": ["a.obj"], "b": ["b.stl", "wood.jpg"]}
    with pytest.warns(UserWarning, match=r"1\.png, are left out"):
        assert list_catalogue(make("renders/1.png")).names == {"a", "b"}


@pytest.mark.parametrize(
    ("names", "cause"), [("a/x.stl a/y.stl", "x.stl and y.stl"), ("a/x.f3d", "x.f3d")]
)
def test_an_unusable_mesh_is_an_error_unless_there_are_photos(make, names, cause):
    with pytest.raises(ValueError, match=cause):
        list_catalogue(make(f"{names} b/1.png"))
    with pytest.warns(UserWarning, match=cause):
        assert list_catalogue(make("a/1.png")).meshes == {}


def test_a_folder_with_nothing_to_learn_is_named(make):
    with pytest.warns(UserWarning, match="b, hold neither"):
        list_catalogue(make("a/1.png b/notes.txt"))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("1.png masks/1.png", {"c": ["1.png"]}),
        ("1.png c.stl", {"c": ["c.stl", "1.png"]}),
        ("a.png a.stl", {"a": ["a.stl"]}),
        ("a__0.png", {"a": ["a__0.png"]}),
        ("a/1.png", {"a": ["1.png"]}),
    ],
)
def test_one_objects_folder_may_be_added(make, names, expected):
    assert objects(list_additions(make(names))) == expected
