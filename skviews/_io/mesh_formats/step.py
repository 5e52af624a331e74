"""STEP parts and assemblies, meshed by Open CASCADE."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from skviews._io.mesh_formats.gltf import read_gltf
from skviews._io.mesh_formats.parts import Part, moved

# Open CASCADE crashes on some corrupt files, and tells of others only on stdout, so it
# has a process of its own. The mesh may stray by 1% of an edge's size and 0.3 radians,
# whatever the part's unit or size.
_MESHER = """
import sys
sys.modules["trimesh"] = None  # It is optional to cascadio, and slow to import.
import cascadio
options = dict(tol_linear=0.01, tol_angular=0.3, tol_relative=True, use_parallel=False)
sys.exit(cascadio.step_to_glb(*sys.argv[1:], **options))
"""
_COMPLAINT = re.compile(r"(?:\* ERR |^\w+Error: )([^*\n]+)", re.MULTILINE)
_OTHER_FILE = re.compile(rb"DOCUMENT_FILE\s*\(\s*'([^']+\.ste?p)'", re.IGNORECASE)
_METRES_TO_MILLIMETRES = np.diag([1000, 1000, 1000, 1])


def read_step(file: Path) -> list[Part]:
    """Give a part for each solid and colour, in millimetres."""
    if find_spec("cascadio") is None:
        raise ImportError(
            f"Reading {file} needs cascadio. Run `pip install cascadio` or, on a "
            "platform for which it has no wheel, export the part as 3MF or STL."
        )
    _check_whole(file)
    with TemporaryDirectory(prefix="skviews-") as folder:
        meshed = Path(folder, "meshed.glb")
        command = [
            sys.executable,
            "-P",
            "-c",
            _MESHER,
            str(file.absolute()),
            str(meshed),
        ]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace")
        complaint = _COMPLAINT.search(run.stdout + run.stderr)
        if complaint:
            raise ValueError(f"Open CASCADE reports: {complaint[1].strip()}")
        if run.returncode or not meshed.exists():
            raise ValueError("it is corrupt, or holds no solid or surface.")
        return moved(read_gltf(meshed), _METRES_TO_MILLIMETRES)


def _check_whole(file: Path) -> None:
    """Refuse a file from which Open CASCADE would mesh only some of the parts."""
    content = file.read_bytes()
    if b"END-ISO-10303-21" not in content:
        raise ValueError("it is cut short, or is not STEP.")
    for name in map(os.fsdecode, _OTHER_FILE.findall(content)):
        if name != file.name:
            raise ValueError(f"its part {name} is in another file; export one whole.")
