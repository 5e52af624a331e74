"""The pinhole camera with lens distortion, and the checks of camera arguments."""

import os
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from skviews.geometry._calibration_files import read_calibration
from skviews.geometry._poses import as_floats

#: How many coefficients OpenCV's models of distortion have.
DISTORTION_LENGTHS = (4, 5, 8, 12, 14)
#: OpenCV's default of five iterations leaves whole pixels of error in a wide lens.
CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-10)
# OpenCV 5 merged the first function into the second.
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


class Camera:
    """A calibrated camera: OpenCV's pinhole model, with lens distortion.

    In its frame x points right, y down and z forward. Pixel (0, 0) is the centre of
    the top-left pixel. A camera cannot be changed once it is made.

    Parameters
    ----------
    matrix : array-like of shape (3, 3)
        ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``, in pixels.
    distortion : array-like of 4, 5, 8, 12 or 14 numbers, default=None
        The coefficients in OpenCV's order: k1, k2, p1, p2, k3 and so on.

    Examples
    --------
    >>> from skviews.geometry import Camera
    >>> camera = Camera([[500, 0, 320], [0, 500, 240], [0, 0, 1]])
    >>> camera.project([[10, -20, 1000]])
    array([[325., 230.]])
    >>> camera.normalize([[325, 230]])
    array([[ 0.01, -0.02]])
    """

    __slots__ = ("_distortion", "_matrix")

    def __init__(self, matrix: ArrayLike, distortion: ArrayLike | None = None) -> None:
        self._matrix = _check_matrix(matrix)
        self._distortion = None if distortion is None else _check_distortion(distortion)

    @classmethod
    def from_file(cls, path: str | os.PathLike, *, image_id: int | None = None) -> Self:
        """Read a calibration file.

        Parameters
        ----------
        path : str or path-like
            OpenCV's YAML, XML or JSON, ROS's YAML, or BOP's ``camera.json`` or
            ``scene_camera.json``.
        image_id : int, default=None
            Which picture's camera to take from a ``scene_camera.json``. It is needed
            only where they differ.

        Returns
        -------
        camera : Camera
            The camera in the file.
        """
        file = Path(path).expanduser()
        try:
            return cls(*read_calibration(file, image_id))
        except ValueError as error:
            raise ValueError(f"Cannot read a camera from {file}: {error}") from None

    @property
    def matrix(self) -> NDArray:
        """The ``(3, 3)`` camera matrix."""
        return self._matrix

    @property
    def distortion(self) -> NDArray | None:
        """The distortion coefficients, or None if there are none."""
        return self._distortion

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """The focal lengths and the principal point: fx, fy, cx, cy."""
        (fx, _, cx), (_, fy, cy), _ = self._matrix.tolist()
        return fx, fy, cx, cy

    @property
    def is_pinhole(self) -> bool:
        """Whether `intrinsics` is all there is, with no distortion and no skew."""
        return self._lens is None and not self._matrix[0, 1]

    @property
    def _lens(self) -> NDArray | None:
        """The distortion, if it has any effect."""
        is_absent = self._distortion is None or not self._distortion.any()
        return None if is_absent else self._distortion

    def project(self, points: ArrayLike) -> NDArray:
        """Give the pixels at which points in the camera's frame appear.

        Parameters
        ----------
        points : array-like of shape (..., 3)
            Points in the camera's frame.

        Returns
        -------
        pixels : ndarray of shape (..., 2)
            Pixel (x, y); NaN for a point that is not in front of the camera.
        """
        xyz = _check_rows(points, "points", 3)
        rays = xyz / np.where(xyz[..., 2:] > 0, xyz[..., 2:], np.nan)
        flat = rays[..., :2]
        if self._lens is not None and flat.size:
            still = np.zeros(3)
            distorted, _ = cv2.projectPoints(
                rays.reshape(-1, 1, 3), still, still, np.eye(3), self._lens
            )
            flat = distorted.reshape(flat.shape)
        return flat @ self._matrix[:2, :2].T + self._matrix[:2, 2]

    def normalize(self, pixels: ArrayLike) -> NDArray:
        """Give the rays through pixels, free of distortion. It undoes `project`.

        Parameters
        ----------
        pixels : array-like of shape (..., 2)
            Pixel (x, y).

        Returns
        -------
        rays : ndarray of shape (..., 2)
            (x / z, y / z) of the points that appear there.
        """
        centred = _check_rows(pixels, "pixels", 2) - self._matrix[:2, 2]
        flat = centred @ np.linalg.inv(self._matrix[:2, :2]).T
        if self._lens is None or not flat.size:
            return flat
        same = np.eye(3)
        rays = _undistort(
            flat.reshape(-1, 1, 2), same, self._lens, R=same, P=same, criteria=CONVERGED
        )
        return rays.reshape(flat.shape)

    def _arguments(self) -> tuple[list, list | None]:
        distortion = None if self._distortion is None else self._distortion.tolist()
        return self._matrix.tolist(), distortion

    def __reduce__(self) -> tuple:
        return type(self), self._arguments()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash(self.intrinsics)

    def __repr__(self) -> str:
        matrix, distortion = self._arguments()
        lens = "" if distortion is None else f", distortion={distortion}"
        return f"Camera({matrix}{lens})"


def check_camera(camera: Camera | ArrayLike) -> Camera:
    """Return a `camera` argument as a `Camera`.

    Parameters
    ----------
    camera : Camera or array-like of shape (3, 3)
        A camera, or its bare matrix.

    Returns
    -------
    camera : Camera
        The same camera.
    """
    if isinstance(camera, str | os.PathLike):
        raise ValueError(
            f"camera must be a Camera or a 3 x 3 matrix; got the path {str(camera)!r}. "
            "Read it with skviews.geometry.Camera.from_file."
        )
    return camera if isinstance(camera, Camera) else Camera(camera)


def check_distance(
    distance: ArrayLike | None, camera: Camera | ArrayLike | None
) -> tuple[float, float] | None:
    """Return a `distance` argument as two floats, or None if it is None.

    Parameters
    ----------
    distance : (float, float) or None
        The least and the greatest distance from the camera, in the meshes' units.
    camera : Camera, array-like or None
        The `camera` argument that came with it, without which it has no meaning.

    Returns
    -------
    distance : (float, float) or None
        Near and far.
    """
    if distance is None:
        return None
    if camera is None:
        raise ValueError(
            "distance needs a camera: without the focal length, a distance says "
            "nothing about an object's size in the picture. Pass camera as well."
        )
    ends = as_floats(distance, "distance")
    if ends.shape != (2,) or not 0 < ends[0] <= ends[1] < np.inf:
        raise ValueError(
            "distance must be (near, far), finite and with 0 < near <= far; "
            f"got {distance!r}."
        )
    return float(ends[0]), float(ends[1])


def _check_matrix(matrix: ArrayLike) -> NDArray:
    checked = as_floats(matrix, "The camera matrix")
    if checked.shape != (3, 3):
        raise ValueError(
            "The camera matrix must be 3 x 3, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; "
            f"got the shape {checked.shape}."
        )
    problem = None
    if not np.isfinite(checked).all():
        problem = "is not finite: it contains NaN or infinity"
    elif checked[2, :2].any() and not checked[:2, 2].any():
        problem = "is transposed: cx and cy belong in the last column"
    elif not np.allclose(checked[2], [0, 0, 1], rtol=0, atol=1e-9):
        problem = "must have (0, 0, 1) as its last row"
    elif min(checked[0, 0], checked[1, 1]) <= 0:
        problem = "must have positive focal lengths, fx and fy"
    elif checked[1, 0]:
        problem = "must have 0 below fx"
    if problem:
        raise ValueError(f"The camera matrix {problem}; got {checked.tolist()}.")
    checked.flags.writeable = False
    return checked


def _check_distortion(distortion: ArrayLike) -> NDArray | None:
    checked = as_floats(distortion, "The camera's distortion").squeeze()
    if checked.size == 0:
        return None
    if checked.ndim != 1 or len(checked) not in DISTORTION_LENGTHS:
        raise ValueError(
            "The camera's distortion must be OpenCV's 4, 5, 8, 12 or 14 coefficients "
            f"(k1, k2, p1, p2, ...); got the shape {checked.shape}."
        )
    if not np.isfinite(checked).all():
        raise ValueError("The camera's distortion contains NaN or infinity.")
    checked.flags.writeable = False
    return checked


def _check_rows(rows: ArrayLike, name: str, width: int) -> NDArray:
    checked = np.asarray(rows, dtype=np.float64)
    if checked.shape[-1:] != (width,):
        raise ValueError(
            f"{name} must have the shape (n, {width}); got {checked.shape}."
        )
    return checked
