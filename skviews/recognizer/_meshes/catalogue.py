"""All that a recogniser learns from meshes, behind one class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from trimesh import Trimesh

from skviews._core.parallel import map_items
from skviews._io.sources import NamedPicture
from skviews.detection import matching
from skviews.detection.calibration import Calibration, calibrate
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.matching import Distance, Search
from skviews.detection.proposals import propose_windows
from skviews.detection.reports import PoseReport, report_pose
from skviews.detection.retrieval import Retriever
from skviews.detection.templates import MeshObject, Sampling
from skviews.detection.weights import shipped_weights
from skviews.detection.windows import Picture
from skviews.geometry import Camera
from skviews.pose.meshes import MeshModel
from skviews.pose.symmetries import find_twins
from skviews.recognizer._meshes.inputs import kept_photo


@dataclass(frozen=True, eq=False)
class MeshEvidence:
    """What a `MeshCatalogue` makes of the pictures of one physical object."""

    searches: list[Search]
    #: ``(pictures, classes)``, supposing that the object is one of the meshes.
    log_probabilities: NDArray


class MeshCatalogue:
    """Names and poses from meshes, and from any photos of the same objects."""

    def __init__(
        self,
        objects: Mapping[Any, MeshObject],
        sampling: Sampling,
        calibration: Calibration | None = None,
    ) -> None:
        self.objects = dict(sorted(objects.items(), key=lambda item: item[0]))
        self.sampling, self.calibration = sampling, calibration or Calibration()
        self.retriever = Retriever.build(list(self.objects.values()), sampling)

    @classmethod
    def learn(
        cls,
        before: Self | None,
        meshes: Mapping[Any, Trimesh | MeshModel],
        photos: Sequence[tuple[Any, NamedPicture]],
        sampling: Sampling,
        seed: int,
        *,
        n_jobs: int | None,
        verbose: bool,
    ) -> Self:
        """Add meshes and labelled photos to a catalogue, which is left as it was.

        A mesh replaces one of the same name, whose photos it inherits.
        """

        def work(title: str) -> dict[str, Any]:
            return {"n_jobs": n_jobs, "progress": title if verbose else None}

        if before and before.sampling == sampling and not (meshes or photos):
            return before
        objects = dict(before.objects) if before else {}
        if before and before.sampling != sampling:
            meshes = {name: old.model for name, old in objects.items()} | dict(meshes)
        inherited = [
            kept_photo(name, pixels)
            for name in meshes
            if name in objects
            for pixels in objects[name].photos
        ]
        describe = partial(_describe_mesh, sampling)
        described = map_items(describe, list(meshes.values()), **work("Rendering"))
        objects |= dict(zip(meshes, described, strict=True))
        photos = [*inherited, *photos]
        for name in dict.fromkeys(name for name, _ in photos):
            own = [picture for label, picture in photos if label == name]
            locate = partial(_locate_in, Retriever.build([objects[name]], sampling))
            found = map_items(locate, own, **work(f"Posing {name}"))
            objects[name] = objects[name].with_photos(list(found))
        catalogue = cls(objects, sampling)
        catalogue.calibration = calibrate(
            catalogue.retriever, sampling, seed, **work("Calibrating")
        )
        return catalogue

    @cached_property
    def confusable(self) -> list[tuple]:
        """The pairs of names whose meshes differ in nothing but size and placement."""
        names = list(self.objects)
        pairs = find_twins([each.model.shape for each in self.objects.values()])
        return [(names[i], names[j]) for i, j in pairs]

    def examine(
        self,
        pictures: Sequence[NamedPicture],
        cameras: Sequence[Camera | None],
        distance: Distance,
        second_look: bool,
    ) -> MeshEvidence:
        """Weigh every mesh in each picture of one physical object."""
        opened = list(map(Picture.from_named, pictures, cameras))
        searches = matching.search_group(
            self.retriever, shipped_weights(), opened, distance, second_look
        )
        logits = np.array([search.logits() for search in searches])
        scaled = logits / self.calibration.temperature
        return MeshEvidence(searches, log_softmax(scaled, axis=1))

    def presence(self, searches: Sequence[Search], code: int) -> float:
        """Give the log odds that the pictures show this mesh, and not a stranger."""
        odds = [search.presence(search.best_of(code)) for search in searches]
        return float(np.mean(odds)) + self.calibration.offset

    def pose(self, search: Search, code: int) -> PoseReport:
        """Refine a mesh's likeliest pose in a picture as far as it goes."""
        best = search.best_of(code)
        search.polish(best)
        return report_pose(search, best, self.sampling)


def _describe_mesh(sampling: Sampling, mesh: Trimesh | MeshModel) -> MeshObject:
    model = mesh if isinstance(mesh, MeshModel) else MeshModel.from_mesh(mesh)
    return MeshObject.from_model(model, sampling)


def _locate_in(retriever: Retriever, photo: NamedPicture) -> Hypothesis:
    """Find the pose of a retriever's only mesh in a photo that is known to show it."""
    picture = Picture.from_named(photo, None)
    if not propose_windows(picture):
        raise ValueError(f"Found no object in {photo.name}: it, or its mask, is blank.")
    (search,) = matching.search_group(retriever, shipped_weights(), [picture])
    return search.hypotheses[0]
