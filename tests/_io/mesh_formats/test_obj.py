import numpy as np
import pytest
import trimesh
from PIL import Image

from skviews.datasets import render_views
from skviews.datasets._rendering.materials import has_own_colours

RED, BLUE = [255, 0, 0], [0, 0, 255]
CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
FACE = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf -4/-4 -3/-3 -2/-2 -1/-1\n"
SQUARE = f"mtllib my parts.mtl\n{CORNERS}usemtl oak\n{FACE}"


@pytest.fixture
def square(tmp_path, load, red_and_blue):
    (tmp_path / "cad").mkdir()
    for name in ["cad/t.png", "cad/maps/an oak.png", "shared/t2.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(red_and_blue)

    def square(material, text=SQUARE):
        (tmp_path / "cad/my parts.mtl").write_text(f"newmtl oak\n{material}\n")
        return load("cad/a.obj", text)

    return square


def test_relative_indices_count_back_from_their_face(load):
    second = "v 4 0 0\nv 6 0 0\nv 6 2 0\nf -3 -2 \\\n-1\n"
    mesh = load("a.obj", f"o a\n{CORNERS}f -4 -3 -2 -1\no b\n{second}")
    assert (mesh.area, mesh.extents.tolist()) == (3, [6, 2, 0])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_comment_that_ends_in_a_backslash_hides_no_vertex(load, end):
    text = f"# From C:\\Job\\\n{CORNERS}v 9 9 9\nf 1 2 3 4 # top"
    assert load("a.obj", text.replace("\n", end)).area == 1


def test_corners_of_every_form_in_one_file(square, colours):
    def quad(x, form):
        corners = f"v {x} 0 0\nv {x + 1} 0 0\nv {x + 1} 1 0\nv {x} 1 0\n"
        return corners + "f " + "\t".join(f"{i}{form}" for i in range(-4, 0)) + " \n"

    forms = ["/2", "//2", "/-1/1", ""]
    text = "mtllib my parts.mtl\nusemtl oak\nvt 0.2 0\nvt 0.7 0\nvn 0 0 1\nvn 0 0 1\n"
    mesh = square("map_Kd t.png", text + "".join(map(quad, range(4), forms)))
    assert colours(mesh, 4) == [BLUE, RED, BLUE, RED]


@pytest.mark.parametrize(
    "end", ["f 1 2", "f", "f 1/1 2/2 3", "f 1//1 2//1 3//", "v 1 2"]
)
def test_an_unfinished_last_line_is_refused(load, end):
    with pytest.raises(ValueError, match=r"a\.obj.*cut short"):
        load("a.obj", CORNERS + FACE + end)


def test_nurbs_are_not_dropped(load):
    with pytest.raises(ValueError, match="NURBS"):
        load("a.obj", CORNERS + FACE + "surf 0 1 0 1 1 2 3 4\n")


@pytest.mark.parametrize(
    ("texture", "expected"),
    [
        (r"maps\an oak.png", [RED, RED, BLUE, BLUE]),
        (r"C:\Job\MAPS\An Oak.PNG", [RED, RED, BLUE, BLUE]),
        ("../shared/t2.png", [RED, RED, BLUE, BLUE]),
        ("-bm 0.5 -s 2 1 t.png", [RED, BLUE, RED, BLUE]),
        ("-o 0.5 0 0 -blendu on t.png", [BLUE, BLUE, RED, RED]),
        ("-clamp on -s 2 2 2 t.png", [RED, BLUE, BLUE, BLUE]),
    ],
)
def test_texture_paths_and_options(square, colours, texture, expected):
    assert colours(square(f"Kd 0.8 0.8 0.8\n\tmap_Kd {texture}"), 4) == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_names_with_accents(load, colours, tmp_path, red_and_blue, encoding):
    (tmp_path / "chêne.png").write_bytes(red_and_blue)
    (tmp_path / "my parts.mtl").write_text("newmtl Grün\nmap_Kd chêne.png", encoding)
    mesh = load("a.obj", SQUARE.replace("oak", "Grün").encode(encoding))
    assert colours(mesh) == [RED, BLUE]


def test_16_bit_texture(square, colours, tmp_path):
    Image.fromarray(np.uint16([[50 * 257, 200 * 257]])).save(tmp_path / "cad/t.png")
    assert colours(square("map_Kd t.png")) == [[50] * 3, [200] * 3]


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.png", "missing"), ("a.obj", "damaged")]
)
def test_a_texture_that_cannot_be_read_is_reported(square, name, cause):
    with pytest.warns(UserWarning, match=rf"a\.obj .*texture {name}.*{cause}"):
        assert not has_own_colours(square(f"Kd 1 1 1\nmap_Kd {name}"))


def test_materials_of_different_kinds_in_one_file(square, colours):
    right = "v 1 0 0\nv 2 0 0\nv 2 1 0\nv 1 1 0\nusemtl ink\nf 5 6 7 8\n"
    mesh = square("map_Kd t.png\nnewmtl ink\nKd 0.2 0.4 0.6", SQUARE + right)
    for each in (mesh, mesh.copy()):
        assert colours(each, 4) == [RED, BLUE, [51, 102, 153], [51, 102, 153]]


@pytest.mark.parametrize("red", ["1 0 0", "255 0 0"])
def test_vertex_colours_beside_texture_coordinates(load, colours, red):
    mesh = load("a.obj", CORNERS.replace("\n", f" {red}\n") + FACE)
    assert colours(mesh) == [RED, RED]


@pytest.mark.parametrize(
    ("material", "is_own"),
    [
        ("Kd 0.5", True),
        ("map_Kd t.png", True),
        ("Ns 9", False),
        ("Kd .4 .4 .4", False),
        ("Kd 0.627451 0.627451 0.627451", False),
        ("Kd 0.615686 0.811765 0.929412", False),
    ],
)
def test_own_colours_are_told_from_placeholders(square, material, is_own):
    assert has_own_colours(square(material)) == is_own


def test_threads_share_a_texture_that_trimesh_has_not_decoded(square, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(900, 900, 3), dtype=np.uint8)
    Image.fromarray(noise).save(tmp_path / "cad/t.png", compress_level=1)
    square("map_Kd t.png")
    for _ in range(3):
        mesh = trimesh.load(tmp_path / "cad/a.obj")
        views = render_views([mesh] * 6, [0], 16, "software", color="mesh", n_jobs=2)
        assert (views.images == views.images[0]).all()
