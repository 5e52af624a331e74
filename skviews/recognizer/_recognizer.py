"""Which known object a picture shows, and from where, with nothing to choose."""

from collections.abc import Iterator, Mapping
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, _fit_context
from sklearn.utils import Bunch, Tags
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from skviews._core.cache import Cache
from skviews._core.labels import UnknownLabelMixin, with_unknown
from skviews._core.threads import single_threaded
from skviews._image.background import BACKGROUND_CONSTRAINT, Background
from skviews._image.crop_stacks import open_fitted
from skviews._io.files import StrPath
from skviews._io.sources import as_list, input_restored_on_error
from skviews.geometry import check_distance
from skviews.recognizer import _model_file
from skviews.recognizer._answers import ANGLES, Columns, Options
from skviews.recognizer._catalogue import Catalogue
from skviews.recognizer._explanation import explain, stored_pictures
from skviews.recognizer._queries import answer_all, check_cameras, name_columns
from skviews.recognizer._scenes.detection import THRESHOLD, Detection
from skviews.recognizer._settings import Settings, count_jobs
from skviews.recognizer._training import check_training

if TYPE_CHECKING:
    from skviews.recognizer._scenes.locator import Locator

Distance = tuple[float, float] | None


class ViewRecognizer(UnknownLabelMixin, BaseEstimator):
    """Tell which known object a picture shows, how it lies, or that it is unknown.

    An object with a mesh is found by its shape. A small network estimates the photo's
    mask, edges and normals; these retrieve rendered templates; the best poses are
    refined against the mesh, and verified by rendering. An object with only photos is
    cropped, described, and classified among its stored views, of which a linear
    combination gives the viewpoint.

    Parameters
    ----------
    features : transformer, default=None
        Describes the crops of objects with no mesh: uint8, 96 x 96, grey or RGB, the
        object on black. scikit-learn's own transformers get them as flat rows, and all
        others as a stack. None is :class:`ViewDescriptor`.
    classifier : classifier, default=None
        Names the described crops, by their indices in `classes_`. None is
        :class:`LocalRidgeClassifier`.
    max_roll : "auto" or float, default="auto"
        How far, in degrees, an object may be turned in the picture; 180 is any angle.
        "auto" is 180 for meshes and 15 for photos.
    hemisphere : {"full", "upper"}, default="full"
        Whether meshes are seen from all round, or from above only.
    up : {"y", "z", "x", "-y", "-z", "-x"}, default="y"
        The meshes' upward axis, from which elevation and roll count. Poses stay in the
        meshes' own axes.
    n_views : int, default=500
        The directions from which each mesh is rendered, before symmetry spares some.
    threshold : "auto" or float, default="auto"
        The score from which an object is known. "auto" is chosen in `fit`.
    unknown_label : object, default=None
        What `predict` gives for an object that is not known; None always gives a name.
    second_look : bool, default=True
        Look harder at a doubtful picture. Close rivals among meshes are refined further
        and, in a clean picture, relit and compared at twice the resolution. An object
        with only photos is sought as `locate` does and cut out again, which takes a few
        tenths of a second and needs 36 or more views an object, at most 10,000 in all,
        a `max_roll` of at most 30, and no foreign `classifier`.
    background : {"auto", "white", "black"}, float or RGB triple, default="auto"
        The background behind objects with no mesh, in 0..1. "auto" reads it from each
        picture.
    image_shape : tuple of int, default=None
        The (h, w) or (h, w, c) of pictures that come as flat rows.
    n_jobs : int, default=None
        The number of threads. None uses the cores, or one thread if you give
        `features` or `classifier`.
    random_state : int, RandomState or None, default=0
        Seeds the augmented views, and the simulated photos that calibrate meshes.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The objects' names.
    threshold_ : float
        The score from which an object is known.
    confusable_ : list of tuple
        The pairs of names that the model cannot tell apart, such as two objects that
        differ only in size.
    meshes_ : dict of trimesh.Trimesh
        What is kept of each mesh, in its own frame; a large one is simplified.
    symmetries_ : dict of ndarray of shape (k, 3, 3)
        For each mesh, the rotations about its surface's centroid that leave it
        unchanged, the identity first. A continuous symmetry has 3 degree steps.
    views_ : object
        The cropped pictures of the objects with no mesh, as `images`, `masks`, `labels`
        and `viewpoints`.
    features_ : transformer
        The fitted copy of `features`; None if every object has a mesh.

    Examples
    --------
    >>> from skviews import ViewRecognizer
    >>> from skviews.datasets import make_chair_meshes, render_views
    >>> chairs = make_chair_meshes(3)
    >>> model = ViewRecognizer().fit(meshes=chairs)
    >>> new = render_views(chairs, [[50, 25]], roll=70, renderer="software")
    >>> answer = model.recognize(new.images)
    >>> (answer.label == new.target).tolist(), answer.known.tolist()
    ([True, True, True], [True, True, True])
    >>> poses = model.predict_pose(new.images, camera=new.camera)
    >>> bool(abs(poses - new.poses)[:, :3, :3].max() < 0.02)
    True
    """

    __metadata_request__fit: ClassVar[dict] = {
        "viewpoints": True,
        "masks": True,
        "meshes": True,
    }
    __metadata_request__partial_fit: ClassVar[dict] = __metadata_request__fit

    _parameter_constraints: ClassVar[dict] = {
        "features": [HasMethods(["fit", "transform"]), None],
        "classifier": [HasMethods(["fit", "predict"]), None],
        "max_roll": [StrOptions({"auto"}), Interval(Real, 0, 180, closed="both")],
        "hemisphere": [StrOptions({"full", "upper"})],
        "up": [StrOptions({"x", "y", "z", "-x", "-y", "-z"})],
        "n_views": [Interval(Integral, 1, 20_000, closed="both")],
        "threshold": [
            StrOptions({"auto"}),
            Interval(Real, None, None, closed="neither"),
        ],
        "unknown_label": "no_validation",
        "second_look": ["boolean"],
        "background": BACKGROUND_CONSTRAINT,
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    def __init__(
        self,
        *,
        features: Any = None,
        classifier: Any = None,
        max_roll: float | Literal["auto"] = "auto",
        hemisphere: Literal["full", "upper"] = "full",
        up: str = "y",
        n_views: int = 500,
        threshold: float | Literal["auto"] = "auto",
        unknown_label: Any = None,
        second_look: bool = True,
        background: Background = "auto",
        image_shape: tuple[int, ...] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.max_roll = max_roll
        self.hemisphere = hemisphere
        self.up = up
        self.n_views = n_views
        self.threshold = threshold
        self.unknown_label = unknown_label
        self.second_look = second_look
        self.background = background
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        viewpoints: ArrayLike | None = None,
        masks: Any = None,
        meshes: Any = None,
    ) -> Self:
        """Learn the objects, each from a mesh, from photos, or from both.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes, each of one object on a fairly plain background.
        y : array-like of shape (n,)
            The objects' names.
        viewpoints : array-like of shape (n, 2) or (n,), default=None
            Azimuth and elevation in degrees, or a turntable's azimuth. NaN is none.
            Photos of an object with a mesh need none.
        masks : array-like of shape (n, h, w), or list, default=None
            The objects' pixels, to use in place of segmentation.
        meshes : path, or dict of trimesh.Trimesh by name, default=None
            A CAD file, a folder of them, or a folder with a subfolder for each object.
            A mesh with no colours of its own matches a part of any colour. In a
            cross-validation give a `pathlib.Path`: scikit-learn slices a string or a
            dict that happens to be as long as `X`.

        Returns
        -------
        self
        """
        return self._learn(X, y, viewpoints, masks, meshes, reset=True)

    @_fit_context(prefer_skip_nested_validation=False)
    def partial_fit(
        self,
        X: Any = None,
        y: ArrayLike | None = None,
        viewpoints: ArrayLike | None = None,
        masks: Any = None,
        classes: ArrayLike | None = None,
        meshes: Any = None,
    ) -> Self:
        """Add meshes or photos, without those that came before.

        A mesh replaces one of the same name, and a photo that its object has already is
        not stored again. What is learnt from the whole catalogue is kept until a tenth
        of the meshes, or a fifth of the photos, has changed.

        Parameters
        ----------
        X, y, viewpoints, masks, meshes
            As in `fit`.
        classes : ignored
            New names may come at any time.

        Returns
        -------
        self
        """
        reset = not self.__sklearn_is_fitted__()
        return self._learn(X, y, viewpoints, masks, meshes, reset=reset)

    @single_threaded()
    def remove(self, labels: Any) -> Self:
        """Forget some objects, with their meshes and photos.

        Parameters
        ----------
        labels : object, or iterable of them
            Names in `classes_`. At least one object must stay.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        settings = self._settings._replace(
            n_jobs=count_jobs(self), verbose=self.verbose
        )
        return self._adopt(self._catalogue.without(labels, settings), settings)

    def rename(self, mapping: Mapping) -> Self:
        """Give objects new names. `classes_` stays sorted.

        Parameters
        ----------
        mapping : dict
            From names in `classes_` to new ones. Two objects may swap names, but may
            not share one.

        Returns
        -------
        self
        """
        check_is_fitted(self)
        return self._adopt(self._catalogue.renamed(mapping), self._settings)

    def predict(
        self, X: Any, camera: Any = None, distance: Distance = None, groups: Any = None
    ) -> NDArray:
        """Name the object in each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.
        camera, distance, groups
            As in `recognize`.

        Returns
        -------
        ndarray of shape (n,)
            The likeliest name, or `unknown_label` if it is set and the score is low.
        """
        columns = self._ask(X, camera, distance, groups)
        codes = columns["probabilities"].argmax(axis=1)
        if self.unknown_label is None:
            return self.classes_[codes]
        names = with_unknown(self.classes_, self.unknown_label)
        return names[np.where(columns["score"] >= self.threshold_, codes, -1)]

    def predict_proba(
        self,
        X: Any,
        camera: Any = None,
        distance: Distance = None,
        groups: Any = None,
        *,
        return_score: bool = False,
    ) -> NDArray | tuple[NDArray, NDArray]:
        """Give the probability of each object, supposing that the object is known.

        Parameters
        ----------
        X, camera, distance, groups
            As in `recognize`.
        return_score : bool, default=False
            Also give the `score` of `recognize`, without its work on viewpoints.

        Returns
        -------
        probabilities : ndarray of shape (n, n_classes)
        score : ndarray of shape (n,), if asked for
        """
        columns = self._ask(X, camera, distance, groups)
        probabilities = columns["probabilities"]
        return (probabilities, columns["score"]) if return_score else probabilities

    def predict_viewpoint(
        self, X: Any, return_std: bool = False
    ) -> NDArray | tuple[NDArray, NDArray]:
        """Tell where each picture's object is seen from.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.
        return_std : bool, default=False
            Also give the `viewpoint_std` of `recognize`.

        Returns
        -------
        viewpoints : ndarray of shape (n, 2)
            Azimuth and elevation in degrees.
        std : ndarray of shape (n,), if asked for
        """
        check_is_fitted(self)
        if self._meshes is None and not self.views_.has_viewpoints:
            raise ValueError(
                "predict_viewpoint needs viewpoints to be given to fit, or meshes."
            )
        answers = self.recognize(X)
        viewpoints = np.column_stack([answers.azimuth, answers.elevation])
        return (viewpoints, answers.viewpoint_std) if return_std else viewpoints

    def predict_pose(
        self, X: Any, camera: Any = None, distance: Distance = None, groups: Any = None
    ) -> NDArray:
        """Give the pose of each picture's object: ``x_camera = R x_mesh + t``.

        Parameters
        ----------
        X, camera, distance, groups
            As in `recognize`.

        Returns
        -------
        ndarray of shape (n, 4, 4)
            In the mesh's own origin, axes and units, with x right, y down and z
            forward. Of poses that look the same, the one nearest to upright and facing
            the camera. The translation is NaN without `camera`, and all is NaN for an
            object with no mesh.
        """
        return self._ask(X, camera, distance, groups, with_poses=True)["pose"]

    def recognize(
        self,
        X: Any,
        camera: Any = None,
        distance: Distance = None,
        groups: Any = None,
        *,
        return_pose: bool = False,
    ) -> Bunch:
        """Say all that the model can about each picture.

        Parameters
        ----------
        X : array-like of shape (n, h, w) or (n, h, w, c), or list of pictures or paths
            Pictures of any sizes.
        camera : Camera or array-like of shape (3, 3), or a list of them, default=None
            The camera of all pictures, or of each, in the pixels as they are given.
        distance : (float, float), default=None
            The least and greatest distance from the camera to the middle of the object,
            in the meshes' units. It parts objects that differ only in size.
        groups : array-like of shape (n,), default=None
            Pictures with the same entry show one physical object. They share its name,
            probability and score, and each keeps its own pose.
        return_pose : bool, default=False
            Also give `pose`, of shape (n, 4, 4), as `predict_pose` does.

        Returns
        -------
        sklearn.utils.Bunch
            Arrays of shape (n,), which ``pandas.DataFrame`` accepts:

            label, probability
                The likeliest object, and its probability among the known ones.
            runner_up
                The second likeliest; None if there is only one.
            score, known
                The probability that the name is right, strangers included, and whether
                that reaches `threshold_`.
            azimuth, elevation, roll
                In degrees; NaN for an object with neither a mesh nor viewpoints.
            viewpoint_std
                About nine errors in ten are within twice this angle. It is large when
                the object looks the same from elsewhere.
            view
                The index in `views_` of the most similar view; -1 for a mesh.
        """
        columns = self._ask(X, camera, distance, groups, with_poses=True)
        names = (*ANGLES, "view", "pose") if return_pose else (*ANGLES, "view")
        answers = name_columns(columns, self.classes_, self.threshold_)
        return Bunch(**answers, **{name: columns[name] for name in names})

    @single_threaded()
    def refine_pose(
        self, image: Any, label: Any, pose: ArrayLike, camera: Any
    ) -> Detection:
        """Fit a mesh to a picture from a nearby pose, such as that of the last frame.

        Parameters
        ----------
        image : array-like of shape (h, w) or (h, w, c), or path
            One picture.
        label : object
            The name of an object with a mesh.
        pose : array-like of shape (4, 4)
            Within about 10 degrees, and a tenth of the object's size, of the truth.
        camera : Camera or array-like of shape (3, 3)
            The picture's camera.

        Returns
        -------
        Detection
            With the refined `pose`, which stays near the given one despite symmetry.
        """
        return self._locator().refine(image, label, pose, camera)

    @single_threaded()
    def locate(
        self,
        scene: Any,
        scales: float | tuple[float, float] | Literal["auto"] = "auto",
        threshold: float = THRESHOLD,
        camera: Any = None,
        distance: Distance = None,
    ) -> list[Detection]:
        """Find every known object on a tray, or in a cluttered picture.

        Separate objects on a plain table are recognised one by one, at any angle. Any
        other scene is scanned, and the first such call also makes the scan's templates.

        Parameters
        ----------
        scene : array-like of shape (h, w) or (h, w, c), or path
            One picture of any size, grey or in colour.
        scales : "auto", float or (float, float), default="auto"
            The least and greatest size to look for, against the object's size in
            pixels in its training pictures; a mesh counts as filling 256. "auto" is
            from about 40 pixels across, or a 25th of a large scene's width, to the
            whole frame. Time grows as the least size's inverse square.
        threshold : float, default=0.5
            The least score to report, from 0 to 1. It is not `threshold_`, which
            judges a picture of one object.
        camera : Camera or array-like of shape (3, 3), default=None
            The scene's camera. Without it a pose has no translation.
        distance : (float, float), default=None
            The least and greatest distance from the camera to the middle of a mesh, in
            the meshes' units. It narrows the search.

        Returns
        -------
        list of Detection
            The best first, in the scene's own pixels.
        """
        from skviews.recognizer._scenes.sizes import Sizes

        locator, sizes = self._locator(), Sizes.check(scales, distance, camera)
        options = Options(
            self.background, self.second_look, sizes.distance, self.max_roll == "auto"
        )
        return locator.locate(scene, camera, sizes, threshold, options, self.n_jobs)

    def save(self, path: StrPath) -> None:
        """Write the model to one file, with no pickle in it.

        The file appears whole or not at all. It replaces an older model, but no other
        kind of file. A model with your own `features` or `classifier` must be pickled.

        Parameters
        ----------
        path : str or path-like
            The file; by convention its name ends in ``.skviews``.
        """
        check_is_fitted(self)
        _model_file.write(self, path)

    @classmethod
    @single_threaded()
    def load(cls, path: StrPath) -> Self:
        """Read a model that `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or path-like
            The file.

        Returns
        -------
        ViewRecognizer
        """
        return _model_file.read(cls, path)

    @property
    def threshold_(self) -> float:
        """The score from which an object is known."""
        check_is_fitted(self)
        if self.threshold == "auto":
            return self._catalogue.threshold
        return float(self.threshold)

    @property
    def meshes_(self) -> dict[Any, Any]:
        """What is kept of each mesh, in its own frame."""
        check_is_fitted(self)
        objects = self._catalogue.mesh_objects
        return self._cache.get(
            "meshes", lambda: {k: v.model.to_mesh() for k, v in objects.items()}
        )

    @property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._photos, self._meshes)

    def _locator(self) -> "Locator":
        """Give what searches scenes, imported late so that photos start quickly."""
        from skviews.recognizer._scenes.locator import Locator

        check_is_fitted(self)
        return self._cache.get("locator", partial(Locator, self._catalogue))

    @single_threaded()
    def _learn(
        self, X: Any, y: Any, viewpoints: Any, masks: Any, meshes: Any, *, reset: bool
    ) -> Self:
        """Add to what was learnt before, or to nothing if `reset`."""
        before = Catalogue() if reset else self._catalogue
        with input_restored_on_error(self):
            given = check_training(
                self, X, y, viewpoints, masks, optional=meshes is not None, reset=reset
            )
            settings = Settings.of(self)
            return self._adopt(before.extended(given, meshes, settings), settings)

    def _adopt(self, catalogue: Catalogue, settings: Settings) -> Self:
        """Store the fitted attributes, after learning or loading."""
        # These two take time, so they come first: an interruption changes nothing.
        self.classes_, self.confusable_ = catalogue.classes, catalogue.confusable
        self._photos, self._meshes = catalogue
        self._settings, self._cache = settings, Cache(None)
        self.views_ = catalogue.views
        self.features_ = None if self._photos is None else self._photos.features
        self.symmetries_ = {
            name: each.model.symmetries.rotations
            for name, each in catalogue.mesh_objects.items()
        }
        return self

    @single_threaded()
    def _ask(
        self,
        X: Any,
        camera: Any = None,
        distance: Distance = None,
        groups: Any = None,
        *,
        with_poses: bool = False,
    ) -> Columns:
        """Check the arguments of a question, and give a row for each picture."""
        check_is_fitted(self)
        pictures = open_fitted(self, X)
        distance = check_distance(distance, camera)
        options = Options(self.background, self.second_look, distance)
        return answer_all(
            self._catalogue.answerer(options),
            pictures,
            check_cameras(camera, pictures),
            groups,
            with_poses=with_poses,
            n_jobs=count_jobs(self),
            progress="Recognising" if self.verbose else None,
        )

    def _fitted_poses(
        self, image: Any, camera: Any, distance: Distance
    ) -> tuple[NDArray, NDArray, Any]:
        """Give a picture's label, and a pose and camera that lay its mesh on it."""
        columns = self._ask([image], camera, distance, with_poses=True)
        labels = self.classes_[columns["probabilities"].argmax(axis=1)]
        return labels, columns["drawn_pose"], columns["drawn_camera"][0]

    def _explain(
        self, X: Any, ranked: list[list], camera: Any, distance: Distance
    ) -> Iterator[list[NDArray]]:
        """Yield each picture's cut-out, and the match of each of its `ranked` names."""
        pictures = as_list(open_fitted(self, X))
        distance = check_distance(distance, camera)
        options = Options(self.background, self.second_look, distance)
        for i, own in enumerate(check_cameras(camera, pictures)):
            yield explain(self._catalogue, options, pictures.read(i), own, ranked[i])

    def _stored_pictures(self, label: Any) -> list[NDArray]:
        """Give what is kept of an object's photos."""
        return stored_pictures(self._catalogue, label)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "confusable_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
