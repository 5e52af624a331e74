"""What `locate` and `refine_pose` call: a plain table first, and then the scan."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skviews._image.boxes import box_iou
from skviews._io.pictures import MIN_SIDE
from skviews._io.sources import read_named
from skviews.detection.windows import Picture
from skviews.geometry import check_camera, check_pose
from skviews.recognizer._answers import Options
from skviews.recognizer._catalogue import Catalogue
from skviews.recognizer._scenes.detection import Detection
from skviews.recognizer._scenes.meshes import MeshLocator
from skviews.recognizer._scenes.sizes import Sizes
from skviews.recognizer._scenes.tray import Tray

#: Two boxes with this IoU show one object.
SAME_BOX = 0.6


class Locator:
    """Finds a catalogue's objects in scenes. It is made anew after unpickling."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, (photos, meshes) = catalogue, catalogue
        self.meshes = MeshLocator(meshes) if meshes else None
        self.photos = photos.locator if photos else None

    def locate(
        self,
        scene: Any,
        camera: Any,
        sizes: Sizes,
        threshold: float,
        options: Options,
        n_jobs: int | None,
    ) -> list[Detection]:
        """Give the detections in a picture or file, the best first."""
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise ValueError(f"threshold must be from 0 to 1; got {threshold!r}.")
        if not (self.meshes or self.photos):
            raise ValueError(
                f"locate needs training pictures of {MIN_SIDE} pixels a side or more."
            )
        camera = None if camera is None else check_camera(camera)
        picture = Picture.from_named(read_named(scene, "scene", max_side=None), camera)
        tray = Tray.of(picture)
        found = tray.read(self.catalogue, self.catalogue.answerer(options), n_jobs)
        found = [
            each if each and self._has_size(each, sizes) else None for each in found
        ]
        known, doubtful, taken = tray.settle(found)
        others = [each for each in doubtful if each]
        if taken is None or doubtful:
            if self.meshes:
                others += self.meshes.locate(picture, sizes, threshold, n_jobs, taken)
            if self.photos:
                scales = sizes.scale_range(picture, self.photos.natural_radii())
                others += self.photos.locate(picture.pixels, scales, threshold)
        for each in sorted(others, key=lambda each: -each.score):
            boxes = np.reshape([other.box for other in known], (-1, 4))
            if not (box_iou(each.box, boxes) > SAME_BOX).any():
                known.append(each)
        likely = (each for each in known if each.score >= threshold)
        return sorted(likely, key=lambda each: -each.score)

    def refine(self, image: Any, label: Any, pose: ArrayLike, camera: Any) -> Detection:
        """Fit a mesh to a picture from a nearby pose."""
        if (
            not self.meshes
            or np.ndim(label)
            or label not in self.catalogue.mesh_objects
        ):
            raise ValueError(
                f"refine_pose needs a mesh, and the model has none for {label!r}."
            )
        picture = Picture.from_named(read_named(image, "image"), check_camera(camera))
        return self.meshes.refine(picture, label, check_pose(pose))

    def _has_size(self, found: Detection, sizes: Sizes) -> bool:
        """Tell whether a detection is of a size at which its object is sought."""
        if sizes.scales is None:
            return True
        side = (
            self.meshes if found.label in self.catalogue.mesh_objects else self.photos
        )
        assert side is not None
        natural = side.natural_radii(found.label)
        radius = np.sqrt(np.argwhere(found.mask).var(axis=0).sum())
        least, greatest = (
            natural.min() * sizes.scales[0],
            natural.max() * sizes.scales[1],
        )
        return bool(least <= radius <= greatest)
