"""The files and pictures that a mesh file names."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from trimesh.visual.material import SimpleMaterial

from skviews._io.files import folded
from skviews._io.picture_files import open_image, to_8_bits

#: How a texture goes on beyond its edges in u and v, as modes of `numpy.pad`.
Wrap = tuple[str, str]
REPEAT: Wrap = ("wrap", "wrap")


def find_file(folder: Path, name: str) -> Path:
    """Find a file as its author's system would: in any case, and with either slash.

    A path on that system, such as ``C:\\job\\maps\\oak.png``, is sought by its end.
    """
    if (folder / name).is_file():
        return folder / name
    steps = PureWindowsPath(name.strip('"')).parts
    for start in range(len(steps)):
        path = folder
        for step in steps[start:]:
            entries = path.glob("*") if not (path / step).exists() else []
            path = next(
                (p for p in entries if folded(p.name) == folded(step)), path / step
            )
        if path.is_file():
            return path
    raise FileNotFoundError(f"{name} is missing.")


def read_texture(
    fetch: Callable[[], bytes], mesh_file: Path, name: str, wrap: Wrap = REPEAT
) -> SimpleMaterial | None:
    """Decode the picture that `fetch` gives, or warn and give None."""
    try:
        image = to_8_bits(open_image(io.BytesIO(fetch()))).convert("RGB")
    except (OSError, SyntaxError, ValueError) as error:
        warnings.warn(
            f"{mesh_file} is read without its texture {name}: {error}", stacklevel=1
        )
        return None
    return SimpleMaterial(image, diffuse=[255] * 4, wrap=wrap)


def read_texture_file(
    folder: Path, name: str, mesh_file: Path, wrap: Wrap = REPEAT
) -> SimpleMaterial | None:
    """Do as `read_texture` does, for a file that is named from `folder`."""
    return read_texture(
        lambda: find_file(folder, name).read_bytes(), mesh_file, name, wrap
    )
