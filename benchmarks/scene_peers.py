"""OpenCV's ways to find known objects. Each is built from crops, and called on a scene.

A call gives (score, label, box) for each detection, the best first.
"""

import cv2
import numpy as np

from skviews._image.boxes import box_iou, box_of

SCALES = np.geomspace(0.63, 1.52, 8)
ROLLS = -10, 0, 10


def posed(views, index, scale, roll=0):
    """Give a stored view at `scale` times its training size, and its mask."""
    planes = np.dstack([views.images[index], views.masks[index]])
    zoom = scale / views.scales[index]
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    planes = cv2.resize(planes, None, fx=zoom, fy=zoom, interpolation=how)
    turn = cv2.getRotationMatrix2D((len(planes) / 2, len(planes) / 2), roll, 1)
    planes = cv2.warpAffine(planes, turn, planes.shape[:2])
    mask = planes[..., -1] > 127
    x0, y0, x1, y1 = box_of(mask)
    colour = (255.0 * planes[..., :-1] / planes[..., -1:].clip(1)).clip(0, 255)
    return colour[y0:y1, x0:x1].astype(np.uint8), mask[y0:y1, x0:x1].astype(np.uint8)


def grey(picture):
    if picture.shape[2] == 1:
        return picture[..., 0]
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def suppress(found):
    kept = []
    for one in sorted(found, key=lambda one: -one[0]):
        if not kept or box_iou(one[2], [box for *_, box in kept]).max() < 0.3:
            kept.append(one)
    return kept


class MatchTemplate:
    """Masked correlation: all views and scales at a quarter size, the best in full."""

    def __init__(self, views):
        self.views = views
        self.small = [
            (index, scale, *posed(views, index, scale / 4))
            for index in range(len(views.labels))
            for scale in SCALES
        ]

    def __call__(self, scene):
        scene = grey(scene)
        small = cv2.resize(scene, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        peaks = [
            (*self.peak(small, image, mask), index, scale)
            for index, scale, image, mask in self.small
        ]
        # A small template correlates well by chance, so each size sends its own best.
        peaks.sort(key=lambda peak: -peak[0])
        best = [[p for p in peaks if p[3] == scale][:40] for scale in SCALES]
        return suppress(
            self.look_closer(scene, 4 * np.array(corner), index, scale, roll)
            for group in best
            for _, corner, index, scale in group
            for roll in ROLLS
        )

    def look_closer(self, scene, corner, index, scale, roll):
        image, mask = posed(self.views, index, scale, roll)
        height, width = mask.shape
        x, y = (corner - 12).clip(0)
        part = scene[y : y + height + 24, x : x + width + 24]
        score, (right, down) = self.peak(part, image, mask)
        box = np.add([x + right, y + down] * 2, [0, 0, width, height])
        return score, self.views.labels[index], box

    @staticmethod
    def peak(scene, image, mask):
        if np.less(scene.shape, mask.shape).any():
            return 0.0, (0, 0)
        scores = cv2.matchTemplate(scene, grey(image), cv2.TM_CCOEFF_NORMED, mask=mask)
        scores[~(abs(scores) <= 1)] = 0  # Flat parts give NaN and infinity.
        return cv2.minMaxLoc(scores)[1::2]


class Sift:
    """SIFT keypoints vote for views, and RANSAC fits a similarity to each view's."""

    def __init__(self, views):
        self.labels, self.sift = views.labels, cv2.SIFT_create(contrastThreshold=0.02)
        self.corners, owners, points, rows = [], [], [], []
        for index in range(len(views.labels)):
            image, mask = posed(views, index, 1)
            height, width = mask.shape
            self.corners.append(np.add([[0, 0], [width, height]], 16))
            picture = np.pad(grey(image) * mask, 16)
            keypoints, descriptors = self.sift.detectAndCompute(picture, None)
            owners += [index] * len(keypoints)
            points += [keypoint.pt for keypoint in keypoints]
            rows += [descriptors] if keypoints else []
        self.owners, self.points = np.array(owners), np.array(points)
        self.rows = np.vstack(rows)
        self.index = cv2.flann_Index(self.rows, {"algorithm": 1, "trees": 4})

    def __call__(self, scene):
        keypoints, descriptors = self.sift.detectAndCompute(grey(scene), None)
        seen = np.array([keypoint.pt for keypoint in keypoints])
        nearest, squares = self.index.knnSearch(descriptors, 12, params={"checks": 64})
        # Lowe's ratio test, against the nearest keypoint of another object.
        labels = self.labels[self.owners[nearest]]
        rival = np.where(labels != labels[:, :1], squares, squares[:, -1:]).min(axis=1)
        query, rank = np.nonzero(squares < 0.8**2 * rival[:, None])
        stored = nearest[query, rank]
        views, votes = np.unique(self.owners[stored], return_counts=True)
        found = []
        for view in views[votes >= 3]:
            own = self.owners[stored] == view
            matrix, inliers = cv2.estimateAffinePartial2D(
                self.points[stored[own]], seen[query[own]], ransacReprojThreshold=4
            )
            if matrix is not None and 0.5 < np.hypot(*matrix[0, :2]) < 1.9:
                corners = self.corners[view]
                centre = matrix @ [*corners.mean(axis=0), 1]
                half = np.hypot(*matrix[0, :2]) * (corners[1] - corners[0]) / 2
                box = np.append(centre - half, centre + half)
                found.append((int(inliers.sum()), self.labels[view], box))
        return suppress(found)


class Line2D:
    """Hinterstoisser's gradient templates, of every view, scale and roll."""

    def __init__(self, views):
        self.detector = cv2.linemod.getDefaultLINE()
        for index, label in enumerate(views.labels):
            for scale in SCALES:
                for roll in ROLLS:
                    image, mask = posed(views, index, scale, roll)
                    picture = np.broadcast_to(image * mask[..., None], (*mask.shape, 3))
                    picture = np.pad(picture, ((8, 8), (8, 8), (0, 0)))
                    mask = cv2.dilate(np.pad(255 * mask, 8), None)
                    self.detector.addTemplate([picture], str(label), mask)

    def __call__(self, scene):
        found = []
        for match in self.detector.match([scene], 80)[0][:3000]:
            template = self.detector.getTemplates(match.class_id, match.template_id)[0]
            box = np.add(
                [match.x, match.y] * 2, [0, 0, template.width, template.height]
            )
            found.append((match.similarity, match.class_id, box))
        return suppress(found)


PEERS = {"matchTemplate": MatchTemplate, "SIFT with RANSAC": Sift}
if hasattr(cv2, "linemod"):
    PEERS["LINE-2D"] = Line2D
