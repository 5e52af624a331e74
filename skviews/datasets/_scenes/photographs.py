"""The photographs that scikit-image and scikit-learn ship, and random parts of them."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from skviews._io.pictures import to_uint8

SHIPPED = {
    "skimage.data": (
        "astronaut.png",
        "brick.png",
        "camera.png",
        "chelsea.png",
        "coffee.png",
        "coins.png",
        "grass.png",
        "gravel.png",
        "motorcycle_left.png",
        "rocket.jpg",
    ),
    "sklearn.datasets.images": ("china.jpg", "flower.jpg"),
}


def shipped_photographs() -> list[Path]:
    """List the files that are installed; their own loaders would download the rest."""
    paths = (
        Path(str(files(package) / name))
        for package, names in SHIPPED.items()
        for name in names
    )
    return [path for path in paths if path.is_file()]


def random_part(
    photograph: NDArray, shape: tuple[int, ...], random: np.random.RandomState
) -> NDArray:
    """Give most of a photograph as ``(*shape, 3)`` floats, mirrored half the time."""
    height, width = photograph.shape[:2]
    step = min(height / shape[0], width / shape[1]) * random.uniform(0.75, 1)
    left = random.uniform(0, width - step * shape[1])
    top = random.uniform(0, height - step * shape[0])
    box = left, top, left + step * shape[1], top + step * shape[0]
    pixels = np.broadcast_to(photograph[..., :3], (height, width, 3))
    image = Image.fromarray(to_uint8(pixels))
    part = np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BICUBIC, box))
    return part[:, :: random.choice([-1, 1])].astype(np.float32)
