"""The options ``--camera`` and ``--distance``."""

from argparse import Namespace
from typing import Any

from skviews.geometry import Camera, check_distance


def camera_options(arguments: Namespace) -> dict[str, Any]:
    """Give those that were set as keyword arguments, checked before any work."""
    if arguments.camera is None:
        if arguments.distance is not None:
            raise ValueError(
                "--distance needs --camera, whose focal length gives sizes."
            )
        return {}
    camera = Camera.from_file(arguments.camera)
    return {"camera": camera, "distance": check_distance(arguments.distance, camera)}
