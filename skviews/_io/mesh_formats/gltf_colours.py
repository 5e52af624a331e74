"""The base colour of a glTF primitive: its factor, vertex colours and texture."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from trimesh.visual.material import SimpleMaterial

from skviews._io.mesh_colours import to_srgb, to_unit_range
from skviews._io.mesh_formats.gltf_data import Document, Json
from skviews._io.mesh_formats.parts import Part, rows_at
from skviews._io.mesh_formats.textures import read_texture

#: The extensions that give a texture in another format that Pillow reads.
TEXTURE_FORMATS = ("EXT_texture_webp", "EXT_texture_avif")
_WRAPS = {33071: "edge", 33648: "symmetric"}


class Materials:
    """The materials of a document. Each texture is decoded once, when it is used."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._textures: dict[int, SimpleMaterial | None] = {}

    def apply(self, part: Part, primitive: Json) -> Part:
        """Give `part` with the colours of the primitive that it comes from."""
        attributes = primitive["attributes"]
        if "material" not in primitive and "COLOR_0" not in attributes:
            return part
        linear, reference = self._base_colour(primitive)
        if "COLOR_0" in attributes:
            colours = to_unit_range(self.document.array(attributes["COLOR_0"]))
            linear = linear * rows_at(colours[:, :3], part.faces, "colours")
        if reference is None:
            return part._replace(colours=to_srgb(linear))
        texture = self._texture(reference["index"])
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        uv_set = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
        if texture is None or uv_set not in attributes:
            return part._replace(colours=to_srgb(linear) if linear.min() < 1 else None)
        uv = _transformed(self.document.array(attributes[uv_set]), transform)
        uv = rows_at(uv, part.faces, "texture coordinates")
        return part._replace(colours=to_srgb(linear), texture=texture, uv=uv)

    def _base_colour(self, primitive: Json) -> tuple[NDArray, Json | None]:
        """Give the linear factor, and the reference to a texture."""
        material: Json = {}
        if "material" in primitive:
            material = self.document.tree["materials"][primitive["material"]]
        fields, prefix = material.get("pbrMetallicRoughness", {}), "baseColor"
        extensions = material.get("extensions", {})
        if older := extensions.get("KHR_materials_pbrSpecularGlossiness"):
            fields, prefix = older, "diffuse"
        factor = np.array(fields.get(f"{prefix}Factor", [1, 1, 1])[:3], float)
        return factor, fields.get(f"{prefix}Texture")

    def _texture(self, index: int) -> SimpleMaterial | None:
        if index not in self._textures:
            tree = self.document.tree
            texture = tree["textures"][index]
            choices = [texture, *texture.get("extensions", {}).values()]
            source = next(choice["source"] for choice in choices if "source" in choice)
            image = tree["images"][source]
            sampler = (
                tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
            )
            u, v = (
                _WRAPS.get(sampler.get(key, 0), "wrap") for key in ("wrapS", "wrapT")
            )
            name = image.get("uri", f"number {source}")[:80]
            fetch = partial(self.document.fetch, image)
            self._textures[index] = read_texture(
                fetch, self.document.file, name, (u, v)
            )
        return self._textures[index]


def _transformed(uv: NDArray, transform: Json) -> NDArray:
    """Apply KHR_texture_transform, and turn glTF's downward v upwards."""
    angle = transform.get("rotation", 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    uv = uv * transform.get("scale", [1.0, 1.0]) @ turn + transform.get("offset", 0)
    return uv * [1, -1] + [0, 1]
