"""The unit of parallel work: some views of one mesh, in a form that pickles."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from trimesh import Trimesh

from skviews._core.parallel import map_items
from skviews._rendering.depth import render_depth_and_faces
from skviews._rendering.lens import pinhole_frame
from skviews.datasets._rendering.landmarks import locate_points, spread_points
from skviews.datasets._rendering.materials import own_colours
from skviews.datasets._rendering.renderers import drawing_function
from skviews.datasets._rendering.settings import RenderSettings
from skviews.datasets._rendering.surface import Surface
from skviews.geometry import transform_points, viewpoint_from_rotation

Batch = tuple[Trimesh, NDArray]

#: The most in one batch.
MAX_VIEWS, MAX_PIXELS = 100, 2**23
#: The longest side, in pixels, of a patch of one colour on a textured mesh.
TEXTURE_DETAIL = 2.0


@dataclass(frozen=True)
class RenderJob:
    """What all the batches of one call to `render_views` have in common."""

    renderer: str
    settings: RenderSettings
    colour: NDArray | None  #: None for the mesh's own
    masks: bool
    depth: bool
    landmarks: int | None
    #: Whether poses are those of the mesh itself, and not of its `Surface`.
    in_mesh_frame: bool

    def run(
        self, work: Iterable[Batch], n_jobs: int | None, progress: bool
    ) -> Generator[dict[str, NDArray], None, None]:
        """Render meshes in their poses, and yield the fields of each batch in order."""
        batches = [batch for whole in work for batch in self._split(*whole)]
        title = "Rendering" if progress else None
        return map_items(self._render, batches, n_jobs=n_jobs, progress=title)

    def _split(self, mesh: Trimesh, poses: NDArray) -> list[Batch]:
        """Divide a mesh's ``(n, 4, 4)`` poses into even batches of modest size."""
        most = min(MAX_VIEWS, math.ceil(MAX_PIXELS / math.prod(self.settings.shape)))
        n_batches = math.ceil(len(poses) / most)
        return [(mesh, some) for some in np.array_split(poses, n_batches)]

    def _render(self, batch: Batch) -> dict[str, NDArray]:
        """Give a batch's images and poses, and the other fields that are wanted."""
        mesh, given = batch
        camera, shape = self.settings.camera, self.settings.shape
        surface = Surface.from_mesh(mesh)
        poses = surface.poses_from_mesh(given) if self.in_mesh_frame else given
        images, masks = self._draw(*self._colour_faces(mesh, surface, poses), poses)

        fields = {"images": images[..., 0] if images.shape[3] == 1 else images}
        if self.masks:
            fields["masks"] = masks
        if self.depth:
            fields["depth"] = self._depth(surface, poses, masks)
        if self.landmarks:
            points = spread_points(surface, self.landmarks)
            fields["landmarks"] = locate_points(camera, shape, surface, points, poses)
        if not self.in_mesh_frame:
            return fields | {"poses": surface.poses_of_mesh(poses)}
        viewpoints, roll = viewpoint_from_rotation(poses[:, :3, :3], poses[:, :3, 3])
        return fields | {"poses": given, "viewpoints": viewpoints, "roll": roll}

    def _colour_faces(
        self, mesh: Trimesh, surface: Surface, poses: NDArray
    ) -> tuple[Surface, NDArray]:
        if self.colour is not None:
            return surface, np.resize(self.colour, (1, len(self.settings.background)))
        nearest = max(abs(poses[:, 2, 3]).min(), 1)
        pixel = nearest / max(self.settings.camera.intrinsics[:2])
        return own_colours(mesh, surface, TEXTURE_DETAIL * pixel)

    def _draw(
        self, surface: Surface, colours: NDArray, poses: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Give ``(n, h, w, c)`` pictures, and their masks."""
        shape, background = self.settings.shape, self.settings.background
        frame = pinhole_frame(self.settings.camera, shape)
        pinhole = replace(self.settings, camera=frame.camera, shape=frame.shape)
        images = np.empty((len(poses), *shape, len(background)), np.uint8)
        masks = np.empty(images.shape[:3], bool)
        views = drawing_function(self.renderer)(pinhole, surface, colours, poses)
        for index, (picture, mask) in enumerate(views):
            images[index] = frame.average(picture, background)
            masks[index] = frame.majority(mask)
        return images, masks

    def _depth(self, surface: Surface, poses: NDArray, masks: NDArray) -> NDArray:
        """Give depth in the mesh's units on just the pixels of each mask.

        At the outline, a pixel whose centre misses the mesh takes its neighbour's.
        """
        depths = np.empty(masks.shape, np.float32)
        for index, (pose, mask) in enumerate(zip(poses, masks, strict=True)):
            points = transform_points(pose, surface.vertices)
            depth, _ = render_depth_and_faces(
                points, surface.faces, self.settings.camera, self.settings.shape
            )
            nearest = distance_transform_edt(
                depth == 0, return_distances=False, return_indices=True
            )
            depths[index] = mask * depth[tuple(nearest)] * surface.radius
        return depths
