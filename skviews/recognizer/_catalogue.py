"""A recogniser's objects, divided between those with a mesh and those without.

What concerns meshes is imported where it is used, so that photos alone start quickly.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import is_among, join_labels, label_array
from skviews._io.pictures import MIN_SIDE, is_tiny
from skviews.recognizer._answers import (
    Answerer,
    MeshAnswerer,
    MixedAnswerer,
    Options,
    PhotoAnswerer,
)
from skviews.recognizer._locating.locator import Locator
from skviews.recognizer._matcher import ViewMatcher
from skviews.recognizer._photos.model import PhotoModel
from skviews.recognizer._settings import Settings
from skviews.recognizer._training import TrainingPictures
from skviews.recognizer._views import StoredViews

if TYPE_CHECKING:
    from skviews.detection.templates import MeshObject
    from skviews.recognizer._meshes.catalogue import MeshCatalogue


class Catalogue(NamedTuple):
    """Each object is on one side. The photos of an object go where its mesh is."""

    photos: PhotoModel | None = None
    meshes: "MeshCatalogue | None" = None

    @property
    def views(self) -> StoredViews:
        """The crops of the objects with no mesh."""
        return StoredViews.empty() if self.photos is None else self.photos.views

    @property
    def mesh_objects(self) -> "dict[Any, MeshObject]":
        """The objects with a mesh, by name."""
        return {} if self.meshes is None else self.meshes.objects

    @property
    def classes(self) -> NDArray:
        """The sorted names of both sides."""
        with_mesh = label_array(list(self.mesh_objects), "meshes")
        return np.unique(join_labels(with_mesh, self.views.labels))

    @property
    def confusable(self) -> list[tuple]:
        """The pairs of names that either side cannot tell apart."""
        sides = self.meshes, self.photos
        return [pair for side in sides if side is not None for pair in side.confusable]

    @property
    def threshold(self) -> float:
        """The score from which an object is known; the meshes', if there are any."""
        if self.meshes is not None:
            return self.meshes.calibration.threshold
        return np.inf if self.photos is None else self.photos.threshold

    def extended(
        self, given: TrainingPictures, meshes: Any, settings: Settings
    ) -> "Catalogue":
        """Give a catalogue with more pictures and meshes. This one stays as it is."""
        new = {}
        if meshes is not None:
            from skviews.recognizer._meshes.inputs import open_meshes

            new = open_meshes(meshes)
        names = {*self.mesh_objects, *new}
        everything = {*names, *self.views.labels.tolist()}
        label_array([*everything, *given.labels.tolist()], "The catalogue")
        if not names:
            return Catalogue(self._learn_photos(given, names, settings))
        if is_tiny(self.views.images) or given.are_tiny:
            raise ValueError(
                f"Pictures under {MIN_SIDE} pixels a side cannot join meshes."
            )
        return Catalogue(
            self._learn_photos(given.without(names), names, settings),
            self._learn_meshes(given.of(names), new, settings),
        )

    def answerer(self, options: Options) -> Answerer:
        """Give what names pictures among these objects."""
        photos = self.photos and PhotoAnswerer(self.photos, options)
        meshes = self.meshes and MeshAnswerer(self.meshes, options)
        if photos and meshes:
            has_mesh = is_among(self.classes, self.mesh_objects)
            return MixedAnswerer(meshes, photos, has_mesh)
        if only := photos or meshes:
            return only
        raise ValueError("The catalogue holds no object.")

    def _learn_photos(
        self, given: TrainingPictures, with_mesh: Collection, settings: Settings
    ) -> PhotoModel | None:
        """Add pictures to the objects with no mesh, less those that now have one."""
        photos = self.photos
        if photos and is_among(photos.classes, with_mesh).any():
            photos = photos.without(with_mesh)
        if not len(given.labels) and (
            not photos or photos.max_roll == settings.photo_roll
        ):
            return photos
        learn = PhotoModel.learn if photos is None else photos.extended
        return learn(given.cropped(**settings.for_cropping()), **settings.for_photos())

    def _learn_meshes(
        self, given: TrainingPictures, new: dict, settings: Settings
    ) -> "MeshCatalogue":
        """Add meshes and their photos, with any that were stored before a mesh came."""
        from skviews.recognizer._meshes.catalogue import MeshCatalogue
        from skviews.recognizer._meshes.inputs import given_photos, stored_photos

        stored = self.views.subset(is_among(self.views.labels, new))
        photos = given_photos(given) + stored_photos(stored)
        return MeshCatalogue.learn(self.meshes, new, photos, **settings.for_meshes())

    def locator(self, max_roll: float) -> Locator:
        """Give what finds these objects in scenes. It renders the meshes for that."""
        if self.meshes is not None:
            from skviews.recognizer._meshes.scenes import rendered_views

            views = rendered_views(self.meshes, max_roll).extended(self.views)
            return Locator(views, ViewMatcher(views), max_roll)
        if self.photos is None or self.photos.locator is None:
            raise ValueError(
                f"locate needs training pictures of {MIN_SIDE} pixels a side or more."
            )
        return self.photos.locator
