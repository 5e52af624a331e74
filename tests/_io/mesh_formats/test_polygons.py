"""What OBJ, OFF and PLY share: faces of any shape, in a file that may be cut short."""

import struct

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

RED, BLUE = [255, 0, 0], [0, 0, 255]
DART = [(0, 0), (2, 1), (4, 0), (2, 3)]
COMB = [(0, 0), (2, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1)]
COMB += [(1, 1), (1, 3), (0, 3)]
KEYHOLE = [
    (0, 0),
    (3, 0),
    (3, 3),
    (0, 3),
    (0, 0),
    (1, 1),
    (1, 2),
    (2, 2),
    (2, 1),
    (1, 1),
]
STRIP = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (2, 0, 0)]
QUAD_AND_TRIANGLE = [[0, 1, 2, 3], [1, 4, 2]]


def lines(rows, start=""):
    return "".join(f"{start}{' '.join(map(str, row))}\n" for row in rows)


def obj(vertices, faces):
    return (lines(vertices, "v ") + lines([np.add(f, 1) for f in faces], "f ")).encode()


def off(vertices, faces, colours=None):
    tails = colours or [[]] * len(faces)
    rows = [[len(f), *f, *tail] for f, tail in zip(faces, tails, strict=True)]
    return (
        f"OFF\n{len(vertices)} {len(faces)} 0\n{lines(vertices)}{lines(rows)}".encode()
    )


def ply(encoding, order=None):
    def write(vertices, faces, colours=None):
        header = f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\n"
        header += lines("xyz", "property double ") + f"element face {len(faces)}\n"
        header += "property list uchar int vertex_indices\n"
        header += lines(
            [["red"], ["green"], ["blue"]] * bool(colours), "property uchar "
        )
        tails = colours or [[]] * len(faces)
        rows = [("3d", vertex) for vertex in vertices] + [
            (f"B{len(face)}i{len(tail)}B", [len(face), *face, *tail])
            for face, tail in zip(faces, tails, strict=True)
        ]
        body = [
            struct.pack(order + layout, *row) if order else lines([row]).encode()
            for layout, row in rows
        ]
        return f"{header}end_header\n".encode() + b"".join(body)

    return write


WRITERS = {
    "a.off": off,
    "text.ply": ply("ascii"),
    "little.ply": ply("binary_little_endian", "<"),
    "big.ply": ply("binary_big_endian", ">"),
    "a.obj": obj,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("outline", "area"), [(DART, 4), (COMB, 11), (KEYHOLE, 8)])
def test_concave_faces_keep_their_area_and_winding(load, name, outline, area):
    for start in range(len(outline)):
        turn = Rotation.random(random_state=start)
        vertices = turn.apply([(x, y, 0) for x, y in outline]) + 1e6
        face = np.roll(range(len(outline)), start).tolist()
        mesh = load(name, WRITERS[name](vertices, [face]))
        assert mesh.area == pytest.approx(area)
        facing = mesh.area_faces @ mesh.face_normals @ turn.apply([0, 0, 1])
        assert facing == pytest.approx(area)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("step", [1, -1])
def test_mixed_triangles_and_quads(load, name, step):
    mesh = load(name, WRITERS[name](STRIP, QUAD_AND_TRIANGLE[::step]))
    assert (mesh.area, len(mesh.vertices)) == (1.5, 5)


@pytest.mark.parametrize("name", list(WRITERS)[:-1])
def test_colours_of_polygons(load, colours, name):
    mesh = load(name, WRITERS[name](STRIP, QUAD_AND_TRIANGLE, [RED, BLUE]))
    assert colours(mesh) == [RED, BLUE]


@pytest.mark.parametrize("name", list(WRITERS)[:-1])
def test_a_file_with_counts_is_refused_wherever_it_is_cut(load, name):
    whole = WRITERS[name](STRIP, QUAD_AND_TRIANGLE).rstrip(b"\n")
    for length in range(len(whole)):
        with pytest.raises(ValueError, match=f"{name}.*(cut short|start with OFF)"):
            load(name, whole[:length])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("index", [5, -9])
def test_a_face_needs_its_vertices(load, name, index):
    with pytest.raises(ValueError, match="missing vertices"):
        load(name, WRITERS[name](STRIP, [[0, 1, index]]))


def test_off_with_vertex_colours_and_counts_on_the_first_line(load, colours):
    vertices = lines([(*vertex, 200, 100, 50, 255) for vertex in STRIP])
    mesh = load("a.off", f"COFF5 1 0\n# note\n{vertices}4 0 1 2 3 # top\n")
    assert colours(mesh, 1) == [[200, 100, 50]]


def test_ply_with_a_texture(load, colours, tmp_path, red_and_blue):
    (tmp_path / "t.png").write_bytes(red_and_blue)
    content = WRITERS["text.ply"](STRIP, [[0, 1, 2, 3]]).decode()
    extra = "property list uchar float texcoord\ncomment TextureFile t.png\nend_header"
    content = content.replace("end_header", extra) + "8 1 0 0 0 0 1 1 1\n"
    assert colours(load("a.ply", content)) == [BLUE, RED]
