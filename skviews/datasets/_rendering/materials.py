"""A mesh's own colours, as one colour a face, which is all that the renderers draw."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from skviews._io.mesh_colours import UNCOLOURED, to_linear, to_srgb, to_unit_range
from skviews._io.picture_files import to_8_bits
from skviews.datasets._rendering.surface import Surface

#: Faces are not split further once there are this many.
ENOUGH_FACES = 500_000
#: What programs write for a mesh that nobody has coloured.
PLACEHOLDERS = [
    (102, 102, 102),  # trimesh
    (100, 100, 100),  # trimesh, as a texture
    (202, 209, 238),  # SolidWorks
    (160, 160, 160),  # Fusion
    (157, 207, 237),  # Onshape
]

_LINEAR_LEVELS = to_linear(np.arange(256) / 255)
# Pillow decodes a texture when it is first used, which two threads cannot do at once.
_DECODING_LOCK = threading.Lock()


class _Texture(NamedTuple):
    """A material as a picture, which has one pixel if the material is plain."""

    texels: NDArray  #: ``(h, w, 3)`` uint8, in sRGB
    tint: NDArray  #: ``(3,)`` in linear light
    wrap: tuple[str, str]  #: for u and v, as modes of `numpy.pad`


def has_own_colours(mesh: Trimesh) -> bool:
    """Tell whether a mesh has colours other than a loader's placeholder."""
    visual = mesh.visual
    if isinstance(visual, TextureVisuals):
        textures = _textures(visual)
        if "color" in visual.vertex_attributes or any(
            t.tint.min() < 1 for t in textures
        ):
            return True
        colours = [texture.texels for texture in textures]
    elif isinstance(visual, ColorVisuals) and visual.kind is not None:
        colours = [getattr(visual, f"{visual.kind}_colors")[:, :3]]
    else:
        return False
    return not all(any((rgb == each).all() for each in PLACEHOLDERS) for rgb in colours)


def own_colours(
    mesh: Trimesh, surface: Surface, detail: float
) -> tuple[Surface, NDArray]:
    """Give a surface and its ``(f, 3)`` sRGB colours in 0..1.

    Where a texture or the vertices' colours vary over a face, it is split until no
    side is longer than `detail`.
    """
    visual, corners = mesh.visual, mesh.faces[surface.origins]
    if isinstance(visual, TextureVisuals):
        return _material_colours(visual, corners, surface, detail)
    if isinstance(visual, ColorVisuals) and visual.kind == "vertex":
        return _split(surface, visual.vertex_colors[corners, :3] / 255, detail)
    if isinstance(visual, ColorVisuals) and visual.kind == "face":
        return surface, visual.face_colors[surface.origins, :3] / 255
    return surface, np.full((len(corners), 3), UNCOLOURED)


def _material_colours(
    visual: TextureVisuals, corners: NDArray, surface: Surface, detail: float
) -> tuple[Surface, NDArray]:
    """Multiply textures, their tints and the vertices' colours, as glTF does."""
    textures = _textures(visual)
    owners = np.zeros(surface.origins.max() + 1, int)
    if visual.face_materials is not None:
        owners = np.asarray(visual.face_materials)
    values = np.zeros((len(corners), 3, 2)) if visual.uv is None else visual.uv[corners]
    is_plain = np.array([(t.texels == t.texels[0, 0]).all() for t in textures])
    values[is_plain[owners[surface.origins]]] = 0  # So those faces are not split.
    if "color" in visual.vertex_attributes:
        tints = to_unit_range(np.asarray(visual.vertex_attributes["color"]))
        values = np.dstack([values, tints[corners, :3]])
    surface, values = _split(surface, np.nan_to_num(values, posinf=0, neginf=0), detail)

    light, owners = np.empty((len(values), 3)), owners[surface.origins]
    for owner, (texels, tint, wrap) in enumerate(textures):
        height, width, _ = texels.shape
        u, v = values[owners == owner, :2].T
        # A texture's v runs upwards, while its rows run down.
        rows = height - 1 - _texel_indices(v, height, wrap[1])
        sampled = texels[rows, _texel_indices(u, width, wrap[0])]
        light[owners == owner] = tint * _LINEAR_LEVELS[sampled]
    return surface, to_srgb(light * values[:, 2:] if values.shape[1] > 2 else light)


def _texel_indices(coordinates: NDArray, size: int, wrap: str) -> NDArray:
    indices = np.floor(coordinates * size).astype(int)
    if wrap == "symmetric":
        return np.minimum(indices % (2 * size), (-1 - indices) % (2 * size))
    return indices.clip(0, size - 1) if wrap == "edge" else indices % size


def _textures(visual: Any) -> list[_Texture]:
    return list(map(_texture, getattr(visual.material, "materials", [visual.material])))


def _texture(material: PBRMaterial | SimpleMaterial) -> _Texture:
    tint, wrap = np.ones(3), ("wrap", "wrap")
    if isinstance(material, PBRMaterial):
        image, colour = material.baseColorTexture, np.full(3, 255, np.uint8)
        if material.baseColorFactor is not None:
            tint = material.baseColorFactor[:3] / 255
    else:
        image, colour = material.image, material.main_color[:3]
        wrap = material.kwargs.get("wrap", wrap)
    if image is None:
        return _Texture(np.reshape(colour, (1, 1, 3)), tint, wrap)
    with _DECODING_LOCK:
        image.load()
    return _Texture(np.asarray(to_8_bits(image).convert("RGB")), tint, wrap)


def _split(surface: Surface, values: NDArray, detail: float) -> tuple[Surface, NDArray]:
    """Split the faces whose ``(f, 3, d)`` corner values differ; give each its mean."""
    triangles = np.dstack([surface.vertices[surface.faces], values])
    parents = np.arange(len(triangles))
    while len(triangles) < ENOUGH_FACES:
        steps = np.roll(triangles, -1, axis=1) - triangles
        sides = np.linalg.norm(steps[..., :3], axis=2)
        coarse = (sides.max(axis=1) > detail) & steps[..., 3:].any(axis=(1, 2))
        if not coarse.any():
            break
        halves = _bisect(triangles[coarse], sides[coarse].argmax(axis=1))
        triangles = np.concatenate([triangles[~coarse], *halves])
        parents = np.concatenate([parents[~coarse], parents[coarse], parents[coarse]])
    vertices = triangles[..., :3].reshape(-1, 3)
    faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    finer = Surface(vertices, faces, surface.normals[parents], surface.origins[parents])
    return finer, triangles[..., 3:].mean(axis=1)


def _bisect(triangles: NDArray, side: NDArray) -> tuple[NDArray, NDArray]:
    rows = np.arange(len(triangles))
    a, b, c = (triangles[rows, (side + step) % 3] for step in range(3))
    middle = (a + b) / 2
    return np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)
