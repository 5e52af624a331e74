"""Separate objects on a plain table, each recognised as if photographed alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._core.parallel import map_items
from skviews._image.boxes import box_of
from skviews._image.foreground import foreground_mask
from skviews._image.regions import Region, find_regions
from skviews._io.sources import PictureList
from skviews.detection.placement import silhouette
from skviews.detection.proposals import with_margin
from skviews.detection.windows import Picture, resized
from skviews.geometry import transform_points
from skviews.recognizer._answers import ANGLES, Answerer
from skviews.recognizer._catalogue import Catalogue
from skviews.recognizer._queries import name_columns
from skviews.recognizer._scenes.detection import THRESHOLD, Detection

#: The table that is left round a region, as a share of its longer side.
MARGIN = 0.2
#: The longer side of the smallest region, in pixels and as a share of the scene's.
LEAST_SIDE, LEAST_SHARE = 24, 0.02
NAMES = "label", "probability", "runner_up"


@dataclass(frozen=True, eq=False)
class Tray:
    """A scene's regions of foreground; none if it is cluttered."""

    picture: Picture
    regions: Sequence[Region]

    @classmethod
    def of(cls, picture: Picture) -> "Tray":
        """Find the regions of a picture."""
        least = max(LEAST_SIDE, int(LEAST_SHARE * picture.frame.max()))
        return cls(picture, find_regions(picture.pixels, least))

    def read(
        self, catalogue: Catalogue, answerer: Answerer, n_jobs: int | None
    ) -> list[Detection | None]:
        """Give the likeliest object of each region."""
        read_one = partial(self._read_one, catalogue, answerer)
        return list(map_items(read_one, self.regions, n_jobs=n_jobs))

    def settle(
        self, found: Sequence[Detection | None]
    ) -> tuple[list[Detection], list[Detection | None], NDArray | None]:
        """Sort the regions' detections into the known and the rest.

        Also give the pixels that the known ones take, or None if there is none.
        """
        known, doubtful, holders = [], [], list[Region]()
        for region, each in zip(self.regions, found, strict=True):
            if any(_holds(holder, region) for holder in holders):
                continue  # It is a label or a hole of a known object.
            if each and each.known:
                known.append(each)
                holders.append(region)
            elif not region.holds_others:
                doubtful.append(each)
        frame = self.picture.frame.astype(int)
        return known, doubtful, _drawn(holders, frame) > 0 if known else None

    def _read_one(
        self, catalogue: Catalogue, answerer: Answerer, region: Region
    ) -> Detection:
        pixels, corner = self._isolated(region)
        camera = (
            resized(self.picture.camera, np.ones(2), corner)
            if self.picture.is_calibrated
            else None
        )
        answer = answerer.together(PictureList([pixels]), [camera])
        columns = {
            "probabilities": answer.probabilities,
            "score": answer.scores,
        } | answer.find_poses()
        columns |= name_columns(columns, catalogue.classes, catalogue.threshold)
        found = {name: column.tolist()[0] for name, column in columns.items()}
        mask, inside = (
            np.zeros(self.picture.pixels.shape[:2], bool),
            _slices(region.box),
        )
        if mesh := catalogue.mesh_objects.get(found["label"]):
            shape, pose = (
                mesh.model.shape,
                mesh.model.shape_pose(columns["drawn_pose"][0]),
            )
            points = found["drawn_camera"].project(
                transform_points(pose, shape.vertices)
            )
            mask = silhouette(points + corner, shape.faces, mask.shape)
        else:
            mask[_slices([*corner, *(corner + pixels.shape[1::-1])])] = foreground_mask(
                pixels
            )
        visible = float(np.sum(mask[inside] & region.mask) / (mask.sum() + 1e-9))
        # The threshold of `recognize` becomes that of `locate`.
        score = float(
            np.interp(found["score"], [0, catalogue.threshold, 1], [0, THRESHOLD, 1])
        )
        return Detection(
            **{name: found[name] for name in (*NAMES, *ANGLES)},
            score=score,
            known=score >= THRESHOLD,
            box=box_of(mask),
            mask=mask,
            pose=columns["pose"][0],
            visible=visible,
        )

    def _isolated(self, region: Region) -> tuple[NDArray, NDArray]:
        """Give the pixels round a region, less its neighbours, and their corner."""
        frame = np.tile(self.picture.frame[2:], 2)
        box = with_margin(np.array(region.box), MARGIN).clip(0, frame).astype(int)
        pixels = self.picture.pixels[_slices(box)].copy()
        own = _drawn([region], box)
        others = _drawn(
            [r for r in self.regions if r is not region and not _holds(r, region)], box
        )
        others = cv2.dilate(others, np.ones((7, 7), np.uint8)) > own
        if others.any() and (is_table := ~others & (own == 0)).any():
            pixels[others] = np.median(pixels[is_table], axis=0)
        return pixels, box[:2]


def _slices(box: Sequence[int] | NDArray) -> tuple[slice, slice]:
    return slice(box[1], box[3]), slice(box[0], box[2])


def _holds(outer: Region, inner: Region) -> bool:
    return outer.holds_others and bool(
        (np.subtract(inner.box, outer.box) * [1, 1, -1, -1] >= 0).all()
    )


def _drawn(regions: Sequence[Region], box: NDArray) -> NDArray:
    """Give the uint8 mask of some regions, within a box of the scene."""
    out = np.zeros((box[2:] - box[:2])[::-1], np.uint8)
    for region in regions:
        shared = np.r_[
            np.maximum(region.box[:2], box[:2]), np.minimum(region.box[2:], box[2:])
        ]
        if (shared[:2] < shared[2:]).all():
            part = region.mask[_slices(shared - np.tile(region.box[:2], 2))]
            out[_slices(shared - np.tile(box[:2], 2))] |= part
    return out
