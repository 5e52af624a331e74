"""The unit of parallel work: some views of one mesh, in a form that pickles."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from trimesh import Trimesh

from skviews._core.parallel import map_items
from skviews.datasets._rendering.landmarks import locate_points, spread_points
from skviews.datasets._rendering.paint import own_colours
from skviews.datasets._rendering.renderers import drawing_function
from skviews.datasets._rendering.studio import Studio
from skviews.datasets._rendering.surface import Surface

Batch = tuple[Trimesh, NDArray]

#: The most in one batch.
MAX_VIEWS, MAX_PIXELS = 100, 2**23
#: The longest side, in pixels, of a patch of one colour on a textured mesh.
TEXTURE_DETAIL = 2.0


@dataclass(frozen=True)
class Job:
    """What all the batches of one call to `render_views` have in common."""

    renderer: str
    studio: Studio
    colour: NDArray | None  #: None for the mesh's own
    masks: bool
    landmarks: int | None

    def run(
        self, work: Iterable[Batch], n_jobs: int | None, progress: bool
    ) -> Generator[dict[str, NDArray], None, None]:
        """Render meshes in their poses, and yield the fields of each batch in order."""
        batches = [batch for whole in work for batch in self._split(*whole)]
        title = "Rendering" if progress else None
        return map_items(self._render, batches, n_jobs=n_jobs, progress=title)

    def _split(self, mesh: Trimesh, poses: NDArray) -> list[Batch]:
        """Divide a mesh's ``(n, 3, 3)`` poses into even batches of modest size."""
        most = min(MAX_VIEWS, math.ceil(MAX_PIXELS / self.studio.camera.size**2))
        n_batches = math.ceil(len(poses) / most)
        return [(mesh, some) for some in np.array_split(poses, n_batches)]

    def _render(self, batch: Batch) -> dict[str, NDArray]:
        """Give a batch's images, and its masks and landmarks if they are wanted."""
        mesh, poses = batch
        camera, channels = self.studio.camera, len(self.studio.background)
        surface = Surface.from_mesh(mesh)
        images = np.empty((len(poses), camera.size, camera.size, channels), np.uint8)
        masks = np.empty(images.shape[:3], bool)
        draw = drawing_function(self.renderer)
        views = draw(self.studio, *self._paint(mesh, surface), poses)
        for index, view in enumerate(views):
            images[index], masks[index] = view

        fields: dict[str, NDArray] = {}
        fields["images"] = images[..., 0] if channels == 1 else images
        if self.masks:
            fields["masks"] = masks
        if self.landmarks:
            points = spread_points(surface, self.landmarks)
            fields["landmarks"] = locate_points(camera, surface, points, poses)
        return fields

    def _paint(self, mesh: Trimesh, surface: Surface) -> tuple[Surface, NDArray]:
        if self.colour is not None:
            return surface, np.resize(self.colour, (1, len(self.studio.background)))
        pixel = self.studio.camera.distance / self.studio.camera.focal_length
        return own_colours(mesh, surface, TEXTURE_DETAIL * pixel)
