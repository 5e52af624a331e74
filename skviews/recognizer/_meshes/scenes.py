"""Meshes in scenes: `locate` seeks their renders, and `refine_pose` follows a pose."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from skviews._image.boxes import box_of
from skviews._image.crop_stacks import crop_all
from skviews._io.sources import NamedPicture
from skviews.datasets import render_views, view_sphere
from skviews.detection.reports import report_pose, silhouette
from skviews.detection.retrieval import Retriever
from skviews.detection.tracking import track
from skviews.detection.weights import shipped_weights
from skviews.detection.windows import Picture
from skviews.geometry import check_camera, check_pose, make_poses
from skviews.recognizer._locating.claims import THRESHOLD
from skviews.recognizer._locating.detection import Detection
from skviews.recognizer._meshes.catalogue import MeshCatalogue
from skviews.recognizer._photos.model import LARGE_ROLL
from skviews.recognizer._views import StoredViews

#: The views of each mesh that `locate` seeks, on each hemisphere; twice as many if
#: they may be turned far.
N_VIEWS = 89


def rendered_views(catalogue: MeshCatalogue, max_roll: float) -> StoredViews:
    """Render and crop each mesh, as the search of scenes needs it."""
    hemisphere = catalogue.sampling.hemisphere
    n_views = N_VIEWS * (1 + (hemisphere == "full")) * (1 + (max_roll >= LARGE_ROLL))
    sphere = view_sphere(n_views, hemisphere=hemisphere)
    upright, parts = make_poses(catalogue.sampling.upright, np.zeros(3)), []
    for each in catalogue.objects.values():
        mesh = each.model.to_mesh().apply_transform(upright)
        images = render_views(mesh, sphere, renderer="software", masks=False).images
        parts.append(crop_all(images[..., None], background="auto"))
    images, masks, scales = map(np.concatenate, zip(*parts, strict=True))
    labels = np.repeat(list(catalogue.objects), len(sphere))
    return StoredViews(images, masks, labels, np.tile(sphere, (len(parts), 1)), scales)


def refine_pose(
    catalogue: MeshCatalogue,
    image: NamedPicture,
    label: Any,
    pose: ArrayLike,
    camera: Any,
) -> Detection:
    """Fit a mesh to a picture from a nearby pose, and stay near it despite symmetry."""
    picture = Picture.from_named(image, check_camera(camera))
    retriever = Retriever.build([catalogue.objects[label]], catalogue.sampling)
    search = track(retriever, shipped_weights(), picture, check_pose(pose))
    (found,) = search.hypotheses
    score = float(expit(catalogue.presence([search], 0)))
    report = report_pose(search, found, catalogue.sampling, canonical=False)
    mask = silhouette(found, image.shape)
    angles = report.azimuth, report.elevation, report.roll, report.viewpoint_std
    answer = label, 1.0, None, score, score >= THRESHOLD
    return Detection(*answer, *angles, box_of(mask), mask, report.pose)
