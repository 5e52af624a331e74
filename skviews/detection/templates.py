"""A mesh described from all round."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skviews._rendering.edges import find_edges
from skviews._rendering.geometry_map import draw_map
from skviews._rendering.shapes import Shape, render
from skviews.datasets import view_sphere
from skviews.datasets._mesh_files import TO_Y_UP
from skviews.detection.descriptor import describe, project
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.index import quantize
from skviews.geometry import make_poses, rotation_from_viewpoint
from skviews.pose.meshes import MeshModel
from skviews.pose.symmetries import Symmetries

#: The side of a template's map, and the distance of its camera in radii.
SIZE, DISTANCE = 88, 7.0


class Templates(NamedTuple):
    """One entry for each view of a mesh."""

    descriptors: NDArray
    #: ``(n, 3, 3)``.
    rotations: NDArray
    #: ``(n, 3)``: the x and y of the mask's centroid, and its RMS radius, in radii.
    frames: NDArray


class Sampling(NamedTuple):
    """The orientations in which meshes may be seen."""

    n_views: int = 500
    hemisphere: Literal["full", "upper"] = "full"
    #: In degrees.
    max_roll: float = 180.0
    #: The axis that points up, from which elevation and roll count.
    up: str = "y"

    @property
    def upright(self) -> NDArray:
        """The rotation that turns the upward axis to +Y."""
        return np.array(TO_Y_UP[self.up], float)

    @property
    def spacing(self) -> float:
        """The angle between neighbouring views, in radians."""
        return np.sqrt((4 if self.hemisphere == "full" else 2) * np.pi / self.n_views)

    @property
    def is_free(self) -> bool:
        """Whether any orientation may be seen."""
        return self.hemisphere == "full" and self.max_roll == 180

    def random_rotation(self, random: np.random.Generator) -> NDArray | None:
        """Draw one of these orientations; None if any will do."""
        if self.is_free:
            return None
        (viewpoint,) = view_sphere(1, "random", self.hemisphere, random.integers(2**31))
        roll = random.uniform(-self.max_roll, self.max_roll)
        return rotation_from_viewpoint(viewpoint, roll) @ self.upright

    def usable(self, symmetries: Symmetries) -> Symmetries:
        """Drop the symmetries that lead out of these orientations."""
        if self.is_free:
            return symmetries
        up, (rotations, axes) = self.upright[1], symmetries
        return Symmetries(
            rotations[rotations @ up @ up > 0.999], axes[abs(axes @ up) > 0.999]
        )

    def rotations(self, symmetries: Symmetries) -> NDArray:
        """Spread views evenly, and drop those that a symmetry makes alike."""
        sphere = view_sphere(self.n_views, hemisphere=self.hemisphere)
        rotations = rotation_from_viewpoint(sphere) @ self.upright
        directions, group = rotations[:, 2], self.usable(symmetries).rotations
        kept, is_covered = [], np.zeros(self.n_views, bool)
        for view in range(self.n_views):
            if not is_covered[view]:
                kept.append(view)
                cosines = group @ directions[view] @ directions.T
                is_covered |= cosines.max(axis=0) > np.cos(0.7 * self.spacing)
        return rotations[kept]

    def rolls(self, rotations: NDArray) -> NDArray:
        """Give the largest roll at which each view is tried, in radians."""
        heights = rotations[:, 2] @ self.upright[1]
        # Near a pole, a step in azimuth is a roll.
        return np.radians(self.max_roll + 4) + self.spacing * np.tan(
            np.arcsin(abs(heights))
        )


@dataclass(frozen=True, eq=False)
class MeshObject:
    """A mesh, any photos of it, and the templates of both."""

    model: MeshModel
    #: Those of the mesh, and then one for each photo.
    templates: Templates
    #: The fine pixels of the photos' windows.
    photos: tuple[NDArray, ...] = ()

    @classmethod
    def from_model(cls, model: MeshModel, sampling: Sampling) -> Self:
        """Render the templates of a mesh."""
        rotations = sampling.rotations(model.symmetries)
        return cls(model, make_templates(model.shape, rotations))

    @property
    def n_rendered(self) -> int:
        """The number of templates that come from the mesh."""
        return len(self.templates.rotations) - len(self.photos)

    def with_photos(self, found: Sequence[Hypothesis]) -> Self:
        """Add the windows of photos, each as a template in the pose that was found."""
        rows = [
            _template(each.window.geometry, each.pose, each.intrinsics)
            for each in found
        ]
        more = zip(self.templates, _stacked(rows), strict=True)
        photos = *self.photos, *(each.window.fine_pixels for each in found)
        return type(self)(self.model, Templates(*map(np.concatenate, more)), photos)


def make_templates(shape: Shape, rotations: NDArray) -> Templates:
    """Render and describe a shape in each rotation."""
    return _stacked([_template(*render_view(shape, each)) for each in rotations])


def _template(geometry: NDArray, pose: NDArray, intrinsics: NDArray) -> tuple:
    harmonics, frame = describe(geometry)
    place = np.array([*(frame.centroid - intrinsics[2:]), frame.radius])
    place *= pose[2, 3] / intrinsics[0]
    place[:2] -= pose[:2, 3]
    return project(harmonics), pose[:3, :3], place


def _stacked(rows: list[tuple]) -> Templates:
    descriptors, rotations, frames = map(np.array, zip(*rows, strict=True))
    return Templates(quantize(descriptors), rotations, frames)


def render_view(
    shape: Shape, rotation: NDArray, size: int = SIZE
) -> tuple[NDArray, ...]:
    """Give the map of a shape that fills the frame, with its pose and intrinsics."""
    x, y, z = rotation.astype(np.float32) @ shape.vertices.T
    rays = np.stack([x, y]) / (z + DISTANCE)
    low, high = rays.min(axis=1), rays.max(axis=1)
    focal = (size - 5) / ((high - low).max() + 1e-6)
    centre = (size - 1) / 2 - focal * (low + high) / 2
    intrinsics = np.array([focal, focal, *centre], np.float64)
    pose = make_poses(rotation, [0, 0, DISTANCE])
    buffers = render(shape, pose, intrinsics, size, size)
    edges = find_edges(buffers, shape.colors, intrinsics)
    return draw_map(buffers, edges, 1), pose, intrinsics
