"""Data sets in the layout of the BOP benchmark."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial.transform import Rotation
from sklearn.utils import Bunch

from skviews._io.files import StrPath
from skviews._io.picture_files import is_picture_name
from skviews.datasets._mesh_files import load_meshes
from skviews.geometry import Camera, check_poses, make_poses

#: The folders that may hold the meshes, and a scene's pictures; the first is taken.
MODEL_FOLDERS, PICTURE_FOLDERS = ("models", "models_cad"), ("rgb", "gray")
#: BOP's steps round a continuous symmetry: none moves a point by 1% of the diameter.
N_TURNS = math.ceil(math.pi / 0.01)


def load_bop(path: StrPath, split: str | None = None) -> Bunch:
    """Read the meshes, cameras and true poses of a data set in BOP's layout.

    Parameters
    ----------
    path : str or path-like
        The folder that holds ``models`` and ``test``.
    split : str, optional
        The folder of scenes to read, such as "val". By default it is "test", or the
        only one whose name starts so. Of test scenes, only the pictures named in any
        ``test_targets_bop19.json`` are taken.

    Returns
    -------
    data : sklearn.utils.Bunch
        For the objects, dicts by name, which is the mesh file's, as "obj_000001":

        meshes : trimesh.Trimesh
            In the file's frame and units, which are millimetres.
        object_ids, diameters : int, float
            BOP's number, and the greatest distance between two vertices.
        symmetries : ndarray of shape (k, 4, 4)
            The identity first. A continuous symmetry is taken in 315 steps.
        vertices : ndarray of shape (v, 3)
            Those on which errors are measured: of ``models_eval``, if it is there.

        For the pictures, lists with an entry for each:

        images : pathlib.Path
            The file, whose pixels are not read.
        scene_ids, image_ids : int
            BOP's numbers.
        cameras, shapes : skviews.geometry.Camera, (int, int)
            The camera, and the height and width.
        target, poses : ndarrays of shapes (k,) and (k, 4, 4)
            The name and true pose of each object in it; none if they are not published.
        visible : ndarray of shape (k,)
            The share of each that shows; NaN without ``scene_gt_info.json``.
        boxes : ndarray of shape (k, 4)
            x0, y0, x1, y1, hidden parts included; NaN where unknown.

    Raises
    ------
    FileNotFoundError
        If a folder or file of the layout is missing.
    ValueError
        If a file is damaged.

    See Also
    --------
    skviews.metrics.pose_recall : Scores detections against this truth.
    """
    root = Path(path).expanduser()
    objects = _read_objects(root)
    names = {number: name for name, number in objects["object_ids"].items()}
    folder = _first_folder(root, [split] if split else _test_splits(root))
    wanted = _read_targets(root) if folder.name.startswith("test") else None
    pictures = [
        picture
        for scene in sorted(folder.iterdir())
        if scene.is_dir() and scene.name.isdecimal()
        for picture in _read_scene(scene, names, wanted)
    ]
    if not pictures:
        raise ValueError(
            f"{folder} holds no picture of a scene, as 000001/rgb/000000.png."
        )
    fields = {field: [each[field] for each in pictures] for field in pictures[0]}
    return Bunch(**objects, **fields)


def is_bop_folder(path: Path) -> bool:
    """Tell whether a folder has its meshes where BOP keeps them."""
    return any((path / name / "models_info.json").exists() for name in MODEL_FOLDERS)


def _read_objects(root: Path) -> dict[str, dict[str, Any]]:
    folder = _first_folder(root, MODEL_FOLDERS)
    file, meshes = folder / "models_info.json", load_meshes(folder)
    scored = (
        load_meshes(root / "models_eval") if (root / "models_eval").is_dir() else {}
    )
    with _reading(file) as content:
        ids = {f"obj_{int(key):06}": int(key) for key in content}
        if strays := sorted(meshes.keys() - ids):
            raise KeyError(strays[0])
        infos = {name: content[str(ids[name])] for name in meshes}
        return {
            "meshes": meshes,
            "object_ids": {name: ids[name] for name in meshes},
            "diameters": {name: float(infos[name]["diameter"]) for name in meshes},
            "symmetries": {name: _symmetries(infos[name]) for name in meshes},
            "vertices": {
                name: np.asarray(scored.get(name, mesh).vertices)
                for name, mesh in meshes.items()
            },
        }


def _symmetries(info: dict[str, Any]) -> NDArray:
    """Give each discrete symmetry, followed by each step of each continuous one."""
    discrete = np.reshape(info.get("symmetries_discrete", []), (-1, 4, 4))
    check_poses(discrete, "symmetries_discrete")
    steps, angles = [np.eye(4)], np.arange(1, N_TURNS) * 2 * np.pi / N_TURNS
    for symmetry in info.get("symmetries_continuous", []):
        axis, offset = np.array(symmetry["axis"]), np.array(symmetry["offset"])
        if not axis.any():
            raise ValueError("a continuous symmetry has no axis")
        turns = Rotation.from_rotvec(np.outer(angles, axis / np.linalg.norm(axis)))
        steps.extend(make_poses(turns.as_matrix(), offset - turns.apply(offset)))
    return np.vstack([np.array(steps) @ each for each in (np.eye(4), *discrete)])


def _test_splits(root: Path) -> list[str]:
    splits = sorted(each.name for each in root.glob("test*") if each.is_dir())
    if len(splits) > 1 and "test" not in splits:
        raise ValueError(f"{root} has the test sets {splits}; choose one by split.")
    return ["test", *splits]


def _read_targets(root: Path) -> set[tuple[int, int]] | None:
    """Give the scene and picture of all that BOP scores, or None if it does not say."""
    if not (file := root / "test_targets_bop19.json").exists():
        return None
    with _reading(file) as targets:
        return {(target["scene_id"], target["im_id"]) for target in targets}


def _read_scene(
    scene: Path, names: dict[int, str], wanted: set[tuple[int, int]] | None
) -> Iterator[dict[str, Any]]:
    files = {
        int(file.stem): file
        for file in sorted(_first_folder(scene, PICTURE_FOLDERS).iterdir())
        if is_picture_name(file) and file.stem.isdecimal()
        if wanted is None or (int(scene.name), int(file.stem)) in wanted
    }
    with _reading(scene / "scene_camera.json") as content:
        cameras = {
            i: Camera(np.reshape(content[str(i)]["cam_K"], (3, 3))) for i in files
        }
    with _reading(scene / "scene_gt.json", optional=True) as content:
        truths = {i: _truth(content[str(i)] if content else [], names) for i in files}
    with _reading(scene / "scene_gt_info.json", optional=True) as content:
        for i, truth in truths.items():
            truth |= _visibility(
                content[str(i)] if content else None, len(truth["poses"])
            )
    for i, file in files.items():
        with Image.open(file) as picture:
            where = {"images": file, "scene_ids": int(scene.name), "image_ids": i}
            camera = {"cameras": cameras[i], "shapes": (picture.height, picture.width)}
        yield where | camera | truths[i]


def _truth(entries: list[dict], names: dict[int, str]) -> dict[str, NDArray]:
    if unknown := [each["obj_id"] for each in entries if each["obj_id"] not in names]:
        raise ValueError(f"object {unknown[0]} has no mesh")
    rotations = np.reshape(
        [each["cam_R_m2c"] for each in entries], (len(entries), 3, 3)
    )
    shifts = np.reshape([each["cam_t_m2c"] for each in entries], (len(entries), 3))
    target = np.array([names[each["obj_id"]] for each in entries], str)
    return {"target": target, "poses": make_poses(rotations, shifts)}


def _visibility(entries: list[dict] | None, count: int) -> dict[str, NDArray]:
    visible, boxes = np.full(count, np.nan), np.full((count, 4), np.nan)
    if entries is not None and len(entries) != count:
        raise ValueError(f"it has {len(entries)} entries for {count} true poses")
    for index, entry in enumerate(entries or []):
        visible[index], (x, y, width, height) = entry["visib_fract"], entry["bbox_obj"]
        if width >= 0:  # BOP writes -1 for an object that is out of sight.
            boxes[index] = x, y, x + width, y + height
    return {"visible": visible, "boxes": boxes}


def _first_folder(parent: Path, names: tuple[str, ...] | list[str]) -> Path:
    for name in names:
        if (parent / name).is_dir():
            return parent / name
    raise FileNotFoundError(
        f"{parent} is not in BOP's layout: it has no folder {names[0]!r}."
    )


@contextmanager
def _reading(file: Path, *, optional: bool = False) -> Iterator[Any]:
    """Give a JSON file's content, and name the file in any error that it leads to."""
    try:
        is_absent = optional and not file.exists()
        yield None if is_absent else json.loads(file.read_bytes())
    except KeyError as error:
        raise ValueError(f"{file} has no entry {error}.") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{file} is not as BOP defines it: {error}") from None
