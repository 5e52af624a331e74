import csv
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.utils import Bunch

from skviews.datasets import load_bop
from skviews.geometry import make_poses
from skviews.metrics import mspd, mssd, pose_recall

K = np.array([[500.0, 0, 320], [0, 480, 240], [0, 0, 1]])


def at(x, y=0, z=1000):
    return make_poses(np.eye(3), [x, y, z])


def found(x, score=1.0, label="nut"):
    return SimpleNamespace(label=label, pose=at(x), score=score)


def one_picture(places, visible=1.0, width=640):
    """Give nuts, each a point of diameter 100, of which 2 units make a pixel."""
    return Bunch(
        meshes={"nut": None, "bolt": None},
        vertices={"nut": np.zeros((1, 3))},
        diameters={"nut": 100},
        symmetries={"nut": np.eye(4)[None]},
        images=["photo.png"],
        cameras=[K],
        shapes=[(480, width)],
        target=[np.array(["nut"] * len(places))],
        poses=[np.array([at(x) for x in places])],
        visible=[np.broadcast_to(visible, len(places))],
    )


@pytest.mark.parametrize("seed", range(5))
def test_errors_follow_their_definitions(seed):
    random = np.random.default_rng(seed)
    vertices = 30 * random.standard_t(4, size=(500, 3))
    rotations = Rotation.random(102, random).as_matrix()
    true, predicted, *symmetries = make_poses(rotations, random.normal(0, 9, (102, 3)))
    true[2, 3], predicted[2, 3] = 900, 930

    def place(pose):
        return vertices @ pose[:3, :3].T + pose[:3, 3]

    def project(pose):
        return cv2.projectPoints(place(pose), np.zeros(3), np.zeros(3), K, None)[0]

    expected = [
        min(
            np.linalg.norm(view(true @ symmetry) - view(predicted), axis=-1).max()
            for symmetry in [np.eye(4), *symmetries]
        )
        for view in (place, project)
    ]
    assert mssd(true, predicted, vertices, symmetries) == pytest.approx(expected[0])
    assert mspd(true, predicted, vertices, K, symmetries) == pytest.approx(expected[1])


def test_no_pose_or_one_behind_the_camera_is_infinitely_wrong():
    assert mssd(at(0), at(np.nan), np.eye(3)) == np.inf
    assert mspd(at(0), at(0, z=-1000), np.eye(3), K) == np.inf


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="predicted is transposed"):
        mssd(at(0), at(0).T, np.eye(3))
    with pytest.raises(ValueError, match="mesh must be"):
        mssd(at(0), at(0), np.eye(4))
    with pytest.raises(ValueError, match="symmetries must be 4 x 4"):
        mssd(at(0), at(0), np.eye(3), [np.eye(3)])
    with pytest.raises(ValueError, match="2 entries for 1 pictures"):
        pose_recall(one_picture([0]), [[], []])
    with pytest.raises(ValueError, match="names like 'nut'"):
        pose_recall(one_picture([0]), [[found(0, label=1)]])
    with pytest.raises(ValueError, match="no true pose"):
        pose_recall(one_picture([0]), [[]], labels=["bolt"])


def test_recall_worked_by_hand():
    # 22 units are 22% of the diameter and 11 pixels, or 5.5 in a picture twice as wide.
    data, detections = one_picture([0]), [[found(22)]]
    assert pose_recall(data, detections, measure="mssd") == pytest.approx(0.6)
    assert pose_recall(data, detections, measure="mspd") == pytest.approx(0.8)
    assert pose_recall(data, detections) == pytest.approx(0.7)
    assert pose_recall(one_picture([0], width=1280), detections) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("places", "visible", "detections", "recall"),
    [
        ([0], 1, [], 0),
        ([0], 1, [found(0, label="bolt")], 0),
        ([0], 1, [found(0, 0.5), found(300, 0.9)], 0),
        ([0, 300], 1, [found(0, 0.5), found(300, 0.9)], 1),
        ([0, 300], 1, [found(0), found(1)], 0.5),
        ([0, 300], [0.1, 0.09], [found(0)], 1),
        ([0, 300], np.nan, [found(0)], 0.5),
    ],
)
def test_only_the_best_detections_count_and_each_once(
    places, visible, detections, recall
):
    assert pose_recall(one_picture(places, visible), [detections]) == recall


def test_the_published_network_has_its_known_recalls(real_data):
    folder = real_data("lmo")
    data = load_bop(folder)
    detections = {number: [] for number in data.image_ids}
    with (folder / "trained-network_lmo-test.csv").open() as file:
        for row in csv.DictReader(file):
            rotation, shift = (np.array(row[key].split(), float) for key in "Rt")
            detections[int(row["im_id"])].append(
                SimpleNamespace(
                    label=f"obj_{int(row['obj_id']):06}",
                    pose=make_poses(rotation.reshape(3, 3), shift),
                    score=float(row["score"]),
                )
            )
    for measure, known in ("mssd", 0.57), ("mspd", 0.77):
        recall = pose_recall(data, list(detections.values()), measure=measure)
        assert recall == pytest.approx(known, abs=0.005)
