"""A recogniser's arguments, as the learning of photos and of meshes takes them."""

from typing import Any, NamedTuple, Self

from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from skviews._image.background import Background

#: What ``max_roll="auto"`` stands for, in degrees.
PHOTO_ROLL, MESH_ROLL = 15, 180


def count_jobs(model: Any) -> int | None:
    """Give `n_jobs`. A user's own parts may not bear threads, so get none unasked."""
    if model.n_jobs is None and not (model.features is model.classifier is None):
        return effective_n_jobs(None)
    return model.n_jobs


class Settings(NamedTuple):
    """The arguments at the time of one call of `fit`, and the seed that it drew."""

    features: Any
    classifier: Any
    background: Background
    max_roll: Any
    hemisphere: Any
    up: str
    n_views: int
    n_jobs: int | None
    verbose: bool
    seed: int

    @classmethod
    def of(cls, model: Any) -> Self:
        """Read them from a recogniser."""
        arguments = {name: getattr(model, name) for name in cls._fields[:-1]}
        seed = check_random_state(model.random_state).randint(2**31)
        arguments["n_jobs"] = count_jobs(model)
        return cls(**arguments, seed=seed)

    @property
    def orientations(self) -> dict[str, Any]:
        """The arguments that say how objects may lie."""
        return self._pick("max_roll", "hemisphere", "up", "n_views")

    @property
    def photo_roll(self) -> float:
        """How far an object with no mesh, or any object in a scene, may be turned."""
        return PHOTO_ROLL if self.max_roll == "auto" else self.max_roll

    def for_cropping(self) -> dict[str, Any]:
        """Give the keyword arguments of `crop_all`."""
        progress = "Cropping" if self.verbose else None
        return self._pick("background", "n_jobs") | {"progress": progress}

    def for_photos(self) -> dict[str, Any]:
        """Give the keyword arguments of `PhotoModel.learn` and `restore`."""
        names = "features", "classifier", "seed", "n_jobs", "verbose"
        return self._pick(*names) | {"max_roll": self.photo_roll}

    def for_meshes(self) -> dict[str, Any]:
        """Give the keyword arguments of `MeshCatalogue.learn`."""
        from skviews.detection.templates import Sampling

        max_roll = MESH_ROLL if self.max_roll == "auto" else self.max_roll
        sampling = Sampling(self.n_views, self.hemisphere, max_roll, self.up)
        return self._pick("seed", "n_jobs", "verbose") | {"sampling": sampling}

    def _pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}
