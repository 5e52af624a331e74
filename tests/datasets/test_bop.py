import json
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from skviews.datasets import load_bop
from skviews.geometry import Camera, make_poses
from skviews.metrics import mssd

K = [[50, 0, 16], [0, 51, 12], [0, 0, 1]]
#: A rod along z through (10, 0, 0) may spin, and be turned end over end.
FLIP = np.diag([1, -1, -1, 1])
INFO = {
    "diameter": 41.2,
    "symmetries_discrete": [FLIP.ravel().tolist()],
    "symmetries_continuous": [{"axis": [0, 0, 1], "offset": [10, 0, 0]}],
}
TRUTH = {
    "obj_id": 7,
    "cam_R_m2c": [0, -1, 0, 1, 0, 0, 0, 0, 1],
    "cam_t_m2c": [1, 2, 300],
}
SCENE = "test_primesense/000004"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / SCENE / "rgb").mkdir(parents=True)
    rod = trimesh.creation.cylinder(5, 40).apply_translation([10, 0, 0])
    rod.export(tmp_path / "models/obj_000007.ply")
    for number in 2, 10:
        Image.new("RGB", (32, 24)).save(tmp_path / SCENE / f"rgb/{number:06}.jpg")
    camera = {"cam_K": np.ravel(K).tolist()}
    for name, content in {
        "models/models_info.json": {"7": INFO},
        f"{SCENE}/scene_camera.json": {"2": camera, "10": camera},
        f"{SCENE}/scene_gt.json": {"2": [TRUTH], "10": []},
        f"{SCENE}/scene_gt_info.json": {
            "2": [{"visib_fract": 0.4, "bbox_obj": [3, 4, 10, 5]}],
            "10": [],
        },
    }.items():
        (tmp_path / name).write_text(json.dumps(content))
    return tmp_path


def test_reads_the_layout(root):
    data = load_bop(root)
    assert data.object_ids == {"obj_000007": 7}
    assert data.diameters == {"obj_000007": 41.2}
    np.testing.assert_allclose(data.meshes["obj_000007"].bounds[0], [5, -5, -20])
    assert [file.name for file in data.images] == ["000002.jpg", "000010.jpg"]
    assert (data.scene_ids, data.image_ids) == ([4, 4], [2, 10])
    assert (data.cameras, data.shapes) == ([Camera(K)] * 2, [(24, 32)] * 2)
    assert [names.tolist() for names in data.target] == [["obj_000007"], []]
    assert (data.poses[0][0] @ [1, 0, 0, 1]).tolist() == [1, 3, 300, 1]
    assert data.visible[0].tolist() == [0.4]
    assert data.boxes[0].tolist() == [[3, 4, 13, 9]]


def test_symmetries_forgive_any_spin_and_flip_but_no_tilt(root):
    data = load_bop(root)
    rod, symmetries = data.meshes["obj_000007"], data.symmetries["obj_000007"]
    true, offset = data.poses[0][0], np.array([10, 0, 0])

    def error(axes, angles):
        turn = Rotation.from_euler(axes, angles, degrees=True)
        moved = make_poses(turn.as_matrix(), offset - turn.apply(offset))
        return mssd(true, true @ moved, rod, symmetries)

    for spin in np.random.default_rng(0).uniform(0, 360, 5):
        assert error("zx", [spin, 0]) < 0.05
        assert error("zx", [spin, 180]) < 0.05
        assert error("zx", [spin, 90]) > 20


def test_optional_files(root):
    (root / "models_eval").mkdir()
    trimesh.creation.box().export(root / "models_eval/obj_000007.ply")
    targets = [{"scene_id": 4, "im_id": 2, "obj_id": 7, "inst_count": 1}]
    (root / "test_targets_bop19.json").write_text(json.dumps(targets))
    (root / SCENE / "scene_gt_info.json").unlink()
    data = load_bop(root)
    assert data.image_ids == [2]
    assert len(data.vertices["obj_000007"]) == 8
    assert np.isnan(data.visible).all()
    (root / SCENE / "scene_gt.json").unlink()
    (root / "test_primesense").rename(root / "val")
    assert [len(poses) for poses in load_bop(root, "val").poses] == [0, 0]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("models/models_info.json", {"8": INFO}, "obj_000007"),
        ("models/models_info.json", {"7": {}}, "diameter"),
        (f"{SCENE}/scene_camera.json", {}, "no entry '2'"),
        (f"{SCENE}/scene_camera.json", {"2": {"cam_K": [0] * 9}}, "camera matrix"),
        (f"{SCENE}/scene_gt.json", {"2": [TRUTH | {"obj_id": 3}]}, "3 has no mesh"),
        (f"{SCENE}/scene_gt.json", [1], "not as BOP"),
        (f"{SCENE}/scene_gt_info.json", {"2": []}, "0 entries for 1"),
    ],
)
def test_a_damaged_file_is_named(root, file, content, cause):
    (root / file).write_text(json.dumps(content))
    with pytest.raises(ValueError, match=f"{file.rpartition('/')[2]}.*{cause}"):
        load_bop(root)


def test_a_missing_or_ambiguous_folder_is_named(root):
    with pytest.raises(FileNotFoundError, match="no folder 'models'"):
        load_bop(root / SCENE)
    shutil.copytree(root / "test_primesense", root / "test_kinect")
    with pytest.raises(ValueError, match="choose one by split"):
        load_bop(root)
