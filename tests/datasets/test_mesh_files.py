import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.creation import box
from trimesh.transformations import translation_matrix
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from skviews.datasets import load_meshes, make_chair_meshes, render_views

FORMATS = ["obj", "stl", "ply", "glb", "off"]
CORNERS = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\n"
FACES = "f 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n"
TETRAHEDRON = CORNERS + FACES


def picture(meshes, viewpoint=(30, 20), **options):
    return render_views(meshes, [viewpoint], 64, "software", **options).images[0]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_format_unit_origin_up_and_winding_leave_the_picture_alone(
    tmp_path, kind, unit
):
    (chair,) = make_chair_meshes(1).values()
    x, y, z = chair.vertices.T
    faces = chair.faces.copy()
    faces[::2] = faces[::2, ::-1]
    exported = trimesh.Trimesh(unit * np.c_[x + 7, -z, y - 3], faces, process=False)
    exported.export(tmp_path / f"Chaise é.{kind.upper()}", file_type=kind)
    meshes = load_meshes(tmp_path, up="z")
    assert list(meshes) == ["Chaise é"]
    assert abs(picture(meshes) - picture(chair).astype(int)).mean() < 0.05


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_up_turns_that_axis_to_y_without_mirroring(tmp_path, up):
    offset = np.eye(3)["xyz".index(up[-1])] * (-5 if "-" in up else 5)
    box().apply_translation(offset).export(tmp_path / "box.ply")
    mesh = load_meshes(tmp_path / "box.ply", up=up)["box"]
    np.testing.assert_allclose(mesh.bounds.mean(axis=0), [0, 5, 0])
    assert mesh.volume == pytest.approx(1)


@pytest.mark.parametrize(
    "content",
    [
        (TETRAHEDRON + "v 99 99 99\nv 50 0 0\nl 5 6\np 5\n").encode(),
        ("mtllib gone.mtl\nusemtl oak\n" + TETRAHEDRON).encode(),
        ("# café à Noël\no pièce\n" + TETRAHEDRON).encode("latin-1"),
        TETRAHEDRON.encode("utf-8-sig"),
        TETRAHEDRON.replace(" ", "\t").replace("\n", "\r\n  ").encode(),
    ],
    ids=["strays", "no materials", "latin-1", "byte order mark", "tabs and indents"],
)
def test_untidy_obj_files(tmp_path, content):
    (tmp_path / "a.obj").write_bytes(content)
    mesh = load_meshes(tmp_path)["a"]
    assert (len(mesh.faces), mesh.extents.tolist()) == (4, [1, 2, 3])


def test_parts_keep_their_places_and_colours_and_lose_lines_and_points(tmp_path):
    plain, textured, painted = box(), box(), box()
    plain.visual = TextureVisuals(
        material=PBRMaterial(baseColorFactor=[255, 0, 0, 255])
    )
    lime = Image.new("RGB", (4, 4), "lime")
    textured.visual = TextureVisuals(uv=np.full((8, 2), 0.5), image=lime)
    painted.visual.vertex_colors = [0, 0, 255, 255]
    scene = trimesh.Scene([trimesh.PointCloud([[50, 0, 0], [0, 9, 0]])])
    scene.add_geometry(trimesh.load_path(np.array([[[0, 0, 0], [30.0, 30, 30]]])))
    for x, part in enumerate([plain, textured, painted]):
        scene.add_geometry(part, transform=translation_matrix([2 * x, 0, 0]))
    scene.export(tmp_path / "row.glb")
    meshes = load_meshes(tmp_path)
    assert meshes["row"].extents.tolist() == [5, 1, 1]
    centres = picture(meshes, (0, 0), color="mesh")[32, [9, 32, 55]]
    np.testing.assert_array_equal(centres > 0, np.eye(3))


def test_a_folder_is_read_in_order_and_without_its_strays(tmp_path):
    for name in ["b.obj", "a.obj"]:
        (tmp_path / name).write_text(TETRAHEDRON)
    for name in ["._a.obj", ".DS_Store", "notes.txt", "~$c.SLDPRT"]:
        (tmp_path / name).write_text("junk")
    (tmp_path / "old.obj").mkdir()
    assert list(load_meshes(str(tmp_path))) == ["a", "b"]


@pytest.mark.parametrize("name", ["cap.SLDPRT", "cap.igs", "cap.f3d", "cap.prt.3"])
def test_a_cad_file_that_needs_exporting_is_named(tmp_path, name):
    (tmp_path / "a.obj").write_text(TETRAHEDRON)
    (tmp_path / name).touch()
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(ValueError, match=f"{name}.*Export each as STEP"):
            load_meshes(path)


@pytest.mark.parametrize(
    "others", [["a.step"], ["A.3MF"], ["A.sldprt"], ["a.3mf", "a.STEP", "a.stp"]]
)
def test_a_mesh_is_read_before_its_namesakes_which_are_reported(tmp_path, others):
    box().export(tmp_path / "a.stl")
    for name in others:
        (tmp_path / name).touch()
    message = rf"{len(others)} file\(s\), such as .*[aA]\.\w+, are passed over"
    with pytest.warns(UserWarning, match=message) as caught:
        assert list(load_meshes(tmp_path)) == ["a"]
    assert [each.filename for each in caught] == [__file__]


def test_meshes_in_subfolders_are_reported(tmp_path):
    (tmp_path / "nuts").mkdir()
    (tmp_path / "nuts/m4.obj").write_text(TETRAHEDRON)
    with pytest.raises(ValueError, match=r"Subfolders are not read.*m4\.obj"):
        load_meshes(tmp_path)
    (tmp_path / "a.obj").write_text(TETRAHEDRON)
    with pytest.warns(UserWarning, match=r"m4\.obj, are left out") as caught:
        assert list(load_meshes(tmp_path)) == ["a"]
    assert caught[0].filename == __file__


@pytest.mark.parametrize("kind", [*FORMATS, "gltf", "3mf"])
@pytest.mark.parametrize(
    "content", [b"", np.random.default_rng(0).bytes(999), b"a b\n"]
)
def test_empty_and_junk_files_are_named(tmp_path, kind, content):
    (tmp_path / f"bad.{kind}").write_bytes(content)
    with pytest.raises(ValueError, match=rf"bad\.{kind}"):
        load_meshes(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TETRAHEDRON.replace("v 1", "v nan"), "NaN or infinite"),
        (TETRAHEDRON.replace("v 1", "v inf"), "NaN or infinite"),
        (CORNERS, "no triangles"),
        (CORNERS + "f 1 2 9\n", "missing vertices"),
        ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "no surface"),
    ],
)
def test_unsound_meshes_are_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.obj").write_text(content)
    with pytest.raises(ValueError, match=rf"bad\.obj .*{cause}"):
        load_meshes(tmp_path)


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        load_meshes(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="no mesh file"):
        load_meshes(tmp_path)
    with (tmp_path / "a.stl").open("wb") as sparse:
        sparse.truncate(2**30 + 1)
    with pytest.raises(ValueError, match=r"a\.stl is over the limit"):
        load_meshes(tmp_path)
    (tmp_path / "a.obj").write_text(TETRAHEDRON)
    with pytest.raises(ValueError, match="both be named 'a'"):
        load_meshes(tmp_path)


def test_a_million_faces_leave_no_cracks(tmp_path):
    n = 710
    x, y = np.mgrid[: n + 1, : n + 1].reshape(2, -1)
    corners = np.flatnonzero((x < n) & (y < n))[:, None]
    faces = np.vstack([corners + step for step in ([0, 1, n + 1], [1, n + 2, n + 1])])
    trimesh.Trimesh(np.c_[x, y, 0 * x], faces, process=False).export(tmp_path / "a.ply")
    square = trimesh.Trimesh(
        [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]], [[0, 1, 2], [1, 3, 2]]
    )
    assert len(faces) > 10**6
    np.testing.assert_array_equal(picture(load_meshes(tmp_path)), picture(square))


def test_the_real_chairs(real_data):
    meshes = load_meshes(real_data("chairs"))
    assert list(meshes) == [f"chair{number:02d}" for number in range(1, 26)]
