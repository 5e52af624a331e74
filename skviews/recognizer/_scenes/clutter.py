"""A catalogue's meshes and photos in clutter, from the scan to `Detection`s."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from skviews._core.labels import members
from skviews._core.parallel import map_items
from skviews._core.viewpoints import angle_between
from skviews._image.boxes import box_of
from skviews.detection.clutter import verification
from skviews.detection.clutter.candidates import Candidate, Findable
from skviews.detection.clutter.comparison import COARSE
from skviews.detection.clutter.meshes import FindableMesh, MeshCandidate
from skviews.detection.clutter.photos import FindablePhotos, PhotoCandidate
from skviews.detection.clutter.scan import Scanner
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.search import SceneSearch
from skviews.detection.clutter.verification import Finding
from skviews.detection.placement import MAX_STD, tilt_std
from skviews.detection.retrieval import beyond
from skviews.detection.templates import Sampling
from skviews.detection.windows import Picture
from skviews.pose.meshes import MeshModel
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._scenes.detection import THRESHOLD, Detection
from skviews.recognizer._scenes.sizes import Sizes
from skviews.recognizer._views import StoredViews

#: A fitted distance is uncertain by this share.
DISTANCE_STD = 0.04
#: The steps by which a given pose is refined, before it is finished.
N_TRACKING_STEPS = 3


class ClutterFinder:
    """Makes its templates when they are first needed. Threads may share it."""

    def __init__(self, objects: Mapping[Any, Findable], n_jobs: int | None) -> None:
        self.names, self.objects = list(objects), list(objects.values())
        self.n_jobs = n_jobs

    @cached_property
    def scanner(self) -> Scanner:
        """The index of all templates."""
        describe = methodcaller("describe")
        return Scanner(list(map_items(describe, self.objects, n_jobs=self.n_jobs)))

    def find(
        self,
        picture: Picture,
        sizes: Sizes,
        threshold: float,
        taken: NDArray | None = None,
    ) -> list[Detection]:
        """Give the detections from `threshold`, but none centred on the mask `taken`."""
        scanner = self.scanner
        natural, true = np.hstack([each.radii() for each in self.objects])
        scene = Scene(picture, in_color=any(each.is_colorful for each in self.objects))
        proposals = scanner.propose(
            scene, sizes.radii(picture, natural, true), self.n_jobs, taken
        )
        finished = SceneSearch(scene, self.objects, proposals, self.n_jobs).run()
        priors = [_distance_odds(each, sizes) for each in finished]
        findings = verification.verify(finished, priors)
        likely = [each for each in findings if each.weigh_objects()[1] >= threshold]
        found = (self._detection(each, canonical=True) for each in likely)
        return [each for each in found if each.mask.any()]

    def refine(self, picture: Picture, name: Any, pose: NDArray) -> Detection:
        """Fit a mesh from a nearby pose, and stay near it despite symmetry."""
        code = self.names.index(name)
        mesh = self.objects[code]
        assert isinstance(mesh, FindableMesh)
        candidate = mesh.in_pose(Scene(picture), pose, code)
        for _ in range(N_TRACKING_STEPS):
            candidate.step(COARSE)
        (finding,) = verification.verify([candidate.finish()], [0])
        return self._detection(finding, canonical=False)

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


def _distance_odds(candidate: Candidate, sizes: Sizes) -> float:
    """Give what a mesh loses by lying outside the given distances."""
    if sizes.distance is None or not isinstance(candidate, MeshCandidate):
        return 0.0
    distance = np.linalg.norm(candidate.pose[:3, 3]) * candidate.mesh.model.radius
    return -2 * float(np.hypot(beyond(distance, sizes.distance) / DISTANCE_STD, 2) - 2)
