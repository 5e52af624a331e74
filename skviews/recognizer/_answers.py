"""A fitted recogniser's answers about one chunk of pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.ground import Background
from skviews._core.sources import Pictures
from skviews.recognizer._photos.model import Evidence, PhotoModel

Columns = dict[str, NDArray]


@dataclass(frozen=True, eq=False)
class Answerer:
    """The fitted parts. Each question takes pictures and gives a row for each."""

    photos: PhotoModel
    background: Background
    second_look: bool
    threshold: float

    def probabilities(self, pictures: Pictures, _: Any) -> Columns:
        """Weigh the classes."""
        return {"probabilities": self._examine(pictures).probabilities}

    def names(self, pictures: Pictures, _: Any) -> Columns:
        """Name the best two classes, and tell whether the first is known."""
        return self._names(self._examine(pictures))

    def names_and_poses(self, pictures: Pictures, _: Any) -> Columns:
        """Do `names`, and find the pose of the best class."""
        evidence = self._examine(pictures)
        best = evidence.probabilities.argmax(axis=1)
        return self._names(evidence) | self.photos.viewpoints(evidence, best)

    def _examine(self, pictures: Pictures) -> Evidence:
        return self.photos.examine(
            pictures, background=self.background, second_look=self.second_look
        )

    def _names(self, evidence: Evidence) -> Columns:
        ranked = np.argsort(-evidence.probabilities, axis=1, kind="stable")[:, :2]
        names = self.photos.classes[ranked]
        best = np.arange(len(ranked)), ranked[:, 0]
        return {
            "label": names[:, 0],
            "probability": evidence.probabilities[best],
            "runner_up": names[:, 1]
            if names.shape[1] > 1
            else np.full(len(names), None),
            "score": evidence.scores[best],
            "known": evidence.scores[best] >= self.threshold,
        }
