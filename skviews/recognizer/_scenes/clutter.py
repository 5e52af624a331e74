"""A catalogue's meshes and photos in clutter, as `Detection`s."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import members
from skviews._image.boxes import box_of
from skviews.detection.clutter.candidates import Candidate, Findable
from skviews.detection.clutter.finder import Finder
from skviews.detection.clutter.meshes import FindableMesh, MeshCandidate
from skviews.detection.clutter.photos import FindablePhotos, apparent_rolls
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.suppression import Finding, suppress
from skviews.detection.clutter.weights import shipped_weights
from skviews.detection.retrieval import beyond
from skviews.detection.windows import Picture
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._scenes.detection import THRESHOLD, Detection
from skviews.recognizer._scenes.sizes import Sizes
from skviews.recognizer._views import StoredViews

#: A fitted distance is uncertain by this share.
DISTANCE_STD = 0.04
#: The coarse steps by which a given pose is refined, before it is finished.
N_TRACKING_STEPS = 2


class ClutterLocator:
    """Finds named objects by scanning a scene."""

    def __init__(self, objects: Mapping[Any, Findable]) -> None:
        self.names, self.finder = list(objects), Finder(list(objects.values()))

    def locate(
        self,
        picture: Picture,
        sizes: Sizes,
        threshold: float,
        n_jobs: int | None,
        taken: NDArray | None = None,
    ) -> list[Detection]:
        """Give the detections from `threshold`, but seek none on the mask `taken`."""
        weights, finder = shipped_weights(), self.finder.prepared(n_jobs)
        radii = sizes.radii(picture, *finder.radii)
        finished = finder.candidates(
            finder.scene(picture), radii, weights, n_jobs, taken
        )
        for each in finished:
            each.odds += _distance_odds(each, sizes)
        findings = suppress(finished)
        likely = [each for each in findings if each.weigh_objects()[1] >= threshold]
        found = (self._detection(each, canonical=True) for each in likely)
        return [each for each in found if each.mask.any()]

    def refine(self, picture: Picture, name: Any, pose: NDArray) -> Detection:
        """Fit a mesh from a nearby pose, and stay near it despite symmetry."""
        mesh = self.finder.objects[code := self.names.index(name)]
        assert isinstance(mesh, FindableMesh)
        candidate = mesh.in_pose(Scene(picture), pose, code).look()
        for _ in range(N_TRACKING_STEPS):
            candidate.advance()
        candidate.finish().weigh(shipped_weights().final)
        return self._detection(Finding(candidate), canonical=False)

    def has_size(
        self, found: Detection, picture: Picture, sizes: Sizes, n_jobs: int | None
    ) -> bool:
        """Tell whether a detection is of a size at which its object is sought."""
        finder = self.finder.prepared(n_jobs)
        is_own = finder.scanner.index.owners == self.names.index(found.label)
        least, greatest = sizes.radii(picture, *finder.radii)[is_own].T
        radius = np.sqrt(np.argwhere(found.mask).var(axis=0).sum())
        return bool(least.min() <= radius <= greatest.max())

    def _detection(self, finding: Finding, *, canonical: bool) -> Detection:
        best, (probability, score, second) = finding.candidate, finding.weigh_objects()
        runner_up = None if second is None else self.names[second]
        answer = (
            self.names[best.code],
            probability,
            runner_up,
            score,
            score >= THRESHOLD,
        )
        *angles, pose = best.report(finding.look_alikes(), canonical=canonical)
        mask = best.mask()
        return Detection(*answer, *angles, box_of(mask), mask, pose, best.visible)


def findable_photos(
    views: StoredViews, lcv: ViewMatcher, max_roll: float
) -> dict[Any, Findable]:
    """Give each object's stored views."""
    names, codes = np.unique(views.labels, return_inverse=True)
    objects: dict[Any, Findable] = {}
    for name, rows in zip(names.tolist(), members(codes), strict=True):
        own = views.subset(rows)
        rolls = max_roll + apparent_rolls(own.viewpoints)
        arrays = own.images, own.masks, own.scales, own.viewpoints, rolls
        objects[name] = FindablePhotos(*arrays, partial(_match_near, lcv, rows))
    return objects


def _match_near(
    lcv: ViewMatcher, rows: NDArray, image: NDArray, *, near: int, **options: Any
) -> Any:
    """Match from one of an object's views, and give a viewpoint if any view has one."""
    roll = options.pop("roll")
    return lcv.with_viewpoint(
        lcv.match(image, near=rows[near], roll=roll, **options), image, **options
    )


def _distance_odds(candidate: Candidate, sizes: Sizes) -> float:
    """Give what a mesh loses by lying outside the given distances."""
    if sizes.distance is None or not isinstance(candidate, MeshCandidate):
        return 0.0
    distance = np.linalg.norm(candidate.pose[:3, 3]) * candidate.mesh.model.radius
    return -2 * float(np.hypot(beyond(distance, sizes.distance) / DISTANCE_STD, 2) - 2)
