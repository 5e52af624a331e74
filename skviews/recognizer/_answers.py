"""A fitted recogniser's answers: from its photos, its meshes, or both together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from skviews._image.background import Background
from skviews._image.crop_stacks import crop_all
from skviews._io.sources import NamedPicture, PictureList, Pictures, as_list
from skviews.recognizer._photos.model import Evidence, PhotoModel

if TYPE_CHECKING:  # A catalogue of photos is spared the import of trimesh.
    from skviews.recognizer._meshes.catalogue import MeshCatalogue, MeshEvidence

Columns = dict[str, NDArray]

#: No picture of a group makes an object less likely than this, as it may be spoilt.
LEAST_PROBABILITY = 1e-3
ANGLES = "azimuth", "elevation", "roll", "viewpoint_std"
#: The user's pose, and a pose and camera that lay the mesh on the picture in any case.
POSES = "pose", "drawn_pose", "drawn_camera"


class Options(NamedTuple):
    """How one call looks at its pictures."""

    background: Background
    second_look: bool
    distance: tuple[float, float] | None
    #: Whether objects with no mesh may lie at any angle, whatever `max_roll` is.
    any_roll: bool = False


class Answer(NamedTuple):
    """A row for each of some pictures."""

    #: ``(pictures, classes)``, supposing that the object is one of the classes.
    probabilities: NDArray
    #: ``(pictures,)``: of the likeliest class.
    scores: NDArray
    #: Gives the `ANGLES`, the `POSES` and the view, which take more work.
    find_poses: Callable[[], Columns]


class Answerer(ABC):
    """Names pictures, each of which comes with a camera or None."""

    @abstractmethod
    def together(self, pictures: Pictures, cameras: list) -> Answer:
        """Answer for pictures of one physical object."""

    def each_alone(self, pictures: Pictures, cameras: list) -> Iterator[Answer]:
        """Answer for pictures of separate objects, in their order."""
        for i, camera in enumerate(cameras):
            yield self.together(as_list(pictures)[i : i + 1], [camera])


@dataclass(frozen=True, eq=False)
class PhotoAnswerer(Answerer):
    """Among objects that have only photos. It has no use for cameras."""

    model: PhotoModel
    options: Options

    def together(self, pictures: Pictures, cameras: list) -> Answer:
        evidence = self._examine(pictures)
        probabilities = _repeated(_product(evidence.probabilities), pictures)
        scores = _repeated(evidence.scores.mean(axis=0), pictures)
        return self._answer(evidence, probabilities, scores)

    def each_alone(self, pictures: Pictures, cameras: list) -> Iterator[Answer]:
        evidence = self._examine(pictures)
        yield self._answer(evidence, evidence.probabilities, evidence.scores)

    def _examine(self, pictures: Pictures) -> Evidence:
        background, second_look, _, any_roll = self.options
        if any_roll:
            images, masks, _ = crop_all(pictures, background=background)
            return self.model.examine_crops(images, masks, any_roll=True)
        return self.model.examine(
            pictures, background=background, second_look=second_look
        )

    def _answer(
        self, evidence: Evidence, probabilities: NDArray, scores: NDArray
    ) -> Answer:
        best = probabilities.argmax(axis=1)
        find_poses = partial(self._poses, evidence, best)
        return Answer(probabilities, scores[range(len(best)), best], find_poses)

    def _poses(self, evidence: Evidence, codes: NDArray) -> Columns:
        unknown = np.full((len(codes), 4, 4), np.nan)
        poses = unknown, unknown, np.full(len(codes), None)
        angles = self.model.viewpoints(evidence, codes)
        return angles | dict(zip(POSES, poses, strict=True))


@dataclass(frozen=True, eq=False)
class MeshAnswerer(Answerer):
    """Among objects that have a mesh."""

    catalogue: "MeshCatalogue"
    options: Options

    def together(self, pictures: Pictures, cameras: list) -> Answer:
        return self.weigh(_read(pictures), cameras)[0]

    def weigh(
        self, pictures: Sequence[NamedPicture], cameras: list
    ) -> tuple[Answer, float]:
        """Give the answer for one object, and the log odds that it is no stranger."""
        _, second_look, distance, _ = self.options
        evidence = self.catalogue.examine(pictures, cameras, distance, second_look)
        probabilities = _product(np.exp(evidence.log_probabilities))
        best = int(probabilities.argmax())
        presence = self.catalogue.presence(evidence.searches, best)
        answer = Answer(
            _repeated(probabilities, pictures),
            _repeated(expit(presence) * probabilities[best], pictures),
            partial(self._poses, evidence, best),
        )
        return answer, presence

    def _poses(self, evidence: "MeshEvidence", code: int) -> Columns:
        reports = [self.catalogue.pose(search, code) for search in evidence.searches]
        return {"view": np.full(len(reports), -1)} | {
            name: np.array([getattr(report, name) for report in reports])
            for name in (*ANGLES, *POSES)
        }


@dataclass(frozen=True, eq=False)
class MixedAnswerer(Answerer):
    """Each side's share of the probability follows its odds of knowing the object."""

    meshes: MeshAnswerer
    photos: PhotoAnswerer
    #: ``(classes,)``.
    has_mesh: NDArray

    def together(self, pictures: Pictures, cameras: list) -> Answer:
        named = _read(pictures)
        mesh, presence = self.meshes.weigh(named, cameras)
        photo = self.photos.together(PictureList([p.pixels for p in named]), cameras)
        threshold = self.photos.model.threshold
        share = expit(logit(photo.scores[0]) - presence)
        probabilities = np.empty((len(named), len(self.has_mesh)))
        probabilities[:, self.has_mesh] = (1 - share) * mesh.probabilities
        probabilities[:, ~self.has_mesh] = share * photo.probabilities
        if self.has_mesh[probabilities[0].argmax()]:
            return Answer(probabilities, (1 - share) * mesh.scores, mesh.find_poses)
        # The photos' threshold becomes that of the meshes, which is the model's.
        common = self.meshes.catalogue.calibration.threshold
        scores = np.interp(photo.scores, [0, threshold, 1], [0, common, 1])
        return Answer(probabilities, share * scores, photo.find_poses)


def _read(pictures: Pictures) -> list[NamedPicture]:
    return list(map(as_list(pictures).read, range(len(pictures))))


def _repeated(row: NDArray, pictures: Pictures | Sequence) -> NDArray:
    return np.repeat([row], len(pictures), axis=0)


def _product(probabilities: NDArray) -> NDArray:
    """Join the rows of independent pictures of one object."""
    if len(probabilities) == 1:
        return probabilities[0]
    return softmax(np.log(probabilities + LEAST_PROBABILITY).sum(axis=0))
