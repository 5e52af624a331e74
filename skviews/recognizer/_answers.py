"""A fitted recogniser's answers about one chunk of pictures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skviews._core.crop_stacks import crop_all, with_channels
from skviews._core.ground import Background
from skviews._core.sources import Pictures
from skviews.lcv import LCVTemplateClassifier
from skviews.recognizer._jury import Jury, Verdicts
from skviews.recognizer._locating.locator import Locator
from skviews.recognizer._pose import Pose, find_pose
from skviews.recognizer._second_look import DOUBT, cut_again, heed
from skviews.recognizer._views import StoredViews

Columns = dict[str, NDArray]


@dataclass(frozen=True, eq=False)
class Answerer:
    """The fitted parts. Each question takes pictures and gives a row for each."""

    views: StoredViews
    classes: NDArray
    jury: Jury
    lcv: LCVTemplateClassifier | None
    #: None takes no second look.
    locator: Locator | None
    background: Background
    threshold: float

    def probabilities(self, pictures: Pictures, _: Any) -> Columns:
        """Weigh the classes."""
        return {"probabilities": self._hear(pictures)[0].probabilities}

    def names(self, pictures: Pictures, _: Any) -> Columns:
        """Name the best two classes, and tell whether the first is known."""
        return self._names(self._hear(pictures)[0])

    def names_and_poses(self, pictures: Pictures, _: Any) -> Columns:
        """Do `names`, and find the pose of the best class."""
        verdicts, images, masks = self._hear(pictures)
        best = verdicts.probabilities.argmax(axis=1)
        likenesses = [self.jury.likeness(verdicts, *each) for each in enumerate(best)]
        poses = [
            find_pose(self.lcv, self.views.viewpoints, *each)
            for each in zip(images, masks, likenesses, strict=True)
        ]
        columns = map(np.array, zip(*poses, strict=True))
        return self._names(verdicts) | dict(zip(Pose._fields, columns, strict=True))

    def _hear(self, pictures: Pictures) -> tuple[Verdicts, NDArray, NDArray]:
        """Give the verdicts, and the crops' images and masks that they rest on."""
        images, masks, _ = crop_all(pictures, background=self.background)
        images = with_channels(images, self.views.images.shape[3])
        verdicts = self.jury.hear(images, masks)
        if self.locator is None:
            return verdicts, images, masks
        for i in np.flatnonzero(verdicts.probabilities.max(axis=1) < DOUBT):
            if found := cut_again(pictures[i], self.background, self.locator):
                crop, detection = found
                images[i] = with_channels(crop.image[None], images.shape[3])[0]
                masks[i] = crop.mask
                again = self.jury.hear(images[i, None], masks[i, None])
                heed(again, detection, int(self.classes.searchsorted(detection.label)))
                for field in Verdicts._fields:
                    getattr(verdicts, field)[i] = getattr(again, field)[0]
        return verdicts, images, masks

    def _names(self, verdicts: Verdicts) -> Columns:
        ranked = np.argsort(-verdicts.probabilities, axis=1, kind="stable")[:, :2]
        names = self.classes[ranked]
        best = np.arange(len(ranked)), ranked[:, 0]
        return {
            "label": names[:, 0],
            "probability": verdicts.probabilities[best],
            "runner_up": names[:, 1]
            if names.shape[1] > 1
            else np.full(len(names), None),
            "score": verdicts.memberships[best],
            "known": verdicts.memberships[best] >= self.threshold,
        }
