"""From a window to the objects and poses that are worth refining."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from skviews.detection.descriptor import Frame, describe, project
from skviews.detection.hypotheses import Hypothesis
from skviews.detection.index import ROLLS, TemplateIndex
from skviews.detection.templates import MeshObject, Sampling
from skviews.detection.windows import Window
from skviews.geometry import make_poses
from skviews.pose.meshes import MeshModel

#: The templates that are looked at roll by roll.
N_TEMPLATES = 400
#: A pose is e times as likely for this much more similarity.
TEMPERATURE = 0.04
#: A template tells the distance to within this share.
DISTANCE_TOLERANCE = 0.15
TURNS = Rotation.from_rotvec(np.outer(ROLLS, [0, 0, 1])).as_matrix()


class Start(NamedTuple):
    """An object's template at one of `ROLLS`, from which a pose is refined."""

    code: int
    template: int
    roll: int
    similarity: float


class Matches(NamedTuple):
    """What the index makes of one window."""

    window: Window
    frame: Frame
    #: The best templates, with the best of every object, and their ``(n, rolls)``
    #: similarities.
    templates: NDArray
    similarities: NDArray
    #: For each object, its best similarity, and what summing over its poses adds to
    #: that: the more of them look like the window, the likelier the object.
    best: NDArray
    other_poses: NDArray


@dataclass(frozen=True, eq=False)
class Retriever:
    """The templates of a catalogue's meshes, in one index."""

    models: Sequence[MeshModel]
    index: TemplateIndex
    rotations: NDArray
    frames: NDArray
    #: The largest roll of each template, in radians.
    max_rolls: NDArray
    #: For each object, the share of all views that its symmetries leave.
    shares: NDArray

    @classmethod
    def build(cls, objects: Sequence[MeshObject], sampling: Sampling) -> Self:
        """Join the templates of each object's mesh and photos."""
        sets = [each.templates for each in objects]
        descriptors, rotations, frames = zip(*sets, strict=True)
        n_rendered = np.array([each.n_rendered for each in objects])
        is_photo = np.concatenate(
            [np.arange(len(r)) >= n for r, n in zip(rotations, n_rendered, strict=True)]
        )
        joined = np.concatenate(rotations)
        return cls(
            [each.model for each in objects],
            TemplateIndex(descriptors),
            joined,
            np.concatenate(frames),
            np.where(is_photo, np.pi, sampling.rolls(joined)),
            n_rendered / sampling.n_views,
        )

    def match(self, window: Window, distance: tuple[float, float] | None) -> Matches:
        """Compare a window with every template."""
        harmonics, frame = describe(window.geometry)
        query, owners = project(harmonics), self.index.owners
        penalties = np.zeros(len(owners), np.float32)
        if distance is not None:
            penalties += self._distance_penalties(window, frame, distance)
        scores = self.index.best_similarities(query) - penalties
        counts = np.bincount(owners)
        highest = np.maximum.reduceat(scores, counts.cumsum() - counts)
        least = np.partition(scores, -min(N_TEMPLATES, len(scores)))[-N_TEMPLATES:][0]
        chosen = np.flatnonzero(scores >= np.minimum(least, highest).repeat(counts))
        similarities = self.index.similarities(query, chosen) - penalties[chosen, None]
        is_allowed = (
            np.minimum(ROLLS, 2 * np.pi - ROLLS) <= self.max_rolls[chosen, None]
        )
        similarities[~is_allowed] = -1
        starts = np.searchsorted(owners[chosen], range(len(counts)))
        best = np.maximum.reduceat(similarities.max(axis=1), starts)
        weights = np.exp((similarities - best[owners[chosen], None]) / TEMPERATURE)
        share = np.add.reduceat(weights.sum(axis=1), starts)
        other_poses = TEMPERATURE * np.log(share / self.shares)
        return Matches(window, frame, chosen, similarities, best, other_poses)

    def starts(
        self, matches: Matches, code: int, n: int, margin: float, apart: float
    ) -> list[Start]:
        """Give up to `n` of an object's best matches that lie `apart` degrees apart.

        All are within `margin` of the first.
        """
        own = self.index.owners[matches.templates] == code
        similarities = matches.similarities[own]
        rows, rolls = np.nonzero(similarities >= similarities.max() - margin)
        templates, scores = matches.templates[own][rows], similarities[rows, rolls]
        rotations = TURNS[rolls] @ self.rotations[templates]
        symmetries = self.models[code].symmetries.rotations
        found: list[Start] = []
        while len(found) < n and scores[i := scores.argmax()] > -np.inf:
            found.append(
                Start(code, int(templates[i]), int(rolls[i]), float(scores[i]))
            )
            alike = (rotations[i] @ symmetries).reshape(-1, 9)
            traces = (rotations.reshape(-1, 9) @ alike.T).max(axis=1)
            scores[traces > 1 + 2 * np.cos(np.radians(apart))] = -np.inf
        return found

    def place(self, matches: Matches, start: Start, distance: float) -> Hypothesis:
        """Give the pose in which a template's mask lies on the window's.

        It is `distance` radii away, unless a known camera says otherwise.
        """
        window, frame = matches.window, matches.frame
        code, template, roll, similarity = start
        *centroid, radius = self.frames[template]
        scale, intrinsics = frame.radius / radius, window.intrinsics.copy()
        if not window.picture.is_calibrated:
            intrinsics[:2] = scale * distance
        shift = (frame.centroid - intrinsics[2:]) / scale - TURNS[
            roll, :2, :2
        ] @ centroid
        rotation = TURNS[roll] @ self.rotations[template]
        pose = make_poses(rotation, [*shift, intrinsics[0] / scale])
        scores = similarity, matches.other_poses[code]
        return Hypothesis(code, self.models[code], window, pose, intrinsics, *scores)

    def _distance_penalties(
        self, window: Window, frame: Frame, distance: tuple[float, float]
    ) -> NDArray:
        """Give the similarity that each template loses by implying a wrong distance."""
        radii = np.array([model.radius for model in self.models])[self.index.owners]
        implied = window.intrinsics[0] / frame.radius * self.frames[:, 2] * radii
        return (beyond(implied, distance) - DISTANCE_TOLERANCE).clip(0, 0.5)


def beyond(distances: NDArray | float, bounds: tuple[float, float]) -> NDArray:
    """Give the log of the factor by which distances lie outside their bounds."""
    return abs(np.log(distances / np.clip(distances, *bounds)))
