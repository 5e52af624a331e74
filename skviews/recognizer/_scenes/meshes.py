"""A catalogue's meshes in clutter, as `Detection`s."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._image.boxes import box_of
from skviews.detection.clutter.candidates import Candidate
from skviews.detection.clutter.finder import Finder
from skviews.detection.clutter.meshes import NATURAL_RADIUS, FindableMesh
from skviews.detection.clutter.scene import Scene
from skviews.detection.clutter.suppression import Finding, suppress
from skviews.detection.clutter.weights import shipped_weights
from skviews.detection.retrieval import beyond
from skviews.detection.windows import Picture
from skviews.recognizer._meshes.catalogue import MeshCatalogue
from skviews.recognizer._scenes.detection import THRESHOLD, Detection
from skviews.recognizer._scenes.sizes import Sizes

#: A fitted distance is uncertain by this share.
DISTANCE_STD = 0.04
#: The coarse steps by which a given pose is refined, before it is finished.
N_TRACKING_STEPS = 2


class MeshLocator:
    """Finds meshes by scanning a scene."""

    def __init__(self, catalogue: MeshCatalogue) -> None:
        self.names, sampling = list(catalogue.objects), catalogue.sampling
        self.finder = Finder(
            [FindableMesh(each.model, sampling) for each in catalogue.objects.values()]
        )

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
        finished = finder.candidates(Scene(picture), radii, weights, n_jobs, taken)
        for each in finished:
            each.odds += _size_odds(each, sizes)
        findings = suppress(finished)
        likely = [each for each in findings if each.weigh_objects()[1] >= threshold]
        found = (self._detection(each, canonical=True) for each in likely)
        return [each for each in found if each.mask.any()]

    def refine(self, picture: Picture, name: Any, pose: NDArray) -> Detection:
        """Fit a mesh from a nearby pose, and stay near it despite symmetry."""
        mesh = self.finder.objects[code := self.names.index(name)]
        candidate = Candidate.in_pose(Scene(picture), mesh, code, pose).look()
        for _ in range(N_TRACKING_STEPS):
            candidate.advance()
        candidate.finish().weigh(shipped_weights().final)
        return self._detection(Finding(candidate), canonical=False)

    def natural_radii(self, name: Any) -> NDArray:
        """Give the RMS radii that a mesh may have, in pixels at a scale of 1."""
        finder = self.finder.prepared(None)
        return finder.radii[0, finder.scanner.index.owners == self.names.index(name)]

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
        report = best.report(finding.look_alikes(), canonical=canonical)._asdict()
        mask = best.mask()
        return Detection(
            *answer, **report, box=box_of(mask), mask=mask, visible=best.visible
        )


def _size_odds(candidate: Candidate, sizes: Sizes) -> float:
    """Give what a mesh loses by ending outside the given distances or scales."""
    distance = np.linalg.norm(candidate.pose[:3, 3]) * candidate.mesh.model.radius
    pairs = (
        (distance, sizes.distance),
        (candidate.circle[2] / NATURAL_RADIUS, sizes.scales),
    )
    excess = sum(beyond(value, bounds) for value, bounds in pairs if bounds)
    return -2 * float(np.hypot(excess / DISTANCE_STD, 2) - 2)
