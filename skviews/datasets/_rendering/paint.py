"""A mesh's own colours, as one colour a face, which is all that the renderers draw."""

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from skviews.datasets._rendering.studio import GREY
from skviews.datasets._rendering.surface import Surface

#: Faces are not split further once there are this many.
ENOUGH_FACES = 500_000
#: The levels that trimesh gives to a mesh, and to a texture, that has no colour.
PLACEHOLDER_GREYS = (102, 100)


def has_own_colours(mesh: Trimesh) -> bool:
    """Tell whether a mesh has colours other than a loader's placeholder grey."""
    visual = mesh.visual
    if isinstance(visual, TextureVisuals):
        materials = getattr(visual.material, "materials", [visual.material])
        colours = [_texture(material) for material in materials]
    elif isinstance(visual, ColorVisuals) and visual.kind is not None:
        colours = [getattr(visual, f"{visual.kind}_colors")[:, :3]]
    else:
        return False
    return not all(
        any((rgb == grey).all() for grey in PLACEHOLDER_GREYS) for rgb in colours
    )


def own_colours(
    mesh: Trimesh, surface: Surface, detail: float
) -> tuple[Surface, NDArray]:
    """Give a surface and its ``(f, 3)`` colours in 0..1.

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
    return surface, np.full((len(corners), 3), GREY)


def _material_colours(
    visual: TextureVisuals, corners: NDArray, surface: Surface, detail: float
) -> tuple[Surface, NDArray]:
    materials = getattr(visual.material, "materials", [visual.material])
    textures = [_texture(material) for material in materials]
    owners = np.zeros(surface.origins.max() + 1, int)
    if visual.face_materials is not None:
        owners = np.asarray(visual.face_materials)
    uv = np.zeros((len(corners), 3, 2)) if visual.uv is None else visual.uv[corners]
    is_plain = np.array([(texels == texels[0, 0]).all() for texels in textures])
    uv[is_plain[owners[surface.origins]]] = 0  # So those faces are not split.
    surface, uv = _split(surface, np.nan_to_num(uv, posinf=0, neginf=0), detail)

    colours, owners = np.empty((len(uv), 3)), owners[surface.origins]
    for owner, texels in enumerate(textures):
        height, width, _ = texels.shape
        x, y = np.floor(uv[owners == owner] * [width, height]).astype(int).T
        # A texture repeats, and its v runs upwards while its rows run down.
        colours[owners == owner] = texels[(-1 - y) % height, x % width] / 255
    return surface, colours


def _texture(material: PBRMaterial | SimpleMaterial) -> NDArray:
    """Give a material's RGB texture, or its colour as a texture of one pixel."""
    simple = material.to_simple() if isinstance(material, PBRMaterial) else material
    if simple.image is None:
        return np.reshape(simple.main_color[:3], (1, 1, 3))
    return np.asarray(simple.image.convert("RGB"))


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
