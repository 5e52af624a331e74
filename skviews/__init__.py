"""Tell which known object a picture shows, and from where it is seen."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi are imported on first use, which keeps numba, OpenGL and
# matplotlib out of ``import skviews``.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
