"""The scene of a glTF 2 or GLB file.

trimesh and assimp both drop instances, misread quantised vertices and pass over a
required extension that they do not know. assimp-py gives no embedded textures.
"""

from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from trimesh.util import triangle_fans_to_faces, triangle_strips_to_faces

from skviews._io.mesh_formats.gltf_colours import TEXTURE_FORMATS, Materials
from skviews._io.mesh_formats.gltf_data import Document, Json
from skviews._io.mesh_formats.parts import Part, check_part_count, moved

_INSTANCING = "EXT_mesh_gpu_instancing"
#: How the names start of the extensions that are read, or that change no shape.
_KNOWN_EXTENSIONS = (
    *TEXTURE_FORMATS,
    _INSTANCING,
    "KHR_lights_",
    "KHR_materials_",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_gltf(file: Path) -> list[Part]:
    """Give a part for each primitive, wherever the scene shows it."""
    document = Document(file)
    for name in document.tree.get("extensionsRequired", []):
        if not name.startswith(_KNOWN_EXTENSIONS):
            raise ValueError(
                f"it requires the extension {name}. Export it without that, and with "
                "no Draco, meshopt or KTX compression."
            )
    materials = Materials(document)

    @cache
    def mesh_parts(index: int) -> list[Part]:
        mesh = document.tree["meshes"][index]
        return [
            materials.apply(_shape(document, each, mesh.get("weights", [])), each)
            for each in mesh["primitives"]
            if each.get("mode", _TRIANGLES) >= _TRIANGLES
        ]

    parts: list[Part] = []
    for node, matrix in _placed_nodes(document.tree):
        if "mesh" in node:
            own, placements = mesh_parts(node["mesh"]), _instances(document, node)
            check_part_count(len(parts) + len(own) * len(placements))
            for placement in matrix @ placements:
                parts += moved(own, placement)
    return parts


def _placed_nodes(tree: Json) -> Iterator[tuple[Json, NDArray]]:
    """Yield each node of the scene, with its matrix to the scene's frame."""
    nodes = tree.get("nodes", [])
    if tree.get("scenes"):
        roots = tree["scenes"][tree.get("scene", 0)].get("nodes", [])
    else:
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [index for index in range(len(nodes)) if index not in children]
    pending, n_placed = deque((index, np.eye(4)) for index in roots), 0
    while pending:
        index, parent = pending.popleft()
        node, n_placed = nodes[index], n_placed + 1
        check_part_count(n_placed + len(pending))  # A cycle ends here too.
        if "matrix" in node:
            matrix = parent @ np.reshape(node["matrix"], (4, 4)).T
        else:
            matrix = parent @ _matrices(node)[0]
        yield node, matrix
        pending += [(child, matrix) for child in node.get("children", [])]


def _instances(document: Document, node: Json) -> NDArray:
    """Give the ``(n, 4, 4)`` places of a node's mesh within the node."""
    named = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
    return _matrices({key.lower(): document.array(i) for key, i in named.items()})


def _matrices(fields: Json) -> NDArray:
    """Compose translations, rotations and scales, one of each or many."""
    keys = [key for key in ("translation", "rotation", "scale") if key in fields]
    count = max((len(np.atleast_2d(fields[key])) for key in keys), default=1)
    check_part_count(count)
    matrices = np.tile(np.eye(4), (count, 1, 1))
    if "rotation" in fields:
        matrices[:, :3, :3] = Rotation.from_quat(fields["rotation"]).as_matrix()
    matrices[:, :3, :3] *= np.reshape(fields.get("scale", [1, 1, 1]), (-1, 1, 3))
    matrices[:, :3, 3] = fields.get("translation", 0)
    return matrices


def _shape(document: Document, primitive: Json, weights: list[float]) -> Part:
    """Give a primitive's triangles, with its morph targets at their `weights`."""
    vertices = document.array(primitive["attributes"]["POSITION"]).astype(float)
    is_compressed = "KHR_draco_mesh_compression" in primitive.get("extensions", {})
    if is_compressed and not vertices.any():  # It may hold a plain copy as well.
        raise ValueError("it is compressed with Draco; export it without.")
    for weight, target in zip(weights, primitive.get("targets", []), strict=False):
        if "POSITION" in target:
            vertices += weight * document.array(target["POSITION"])
    corners: NDArray = np.arange(len(vertices))
    if "indices" in primitive:
        corners = document.array(primitive["indices"])[:, 0].astype(int)
    mode = primitive.get("mode", _TRIANGLES)
    if mode == _STRIP:
        corners = triangle_strips_to_faces([corners])
    elif mode == _FAN:
        corners = triangle_fans_to_faces([corners])
    return Part(vertices, np.reshape(corners, (-1, 3)))
