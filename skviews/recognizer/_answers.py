"""A fitted recogniser's answers: the evidence of its meshes and its photos, joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from skviews._core.ground import Background
from skviews._core.sources import NamedPicture, PictureList, Pictures
from skviews.recognizer._photos.model import Evidence, PhotoModel

if TYPE_CHECKING:  # A catalogue of photos is spared the import of trimesh.
    from skviews.recognizer._meshes.catalogue import MeshCatalogue, MeshEvidence

Columns = dict[str, NDArray]

#: No picture of a group makes an object less likely than this, as it may be spoilt.
LEAST_PROBABILITY = 1e-3
#: The log odds that a photo's score gives, for each unit above its threshold.
ODDS_PER_SCORE = 10.0
ANGLES = "azimuth", "elevation", "roll", "viewpoint_std"


@dataclass(frozen=True, eq=False)
class Answerer:
    """The fitted parts and the options of one call. It gives a row for each picture."""

    classes: NDArray
    photos: PhotoModel | None
    meshes: "MeshCatalogue | None"
    background: Background
    second_look: bool
    distance: tuple[float, float] | None
    with_poses: bool

    def each_alone(self, pictures: Pictures, cameras: list) -> Columns:
        """Answer for a chunk of pictures of separate objects."""
        if self.meshes is None:
            return self._from_photos(pictures, together=False)
        pictures = (
            PictureList(pictures) if isinstance(pictures, np.ndarray) else pictures
        )
        rows = [self._from_both([pictures.read(i)], [c]) for i, c in enumerate(cameras)]
        return joined(rows)

    def together(self, group: Sequence[tuple[Pictures, Any]]) -> Columns:
        """Answer for pictures of one object: each a slice of one, with its camera."""
        named, cameras = [part.read(0) for part, _ in group], [c for _, c in group]
        if self.meshes is None:
            return self._from_photos(
                PictureList([p.pixels for p in named]), together=True
            )
        return self._from_both(named, cameras)

    def _from_photos(self, pictures: Pictures, *, together: bool) -> Columns:
        evidence, probabilities, scores = self._examine_photos(pictures, together)
        best = probabilities.argmax(axis=1)
        columns = {
            "probabilities": probabilities,
            "score": scores[range(len(best)), best],
        }
        return columns | (self._photo_poses(evidence, best) if self.with_poses else {})

    def _from_both(self, pictures: list[NamedPicture], cameras: list) -> Columns:
        """Weigh the meshes, and then against them the objects that have only photos."""
        assert self.meshes is not None
        evidence = self.meshes.examine(
            pictures, cameras, self.distance, self.second_look
        )
        of_meshes = _product(np.exp(evidence.log_probabilities))
        mesh = int(of_meshes.argmax())
        presence = self.meshes.presence(evidence.searches, mesh)
        probabilities = np.zeros(len(self.classes))
        is_mesh = np.isin(self.classes, list(self.meshes.objects))
        probabilities[is_mesh] = of_meshes
        if self.photos is not None:
            pixels = PictureList([picture.pixels for picture in pictures])
            seen, (of_photos, *_), (scores, *_) = self._examine_photos(pixels, True)
            photo, threshold = int(of_photos.argmax()), self.photos.threshold
            share = expit(ODDS_PER_SCORE * (scores[photo] - threshold) - presence)
            probabilities *= 1 - share
            probabilities[~is_mesh] = share * of_photos
        if is_mesh[probabilities.argmax()]:
            score = expit(presence) * probabilities.max()
            poses = self._mesh_poses(evidence, mesh) if self.with_poses else {}
        else:  # Its own threshold becomes that of the meshes.
            ours = self.meshes.calibration.threshold
            score = share * np.interp(scores[photo], [0, threshold, 1], [0, ours, 1])
            codes = np.full(len(pictures), photo)
            poses = self._photo_poses(seen, codes) if self.with_poses else {}
        n = len(pictures)
        return {
            "probabilities": np.tile(probabilities, (n, 1)),
            "score": np.full(n, score),
        } | poses

    def _examine_photos(
        self, pictures: Pictures, together: bool
    ) -> tuple[Evidence, NDArray, NDArray]:
        """Give the evidence, and each picture's probabilities and scores."""
        assert self.photos is not None
        evidence = self.photos.examine(
            pictures, background=self.background, second_look=self.second_look
        )
        probabilities, scores = evidence.probabilities, evidence.scores
        if together:
            probabilities = np.tile(_product(probabilities), (len(scores), 1))
            scores = np.tile(scores.mean(axis=0), (len(scores), 1))
        return evidence, probabilities, scores

    def _photo_poses(self, evidence: Evidence, codes: NDArray) -> Columns:
        assert self.photos is not None
        unknown = np.full((len(codes), 4, 4), np.nan)
        return self.photos.viewpoints(evidence, codes) | {
            "pose": unknown,
            "drawn_pose": unknown,
            "drawn_camera": np.full(len(codes), None),
        }

    def _mesh_poses(self, evidence: "MeshEvidence", code: int) -> Columns:
        assert self.meshes is not None
        reports = [self.meshes.pose(search, code) for search in evidence.searches]
        columns = {
            name: np.array([getattr(r, name) for r in reports]) for name in ANGLES
        }
        return columns | {
            "view": np.full(len(reports), -1),
            "pose": np.array([report.pose for report in reports]),
            "drawn_pose": np.array([report.drawn_pose for report in reports]),
            "drawn_camera": np.array([report.drawn_camera for report in reports]),
        }


def joined(parts: Sequence[Columns]) -> Columns:
    """Put the rows of several answers one after another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def name_columns(columns: Columns, classes: NDArray, threshold: float) -> Columns:
    """Name the best two classes, and tell whether the first is known."""
    probabilities, scores = columns["probabilities"], columns["score"]
    ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    names = classes[ranked]
    return {
        "label": names[:, 0],
        "probability": probabilities.max(axis=1),
        "runner_up": names[:, 1] if len(classes) > 1 else np.full(len(names), None),
        "score": scores,
        "known": scores >= threshold,
    }


def _product(probabilities: NDArray) -> NDArray:
    """Join the rows of independent pictures of one object."""
    if len(probabilities) == 1:
        return probabilities[0]
    return softmax(np.log(probabilities + LEAST_PROBABILITY).sum(axis=0))
