"""What `locate` and `refine_pose` call: a plain table first, and then the scan."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skviews._image.boxes import box_iou
from skviews._io.pictures import MIN_SIDE
from skviews._io.sources import read_named
from skviews.detection.clutter.candidates import Findable
from skviews.detection.clutter.meshes import FindableMesh
from skviews.detection.windows import Picture
from skviews.geometry import check_camera, check_pose
from skviews.recognizer._answers import Options
from skviews.recognizer._catalogue import Catalogue
from skviews.recognizer._scenes.clutter import ClutterLocator, findable_photos
from skviews.recognizer._scenes.detection import Detection
from skviews.recognizer._scenes.sizes import Sizes
from skviews.recognizer._scenes.tray import Tray

#: Two boxes with this IoU show one object.
SAME_BOX = 0.6


class Locator:
    """Finds a catalogue's objects in scenes. It is made anew after unpickling."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, (photos, meshes) = catalogue, catalogue
        objects: dict[Any, Findable] = {}
        if meshes is not None:
            for name, each in meshes.objects.items():
                objects[name] = FindableMesh(each.model, meshes.sampling)
        if photos is not None:
            if photos.lcv is None:
                raise ValueError(
                    f"locate needs training pictures of {MIN_SIDE} pixels a side or more."
                )
            objects |= findable_photos(photos.views, photos.lcv, photos.max_roll)
        self.clutter = ClutterLocator(objects)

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
        camera = None if camera is None else check_camera(camera)
        picture = Picture.from_named(read_named(scene, "scene", max_side=None), camera)
        tray = Tray.of(picture)
        found = tray.read(self.catalogue, self.catalogue.answerer(options), n_jobs)
        if sizes.scales is not None:
            found = [
                each
                if each and self.clutter.has_size(each, picture, sizes, n_jobs)
                else None
                for each in found
            ]
        known, doubtful, taken = tray.settle(found)
        if taken is None or doubtful:
            scanned = self.clutter.locate(picture, sizes, threshold, n_jobs, taken)
            boxes = np.reshape([each.box for each in scanned], (-1, 4))
            known += scanned + [
                each
                for each in doubtful
                if each and not (box_iou(each.box, boxes) > SAME_BOX).any()
            ]
        return sorted(
            (e for e in known if e.score >= threshold), key=lambda each: -each.score
        )

    def refine(self, image: Any, label: Any, pose: ArrayLike, camera: Any) -> Detection:
        """Fit a mesh to a picture from a nearby pose."""
        if np.ndim(label) or label not in self.catalogue.mesh_objects:
            raise ValueError(
                f"refine_pose needs a mesh, and the model has none for {label!r}."
            )
        picture = Picture.from_named(read_named(image, "image"), check_camera(camera))
        return self.clutter.refine(picture, label, check_pose(pose))
