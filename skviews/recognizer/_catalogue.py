"""A recogniser's objects, divided between those with a mesh and those without.

What concerns meshes is imported where it is used, so that photos alone start quickly.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skviews._core.labels import is_among, join_labels, label_array
from skviews._image.crop_stacks import with_channels
from skviews._io.pictures import MIN_SIDE, is_tiny
from skviews.recognizer._answers import (
    Answerer,
    MeshAnswerer,
    MixedAnswerer,
    Options,
    PhotoAnswerer,
)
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

    def without(self, labels: Any, settings: Settings) -> "Catalogue":
        """Give a catalogue of the other objects. `labels` is one name or several."""
        names = self.check_present(labels)
        if len(names) == len(self.classes):
            raise ValueError("That would remove every object; a model needs one.")
        photos, meshes = self
        if meshes is not None and names & meshes.objects.keys():
            meshes = meshes.without(
                names, settings.seed, n_jobs=settings.n_jobs, verbose=settings.verbose
            )
        if photos is not None and is_among(photos.classes, names).any():
            photos = photos.without(names)
        return Catalogue(photos, meshes)

    def renamed(self, mapping: Mapping) -> "Catalogue":
        """Give the same objects under new names, which must all differ."""
        if not hasattr(mapping, "keys"):
            raise ValueError(
                f"rename takes a dict from old names to new ones; got {mapping!r}."
            )
        mapping = dict(mapping)
        self.check_present(mapping)
        old = self.classes.tolist()
        new = label_array([mapping.get(name, name) for name in old], "The catalogue")
        if taken := [name for name, n in Counter(new.tolist()).items() if n > 1]:
            raise ValueError(
                f"Two objects would be named {taken[0]!r}. Remove one first, or choose "
                "another name."
            )
        names = dict(zip(old, new.tolist(), strict=True))
        photos, meshes = self
        return Catalogue(
            photos and photos.renamed(names), meshes and meshes.renamed(names)
        )

    def check_present(self, labels: Any) -> set:
        """Give one name or several as a set, or refuse the first that no object has."""
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            labels = [labels]
        names, present = label_array(list(labels), "labels").tolist(), self.classes
        if missing := set(names).difference(present.tolist()):
            name = next(name for name in names if name in missing)
            by_text = {str(each): each for each in present.tolist()}
            close = get_close_matches(str(name), by_text, n=1)
            hint = f" Did you mean {by_text[close[0]]!r}?" if close else ""
            raise ValueError(f"The model has no object named {name!r}.{hint}")
        return set(names)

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
        new = given.cropped(self.views, **settings.for_cropping())
        new = _not_stored(new, self.views)
        is_same_roll = not photos or photos.max_roll == settings.photo_roll
        if is_same_roll and not len(new.labels):
            return photos
        learn = PhotoModel.learn if photos is None else photos.extended
        return learn(new, **settings.for_photos())

    def _learn_meshes(
        self, given: TrainingPictures, new: dict, settings: Settings
    ) -> "MeshCatalogue":
        """Add meshes and their photos, with any that were stored before a mesh came."""
        from skviews.recognizer._meshes.catalogue import MeshCatalogue
        from skviews.recognizer._meshes.inputs import given_photos, stored_photos

        stored = self.views.subset(is_among(self.views.labels, new))
        photos = given_photos(given) + stored_photos(stored)
        return MeshCatalogue.learn(self.meshes, new, photos, **settings.for_meshes())


def _not_stored(new: StoredViews, stored: StoredViews) -> StoredViews:
    """Leave out the views that were added before, under the same name and viewpoint."""

    def keys(views: StoredViews) -> list[tuple]:
        arrays = with_channels(views.images, 3), views.masks, views.viewpoints
        columns = ([row.tobytes() for row in array] for array in arrays)
        return list(zip(views.labels.tolist(), *columns, strict=True))

    if is_tiny(new.images):
        return new
    seen = set(keys(stored.subset(is_among(stored.labels, set(new.labels.tolist())))))
    if not seen:
        return new
    return new.subset(np.array([key not in seen for key in keys(new)], dtype=bool))
