"""What a recogniser saw in a picture, and what it compared that with."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from skviews._io.pictures import to_float, to_uint8
from skviews._io.sources import NamedPicture, PictureList
from skviews._rendering.geometry_map import MASK
from skviews.geometry import Camera
from skviews.recognizer._answers import Options
from skviews.recognizer._catalogue import Catalogue
from skviews.recognizer._photos.model import PhotoModel

if TYPE_CHECKING:
    from skviews.detection.hypotheses import Hypothesis
    from skviews.recognizer._meshes.catalogue import MeshCatalogue

#: The direction of the light on a drawn mesh, in the camera's frame, and its colour
#: if it has none of its own.
LIGHT, PLAIN_COLOUR = np.array([-0.36, -0.48, -0.8]), (1.0, 0.85, 0.6)


def explain(
    catalogue: Catalogue,
    options: Options,
    picture: NamedPicture,
    camera: Camera | None,
    labels: Sequence[Any],
) -> list[NDArray]:
    """Give the cut-out on which the first label rests, and each label's match, as RGBA.

    A match is the object's mesh or its nearest stored view, in the pose that was found.
    """
    with_mesh = [label for label in labels if label in catalogue.mesh_objects]
    others = [label for label in labels if label not in with_mesh]
    drawn: dict[Any, tuple[NDArray, NDArray]] = {}
    if catalogue.meshes and with_mesh:
        drawn |= _from_meshes(catalogue.meshes, options, picture, camera, with_mesh)
    if catalogue.photos and others:
        drawn |= _from_photos(catalogue.photos, options, picture, others)
    return [drawn[labels[0]][0], *(drawn[label][1] for label in labels)]


def stored_pictures(catalogue: Catalogue, label: Any) -> list[NDArray]:
    """Give what is kept of an object's photos: RGBA cut-outs, or RGB beside a mesh."""
    if label in catalogue.mesh_objects:
        return list(catalogue.mesh_objects[label].photos)
    own = catalogue.views.subset(catalogue.views.labels == label)
    return list(map(_crop_as_rgba, own.images, own.masks))


def _from_photos(
    model: PhotoModel, options: Options, picture: NamedPicture, labels: list
) -> dict[Any, tuple[NDArray, NDArray]]:
    evidence = model.examine(
        PictureList([picture.pixels]),
        background=options.background,
        second_look=options.second_look,
    )
    cutout, drawn = _crop_as_rgba(evidence.images[0], evidence.masks[0]), {}
    for label in labels:
        code = model.classes.tolist().index(label)
        pose = model.viewpoints(evidence, np.array([code]))
        (view,), (roll,) = pose["view"], pose["roll"]
        if np.isnan(roll):  # Without viewpoints the roll is found, but not refined.
            near, _ = evidence.ensemble.neighbours(evidence.predictions, 0, code)
            roll = near.rolls[near.views == view][0]
        match = _crop_as_rgba(model.views.images[view], model.views.masks[view])
        drawn[label] = cutout, _rolled(match, roll)
    return drawn


def _from_meshes(
    catalogue: "MeshCatalogue",
    options: Options,
    picture: NamedPicture,
    camera: Camera | None,
    labels: list,
) -> dict[Any, tuple[NDArray, NDArray]]:
    (search,) = catalogue.examine(
        [picture], [camera], options.distance, options.second_look
    ).searches
    drawn = {}
    for label in labels:
        best = search.best_of(list(catalogue.objects).index(label))
        search.polish(best)
        pixels = best.window.fine_pixels
        mask = cv2.resize(best.window.geometry[..., MASK], pixels.shape[1::-1])
        cutout = np.dstack([pixels, to_uint8(mask.clip(0, 1))])
        drawn[label] = cutout, _shaded(best, len(pixels) / len(best.window.pixels))
    return drawn


def _shaded(hypothesis: "Hypothesis", zoom: float) -> NDArray:
    faces, _, planes = hypothesis.buffers(zoom)
    model = hypothesis.model
    colours = model.shape.colors if model.has_colors else np.array(PLAIN_COLOUR)
    lit = colours * (0.3 + 0.7 * (planes[:, :3] @ LIGHT).clip(0, 1))[:, None]
    return to_uint8(np.dstack([lit[faces], faces >= 0]))


def _crop_as_rgba(image: NDArray, mask: NDArray) -> NDArray:
    """Undo a crop's multiplication by its mask."""
    alpha = to_float(mask)[..., None]
    colours = (to_float(image) / np.maximum(alpha, 1 / 255)).clip(0, 1)
    return to_uint8(np.dstack([np.broadcast_to(colours, (*mask.shape, 3)), alpha]))


def _rolled(image: NDArray, degrees: float) -> NDArray:
    height, width = image.shape[:2]
    middle = (width - 1) / 2, (height - 1) / 2
    turn = cv2.getRotationMatrix2D(middle, float(degrees), 1)
    return cv2.warpAffine(image, turn, (width, height))
