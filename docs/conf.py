"""Build the manual, offline, with ``sphinx-build -W docs build/manual``."""

import skviews

project = "skviews"
release = skviews.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["examples"]
templates_path = ["templates"]

html_theme = "furo"
html_title = f"skviews {release}"
html_show_copyright = False

myst_heading_anchors = 3
smartquotes = False  # They would curl primes, and the quotes around "auto".

default_role = "code"
autodoc_typehints = "none"  # The docstrings give the types.
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "min_reported_time": 600,
    "download_all_examples": False,
    "write_computation_times": False,
    "abort_on_example_error": True,
    "remove_config_comments": True,
}
