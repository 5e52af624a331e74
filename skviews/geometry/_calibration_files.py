"""Find the camera matrix and the distortion in OpenCV's, ROS's and BOP's files."""

import json
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews.geometry._poses import as_floats

# The names in use, in lower case and without underscores.
MATRIX_KEYS = ("cameramatrix", "camk", "k", "mtx")
DISTORTION_KEYS = (
    "distortioncoefficients",
    "distcoeffs",
    "distcoeff",
    "distortion",
    "dist",
    "d",
)
#: ROS's names for the models that `Camera` has.
DISTORTION_MODELS = ("", "plumb_bob", "rational_polynomial")


def read_calibration(file: Path, image_id: int | None) -> tuple[NDArray, Any]:
    """Give the matrix in a file, and its distortion coefficients or None."""
    text = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    content = json.loads(text) if text.startswith("{") else _parse_with_opencv(text)
    if not (content and all(key.isdecimal() for key in content)):
        return _calibration(content)
    if image_id is not None:
        by_id = {int(key): entry for key, entry in content.items()}
        if image_id not in by_id:
            raise ValueError(f"it has no picture {image_id!r}.")
        return _calibration(by_id[image_id])
    first, *others = map(_calibration, content.values())
    if not all(np.array_equal(first[0], matrix) for matrix, _ in others):
        raise ValueError("its pictures have different cameras; choose one by image_id.")
    return first


def _parse_with_opencv(text: str) -> dict[str, Any]:
    if not text.startswith(("<", "%YAML")):
        # Unlike ROS, OpenCV needs a header, and lists that lie deeper than their keys.
        text = "%YAML:1.0\n" + re.sub(r"(?m)^(?= *- )", "  ", text)
    storage = cv2.FileStorage()
    try:
        storage.open(f"{text}\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        content = _to_python(storage.root())
    except cv2.error:
        raise ValueError("it is not YAML, XML or JSON that OpenCV can parse.") from None
    return content if isinstance(content, dict) else {}


def _to_python(node: cv2.FileNode) -> Any:
    if node.isMap():
        return {key: _to_python(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if node.isSeq():
        return [_to_python(node.at(index)) for index in range(node.size())]
    return node.real() if node.isReal() or node.isInt() else node.string()


def _calibration(entry: Any) -> tuple[NDArray, Any]:
    items = entry.items() if isinstance(entry, dict) else ()
    fields = {key.lower().replace("_", ""): value for key, value in items}
    model = "fisheye" if fields.get("fisheyemodel") else fields.get("distortionmodel")
    if model is not None and model not in DISTORTION_MODELS:
        raise ValueError(
            f"its distortion model is {model!r}, and only OpenCV's standard one is "
            "supported. Undistort the pictures first."
        )
    matrix = _numbers(fields, MATRIX_KEYS)
    if matrix is None and {"fx", "fy", "cx", "cy"} <= fields.keys():
        matrix = [fields["fx"], 0, fields["cx"], 0, fields["fy"], fields["cy"], 0, 0, 1]
    if matrix is None:
        raise ValueError("it has no camera_matrix, K or cam_K, nor fx, fy, cx and cy.")
    numbers = as_floats(matrix, "the camera matrix")
    square = numbers.reshape(3, 3) if numbers.size == 9 else numbers
    return square, _numbers(fields, DISTORTION_KEYS)


def _numbers(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """Give the first field that is present, without its rows and cols."""
    value = next((fields[key] for key in keys if key in fields), None)
    return value.get("data", value) if isinstance(value, dict) else value
