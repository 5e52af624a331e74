"""All that a recogniser learns from meshes, behind one class."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from trimesh import Trimesh

from skviews._core.cache import Cache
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

#: The calibration is three numbers for the whole catalogue, which a few objects hardly
#: move. It is fitted again once this share of the objects has been edited.
RECALIBRATE_SHARE = 0.1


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
        confusable: Iterable[Sequence] = (),
        n_edits: int = 0,
    ) -> None:
        self.objects = dict(sorted(objects.items(), key=lambda item: item[0]))
        self.sampling, self.calibration = sampling, calibration or Calibration()
        #: The pairs of names whose meshes differ in nothing but size and placement.
        self.confusable = sorted(tuple(sorted(pair)) for pair in confusable)
        #: The objects that were added, changed or removed since the calibration.
        self.n_edits = n_edits
        self._cache = Cache(None)

    @property
    def retriever(self) -> Retriever:
        """The index of all templates. Editing a model file does not need it."""
        build = partial(Retriever.build, list(self.objects.values()), self.sampling)
        return self._cache.get("retriever", build)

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
        work = partial(_work, n_jobs, verbose)
        before = before or cls({}, sampling)
        if before.sampling == sampling and not (meshes or photos):
            return before
        objects = dict(before.objects)
        if before.sampling != sampling:
            meshes = {name: old.model for name, old in objects.items()} | dict(meshes)
        photos_of = defaultdict(list)
        for name in meshes.keys() & objects.keys():
            photos_of[name] = [kept_photo(name, p)[1] for p in objects[name].photos]
        for name, picture in photos:
            photos_of[name].append(picture)
        describe = partial(_describe_mesh, sampling)
        described = map_items(describe, list(meshes.values()), **work("Rendering"))
        objects |= dict(zip(meshes, described, strict=True))
        for name, own in photos_of.items():
            objects[name] = _with_photos(
                objects[name], own, sampling, work(f"Posing {name}")
            )
        twins = _pairs_without(before.confusable, meshes) + _new_twins(objects, meshes)
        n_edits = before.n_edits + len({*meshes, *photos_of})
        catalogue = cls(objects, sampling, before.calibration, twins, n_edits)
        return catalogue._calibrated(seed, work("Calibrating"))

    def without(
        self, names: Set, seed: int, *, n_jobs: int | None, verbose: bool
    ) -> Self | None:
        """Give a catalogue of the other objects; None if there are none."""
        kept = {name: each for name, each in self.objects.items() if name not in names}
        if not kept:
            return None
        twins = _pairs_without(self.confusable, names)
        n_edits = self.n_edits + len(self.objects) - len(kept)
        catalogue = type(self)(kept, self.sampling, self.calibration, twins, n_edits)
        return catalogue._calibrated(seed, _work(n_jobs, verbose, "Calibrating"))

    def renamed(self, names: Mapping) -> Self:
        """Give the same catalogue under new names. `names` has one for each object."""
        objects = {names[name]: each for name, each in self.objects.items()}
        twins = [(names[first], names[second]) for first, second in self.confusable]
        return type(self)(objects, self.sampling, self.calibration, twins, self.n_edits)

    def _calibrated(self, seed: int, work: dict[str, Any]) -> Self:
        """Calibrate a new catalogue, unless it is nearly the one that last was."""
        if self.n_edits >= RECALIBRATE_SHARE * len(self.objects):
            self.calibration = calibrate(self.retriever, self.sampling, seed, **work)
            self.n_edits = 0
        return self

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


def _with_photos(
    mesh: MeshObject, photos: list[NamedPicture], sampling: Sampling, work: dict
) -> MeshObject:
    """Add photos in the poses that are found for them, but none a second time."""
    if not photos:
        return mesh
    locate = partial(_locate_in, Retriever.build([mesh], sampling))
    stored = {pixels.tobytes() for pixels in mesh.photos}
    new = [
        found
        for found in map_items(locate, photos, **work)
        if found.window.fine_pixels.tobytes() not in stored
    ]
    return mesh.with_photos(new) if new else mesh


def _new_twins(objects: Mapping[Any, MeshObject], new: Collection) -> list[tuple]:
    """List the pairs of names with the same shape, of which at least one is new."""
    if not new:
        return []
    names = [name for name in objects if name not in new] + list(new)
    shapes = [objects[name].model.shape for name in names]
    return [(names[i], names[j]) for i, j in find_twins(shapes, len(names) - len(new))]


def _pairs_without(pairs: list[tuple], names: Collection) -> list[tuple]:
    return [pair for pair in pairs if not any(name in names for name in pair)]


def _work(n_jobs: int | None, verbose: bool, title: str) -> dict[str, Any]:
    return {"n_jobs": n_jobs, "progress": title if verbose else None}


def _locate_in(retriever: Retriever, photo: NamedPicture) -> Hypothesis:
    """Find the pose of a retriever's only mesh in a photo that is known to show it."""
    picture = Picture.from_named(photo, None)
    if not propose_windows(picture):
        raise ValueError(f"Found no object in {photo.name}: it, or its mask, is blank.")
    (search,) = matching.search_group(retriever, shipped_weights(), [picture])
    return search.hypotheses[0]
