"""Stored photos in scenes: their templates, and a candidate's affine warp.

The linear combination of views refines the last candidates further.
"""

import cmath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skviews._core.viewpoints import angle_between, to_directions
from skviews._image.boxes import box_of
from skviews._rendering import edges as columns
from skviews.detection.clutter import embedding, views
from skviews.detection.clutter.candidates import Candidate, Report
from skviews.detection.clutter.comparison import FILL, FINE, flow_constraints
from skviews.detection.clutter.scan import Proposal, Templates
from skviews.detection.clutter.scene import Scene
from skviews.detection.placement import MAX_STD
from skviews.geometry import rotation_from_viewpoint
from skviews.lcv import Match

#: What a step's shear costs, against the same movement by scale or roll.
STIFFNESS = 0.3
#: The side of the window in which views are combined.
LCV_SIDE = 128
#: The alpha from which a pixel is the object's, low enough for thin parts.
LEAST_ALPHA = 0.4
#: A roll is estimated to within this many degrees.
ROLL_TOLERANCE = 10
#: No gap between views counts as wider than this many degrees.
MAX_GAP = 30


def apparent_rolls(viewpoints: NDArray) -> NDArray:
    """Give the roll, in degrees, that the azimuth between views looks like near a pole."""
    rolls, is_posed = np.zeros(len(viewpoints)), ~np.isnan(viewpoints[:, 0])
    if len(angles := viewpoints[is_posed]):
        directions = to_directions(angles)
        nearest = KDTree(directions).query(directions, [min(2, len(angles))])[1][:, 0]
        gaps = angle_between(angles, angles[nearest]).clip(max=MAX_GAP)
        rolls[is_posed] = gaps / 2 * abs(np.tan(np.radians(angles[:, 1])))
        rolls[is_posed] += 180 * (90 - abs(angles[:, 1]) < gaps)
    return rolls.clip(max=180)


@dataclass(eq=False)
class FindablePhotos:
    """The stored views of one object, and their templates for the scan."""

    #: Square uint8 crops on black, their alpha, and their pixels to a training pixel.
    images: NDArray
    masks: NDArray
    scales: NDArray
    #: ``(n, 2)``, NaN where there is none.
    viewpoints: NDArray
    #: In degrees, for each view.
    max_rolls: NDArray
    #: Called as `LCVTemplateClassifier.match`, with one of these views as `near`.
    match: Callable[..., Match]
    templates: Templates = field(init=False)

    def describe(self) -> Templates:
        """Embed the views, whose places are in halves of a crop's side."""
        described = list(map(embedding.photo_harmonics, self.images, self.masks))
        # Views with no viewpoint are taken to lie far apart.
        rotations = Rotation.random(
            len(described), np.random.default_rng(0)
        ).as_matrix()
        if (is_posed := ~np.isnan(self.viewpoints[:, 0])).any():
            rotations[is_posed] = rotation_from_viewpoint(self.viewpoints[is_posed])
        self.templates = Templates.of(
            described, rotations, np.radians(self.max_rolls + ROLL_TOLERANCE)
        )
        return self.templates

    def radii(self, templates: Templates) -> NDArray:
        """Give each view's RMS radius: in its training picture's pixels, and NaN."""
        in_crop = templates.places[:, 2] * self.masks.shape[1] / 2
        return np.outer([1, np.nan], in_crop / self.scales)

    @cached_property
    def colors(self) -> tuple[NDArray, NDArray]:
        """Some of its pixels' colours, and their alpha."""
        alpha = self.masks[:, ::4, ::4].reshape(-1, 1) + 1e-3
        pixels = self.images[:, ::4, ::4].reshape(len(alpha), -1)
        return np.broadcast_to(pixels / alpha, (len(alpha), 3)), alpha[:, 0]

    @cached_property
    def is_grey(self) -> bool:
        """Whether the photos are grey, whatever the object is."""
        return not np.ptp(self.colors[0], axis=1).any()

    def place(self, scene: Scene, proposal: Proposal) -> "PhotoCandidate":
        """Give the warp that lays a view's mask where it is proposed."""
        half = self.masks.shape[1] / 2
        x, y, radius = self.templates.places[proposal.template] * half
        turn = cmath.rect(proposal.radius / radius, proposal.roll)
        warp = np.array(
            [[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0], [0, 0, 1]]
        )
        warp[:2, 2] = proposal.centroid - warp[:2, :2] @ [
            x + half - 0.5,
            y + half - 0.5,
        ]
        return PhotoCandidate(scene, proposal, self, warp)


@dataclass(eq=False)
class PhotoCandidate(Candidate):
    """A stored view, warped into the scene."""

    photos: FindablePhotos
    #: The 3 x 3 affine map from the stored crop's pixels to the scene's.
    warp: NDArray
    #: Once finished: the best combination of views, and its window's map to the scene.
    match: Match | None = None
    lcv_to_picture: NDArray = field(init=False)

    @property
    def circle(self) -> tuple[float, float, float]:
        """About where it lies: a centre's x and y, and a radius, in pixels."""
        half = self.photos.masks.shape[1] / 2
        x, y = self.warp[:2] @ [half, half, 1]
        return (
            x,
            y,
            2 * half * abs(self._turn) * self.photos.templates.places[self._view, 2],
        )

    @property
    def roll(self) -> float:
        """The counter-clockwise turn from the stored view, in degrees."""
        return -float(np.degrees(cmath.phase(self._turn)))

    def angle_to(self, other: Self) -> float:
        """Give the larger of the changes in roll and in viewpoint."""
        roll = abs((self.roll - other.roll + 180) % 360 - 180)
        if self._view == other._view:
            return roll
        turn = angle_between(*self.photos.viewpoints[[self._view, other._view]])
        return max(roll, float(np.nan_to_num(turn, nan=180)))

    def finish(self) -> Self:
        """Combine the neighbouring views to fit the pixels, and compare with that."""
        self.lcv_to_picture = self._frame(LCV_SIDE)
        box = np.array(box_of(self._warped(self.lcv_to_picture, LCV_SIDE)[1] > 64))
        pixels = self.scene.square(self.lcv_to_picture, LCV_SIDE)[..., :3]
        options = {"roll": self.roll, "box": box, "loss": "robust"}
        self.match = self.photos.match(pixels, near=self._view, **options)
        return self.look(FINE)

    def report(self, look_alikes: Sequence[Self], *, canonical: bool) -> Report:
        """Give the angles of the combination of views."""
        assert self.match is not None
        no_pose = np.full((4, 4), np.nan)
        azimuth, elevation = viewpoint = self.match.viewpoint
        if np.isnan(azimuth):
            return Report(np.nan, np.nan, np.nan, np.nan, no_pose)
        others = [each.match.viewpoint for each in look_alikes if each.match]
        std = 2 * self.match.viewpoint_std + 1
        std += np.nanmax(angle_between(viewpoint, others)) / 2
        return Report(azimuth, elevation, self.match.roll, min(std, MAX_STD), no_pose)

    def mask(self) -> NDArray:
        """Give the finished view's pixels in the scene, hidden ones included."""
        assert self.match is not None
        mask, zoom = np.zeros(self.scene.shape, bool), self.scene.picture.zoom
        warp = zoom[:, None] * self.lcv_to_picture[:2]
        warp[:, 2] += (zoom - 1) / 2
        corners = (warp @ [[0, LCV_SIDE], [0, LCV_SIDE], [1, 1]]).T
        (x0, y0), (x1, y1) = corners.clip(0, mask.shape[::-1]).astype(int).tolist()
        if x0 < x1 and y0 < y1:
            warp[:, 2] -= x0, y0
            alpha = cv2.warpAffine(self.match.coverage, warp, (x1 - x0, y1 - y0))
            mask[y0:y1, x0:x1] = alpha >= min(LEAST_ALPHA, self.match.coverage.max())
        return mask

    @property
    def _view(self) -> int:
        return int(self.proposal.template)

    @property
    def _turn(self) -> complex:
        (a, b, _), (c, d, _) = self.warp[:2]
        return complex(a + d, c - b) / 2

    def _frame(self, side: int) -> NDArray:
        """Give the map to the scene of a window round the view."""
        points = cv2.findNonZero(self.photos.masks[self._view]).astype(np.float32)
        points = cv2.transform(cv2.convexHull(points), self.warp[:2]).reshape(-1, 2)
        low, high = points.min(axis=0), points.max(axis=0)
        step = ((high - low).max() + 1) / (FILL * side)
        x, y = (low + high) / 2 - step * (side - 1) / 2
        return np.array([[step, 0, x], [0, step, y], [0, 0, 1]], float)

    def _warped(self, to_picture: NDArray, side: int) -> list[NDArray]:
        warp = np.linalg.solve(to_picture, self.warp)[:2]
        stored = self.photos.images[self._view], self.photos.masks[self._view]
        return [cv2.warpAffine(each, warp, (side, side)) for each in stored]

    def _draw(self, side: int) -> None:
        if self.match is None:
            self.to_picture = self._frame(side)
            drawn = self._warped(self._frame(LCV_SIDE), LCV_SIDE)
        else:
            zoom = LCV_SIDE / side
            shift = (zoom - 1) / 2
            self.to_picture = self.lcv_to_picture @ [
                [zoom, 0, shift],
                [0, zoom, shift],
                [0, 0, 1],
            ]
            planes = self.match.paint.transpose(1, 2, 0), self.match.coverage
            drawn = [cv2.convertScaleAbs(each, alpha=255) for each in planes]
        image, alpha = (
            cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA)
            for each in drawn
        )
        self.view = views.photo_view(np.atleast_3d(image), alpha)
        self.pixels = self.scene.square(self.to_picture, side)

    def _move(self) -> None:
        """Fit shift, scale, roll and shear to the flow, by weighted least squares."""
        side = len(self.view)
        steps = (np.arange(side // views.CELL) + 0.5) * views.CELL - side / 2
        points = np.dstack([*np.meshgrid(steps, steps), np.zeros((len(steps),) * 2)])
        rows, found = flow_constraints(*self.comparison[:2], points)
        x, y = rows[:, columns.POINT : columns.POINT + 2].T
        u, v = rows[:, [columns.NORMAL_X, columns.NORMAL_Y]].T
        design = np.array(
            [u, v, u * x + v * y, v * x - u * y, u * x - v * y, u * y + v * x]
        )
        weighted = design * found[:, 1] * rows[:, columns.WEIGHT]
        normal = weighted @ design.T
        ridge = 1e-3 + normal[2:4, 2:4].trace() / 2 * np.array(
            [0, 0, 0.01, 0.01, STIFFNESS, STIFFNESS]
        )
        dx, dy, *change = np.linalg.solve(
            normal + np.diag(ridge), weighted @ found[:, 0]
        )
        a, b, c, d = np.clip(change, -0.25, 0.25)
        step, middle = (
            np.array([[1 + a + c, d - b, dx], [d + b, 1 + a - c, dy], [0, 0, 1]]),
            (side - 1) / 2,
        )
        step[:2, 2] += middle - step[:2, :2].sum(axis=1) * middle
        self.warp = self.to_picture @ step @ np.linalg.solve(self.to_picture, self.warp)
