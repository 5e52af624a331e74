"""Settings that must be in place before scikit-learn and SciPy are imported."""

import os

# Without it scikit-learn skips its array API check.
os.environ.setdefault("SCIPY_ARRAY_API", "1")
os.environ.setdefault("MPLBACKEND", "agg")

# Searching these for examples would import OpenGL, which not every machine has.
collect_ignore = [
    f"skviews/datasets/_rendering/{name}.py" for name in ("egl", "opengl")
]
