import base64
import json
import struct

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

RED, BLUE, BLACK = [255, 0, 0], [0, 0, 255], [0, 0, 0]
SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
COMPONENTS = {"uint8": 5121, "uint16": 5123, "float32": 5126}


class Scene:
    """One square in a glTF file, which a test then changes."""

    def __init__(self):
        self.buffer = b""
        self.tree = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.attributes = {"POSITION": self.add(SQUARE)}
        self.primitive = {"attributes": self.attributes}
        self.primitive["indices"] = self.add(np.uint16([[0], [1], [2], [0], [2], [3]]))
        self.node = {"mesh": 0}
        self.tree["meshes"] = [{"primitives": [self.primitive]}]
        self.tree |= {"nodes": [self.node], "scenes": [{"nodes": [0]}]}

    def view(self, data):
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.tree["bufferViews"].append(view)
        self.buffer += data + bytes(-len(data) % 4)
        return len(self.tree["bufferViews"]) - 1

    def add(self, values, **fields):
        count, width = values.shape
        fields |= {"bufferView": self.view(values.tobytes()), "count": count}
        fields["type"] = f"VEC{width}" if width > 1 else "SCALAR"
        fields["componentType"] = COMPONENTS[values.dtype.name]
        self.tree["accessors"].append(fields)
        return len(self.tree["accessors"]) - 1

    def material(self, **fields):
        self.primitive["material"] = 0
        self.tree["materials"] = [{"pbrMetallicRoughness": fields}]

    def texture(self, png, sampler=(), factor=(1, 1, 1, 1), **reference):
        self.attributes["TEXCOORD_0"] = self.add(SQUARE[:, :2])
        self.attributes["TEXCOORD_1"] = self.add(1 - SQUARE[:, :2])
        self.tree["images"] = [{"bufferView": self.view(png)}]
        self.tree["samplers"] = [dict(sampler)]
        self.tree["textures"] = [{"source": 0, "sampler": 0}]
        self.material(
            baseColorTexture={"index": 0, **reference}, baseColorFactor=factor
        )

    def gltf(self, **buffer):
        buffer["byteLength"] = len(self.buffer)
        return json.dumps(self.tree | {"buffers": [buffer]}).encode()

    def glb(self):
        text = self.gltf()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


@pytest.fixture
def scene():
    return Scene()


def transform(**fields):
    return {"extensions": {"KHR_texture_transform": fields}}


def test_buffers_inside_and_beside_the_file(load, scene, tmp_path):
    inline = (
        "data:application/gltf-buffer;base64," + base64.b64encode(scene.buffer).decode()
    )
    assert load("a.gltf", scene.gltf(uri=inline)).area == 1
    with pytest.raises(ValueError, match=r"a\.gltf.*a b\.bin is missing"):
        load("a.gltf", scene.gltf(uri="a%20b.bin"))
    (tmp_path / "a b.bin").write_bytes(scene.buffer)
    assert load("a.gltf", scene.gltf(uri="a%20b.bin")).area == 1
    (tmp_path / "a b.bin").write_bytes(scene.buffer[:-4])
    with pytest.raises(ValueError, match="cut short"):
        load("a.gltf", scene.gltf(uri="a%20b.bin"))


def test_a_cut_glb_is_refused(load, scene):
    with pytest.raises(ValueError, match=r"a\.glb.*cut short"):
        load("a.glb", scene.glb()[:-4])


def test_instances_within_nested_nodes(load, scene):
    shifts = scene.add(np.float32([[0, 0, 0], [2, 0, 0], [4, 0, 0]]))
    name = "EXT_mesh_gpu_instancing"
    scene.node["extensions"] = {name: {"attributes": {"TRANSLATION": shifts}}}
    scene.node["scale"] = [2, 1, 1]
    parent = {"children": [0], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]}
    scene.tree["nodes"].append(parent | {"translation": [0, 0, 7]})
    scene.tree |= {"scenes": [{"nodes": [1]}], "extensionsRequired": [name]}
    mesh = load("a.glb", scene.glb())
    assert len(mesh.faces) == 6
    assert_allclose(mesh.bounds, [[-1, 0, 7], [0, 10, 7]], atol=1e-9)


def test_a_mirrored_node_keeps_its_outside_out(load, scene):
    scene.node["scale"] = [-1, 1, 1]
    assert_allclose(load("a.glb", scene.glb()).face_normals, [[0, 0, 1]] * 2)


def test_a_cycle_of_nodes_is_refused(load, scene):
    scene.tree["nodes"] = [{"children": [0] * 1000}]
    with pytest.raises(ValueError, match="limit of 200,000 parts"):
        load("a.glb", scene.glb())


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_of_quantised_vertices(load, scene, mode, order):
    scene.attributes["POSITION"] = scene.add(
        np.uint16(SQUARE[order] * 65535), normalized=True
    )
    scene.primitive["mode"] = mode
    del scene.primitive["indices"]
    mesh = load("a.glb", scene.glb())
    assert mesh.area_faces @ mesh.face_normals[:, 2] == 1


def test_sparse_vertices_and_morph_targets(load, scene):
    indices = {"bufferView": scene.view(bytes([2])), "componentType": 5121}
    values = {"bufferView": scene.view(np.float32([3, 1, 0]).tobytes())}
    scene.tree["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": indices,
        "values": values,
    }
    scene.primitive["targets"] = [
        {"POSITION": scene.add(SQUARE * np.float32([0, 2, 0]))}
    ]
    scene.tree["meshes"][0]["weights"] = [0.5]
    assert load("a.glb", scene.glb()).extents.tolist() == [3, 2, 0]


@pytest.mark.parametrize("name", ["KHR_draco_mesh_compression", "ACME_bends"])
def test_a_required_extension_is_named(load, scene, name):
    scene.tree["extensionsRequired"] = [name]
    with pytest.raises(ValueError, match=rf"a\.glb.*{name}"):
        load("a.glb", scene.glb())


def test_factors_are_linear(load, colours, scene, tmp_path):
    scene.material(baseColorFactor=[0.578, 0.127, 0.0319, 1])
    assert colours(load("a.glb", scene.glb()), 1) == [[200, 100, 50]]
    assert_allclose(
        colours(trimesh.load_mesh(tmp_path / "a.glb"), 1), [[200, 100, 50]], atol=1
    )


@pytest.mark.parametrize(
    "orange", [np.float32([1, 0.2, 0]), np.uint8([255, 51, 0, 255])]
)
def test_vertex_colours_are_linear_and_multiply_the_factor(
    load, colours, scene, orange
):
    scene.attributes["COLOR_0"] = scene.add(np.tile(orange, (4, 1)), normalized=True)
    assert colours(load("a.glb", scene.glb()), 1) == [[255, 124, 0]]
    scene.material(baseColorFactor=[0.578, 1, 1, 1])
    assert colours(load("a.glb", scene.glb()), 1) == [[200, 124, 0]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"factor": [1, 0, 0, 1]}, [RED, RED, BLACK, BLACK]),
        ({"texCoord": 1}, [BLUE, BLUE, RED, RED]),
        (transform(offset=[0.5, 0], scale=[2, 1]), [BLUE, RED, BLUE, RED]),
        (transform(rotation=np.pi / 2, scale=[1, 0.4]), [RED] * 4),
        (
            {"sampler": {"wrapS": 33648}} | transform(scale=[2, 1]),
            [RED, BLUE, BLUE, RED],
        ),
        (
            {"sampler": {"wrapS": 33071}} | transform(scale=[2, 1]),
            [RED, BLUE, BLUE, BLUE],
        ),
    ],
    ids=["tint", "second set", "offset and scale", "rotation", "mirror", "clamp"],
)
def test_textures(load, colours, scene, red_and_blue, options, expected):
    scene.texture(red_and_blue, **options)
    assert colours(load("a.glb", scene.glb()), 4) == expected


def test_vertex_colours_multiply_a_texture(load, colours, scene, red_and_blue):
    scene.texture(red_and_blue)
    left, right = [0.578, 1, 1], [0.578, 0, 1]
    scene.attributes["COLOR_0"] = scene.add(np.float32([left, right, right, left]))
    assert colours(load("a.glb", scene.glb())) == [[200, 0, 0], BLUE]


def test_a_missing_texture_is_reported(load, scene):
    scene.texture(b"")
    scene.tree["images"] = [{"uri": "oak.png"}]
    with pytest.warns(UserWarning, match=r"a\.glb .*oak\.png is missing"):
        assert load("a.glb", scene.glb()).area == 1
